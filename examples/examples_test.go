// Package examples_test runs the commands on each example's page, and checks
// what the page says of them.
package examples_test

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/internal/testenv"
)

// blocks returns the fenced blocks of one language in a page.
func blocks(page, language string) (found []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		found = append(found, match[1])
	}
	return found
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// run runs an example's command. If the page shows an output, they must agree.
func run(t *testing.T, example string) string {
	t.Helper()
	testenv.Ogd(t) // Otherwise each example would build it at once.
	t.Parallel()
	page := read(t, example, "README.md")
	cmd := exec.CommandContext(t.Context(), "/bin/sh", "-c", blocks(page, "sh")[0])
	cmd.Dir, cmd.Stderr = testenv.Root(), t.Output()
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, shown := range blocks(page, "text") {
		if string(output) != shown {
			t.Errorf("the page shows\n%s\nbut the command prints\n%s", shown, output)
		}
	}
	return string(output)
}

// table returns the numbers in each line below the heading.
func table(text string) (rows [][]float64) {
	_, body, _ := strings.Cut(text, "\n")
	for line := range strings.Lines(body) {
		var row []float64
		for _, cell := range strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(", \n", r) }) {
			if v, err := strconv.ParseFloat(cell, 64); err == nil {
				row = append(row, v)
			}
		}
		rows = append(rows, row)
	}
	return rows
}

type status struct {
	Steps            float64
	Point            json.RawMessage
	LossTotal        float64 `json:"loss_total"`
	LossMean         float64 `json:"loss_mean"`
	Regret, Coverage float64
}

func keys(t *testing.T, summary string) map[string]status {
	t.Helper()
	var parsed struct{ Keys map[string]status }
	if err := json.Unmarshal([]byte(summary), &parsed); err != nil {
		t.Fatal(err)
	}
	return parsed.Keys
}

func within(t *testing.T, what string, got, low, high float64) {
	t.Helper()
	if !(low <= got && got <= high) {
		t.Errorf("%s is %v, not between %v and %v", what, got, low, high)
	}
}

func TestTraffic(t *testing.T) {
	const eu, us, asia = 1, 2, 3
	rows := table(run(t, "traffic"))
	settled, drained, restored := rows[1], rows[2], rows[5]
	within(t, "the gap in ms between eu and us", 20+100*settled[eu]-(50+100*settled[us]), -3, 3)
	within(t, "the share of asia", settled[asia], 0.05, 0.05)
	within(t, "the share of us once drained", drained[us]+rows[3][us], 0, 0)
	within(t, "the distance from the first split", floats.Distance(settled[eu:], restored[eu:], 2), 0, 0.02)
}

func TestBudget(t *testing.T) {
	const video, spent = 3, 4
	rows := table(run(t, "budget"))
	noon, midnight := rows[1], rows[3]
	within(t, "spending by noon", noon[spent], 495, 500)
	within(t, "the day's spending", midnight[spent], 0.99*1200, 1200)
	within(t, "the rise in video", midnight[video]-noon[video], 20, math.Inf(1))
}

func TestPricing(t *testing.T) {
	rows := table(run(t, "pricing"))
	last := rows[len(rows)-1]
	within(t, "the price", last[1], 19, 21)
	within(t, "revenue", last[2], 990, 1010)
}

func TestBlend(t *testing.T) {
	key := keys(t, run(t, "blend"))["default"]
	within(t, "the number of days", key.Steps, 1001, 1001)
	within(t, "the error", key.LossMean, 0.21, 0.225)
	var equal float64
	for _, day := range table(read(t, testenv.Root(), "internal", "demo", "polls.csv")) {
		equal += math.Pow(floats.Sum(day[2:])/5-day[1], 2) / key.Steps
	}
	within(t, "the error of equal weights", equal, 0.705, 0.715)
}

func TestP95(t *testing.T) {
	routes := keys(t, run(t, "p95"))
	for route, p95 := range map[string]float64{"search": 40, "checkout": 600} {
		var point [1]float64
		if err := json.Unmarshal(routes[route].Point, &point); err != nil {
			t.Fatal(err)
		}
		within(t, "the point of "+route, point[0], 0.75*p95, 1.25*p95)
		within(t, "the coverage of "+route, routes[route].Coverage, 0.94, 0.96)
	}
}

func TestPortfolio(t *testing.T) {
	key := keys(t, run(t, "portfolio"))["default"]
	within(t, "wealth", math.Exp(-key.LossTotal), 1.745, 1.755)
	within(t, "regret", key.Regret, 0, 0.25)
	held, best := []float64{1, 1, 1}, 1.0
	for _, month := range table(read(t, "portfolio", "prices.csv")) {
		floats.Mul(held, month[1:])
		best *= floats.Dot([]float64{0.45, 0.45, 0.1}, month[1:]) // by symmetry
	}
	within(t, "the change in what was held", floats.Distance(held, []float64{1, 1, 1}, 2), 0, 1e-12)
	within(t, "true regret", math.Log(best)+key.LossTotal, 0, key.Regret)
}
