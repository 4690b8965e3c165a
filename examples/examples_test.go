// Package examples_test runs the commands on each example's page, and checks
// what the page says of them.
package examples_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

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

// run runs the command on an example's page.
func run(t *testing.T, example string) string {
	t.Helper()
	testenv.Ogd(t) // Otherwise each example would build it at once.
	t.Parallel()
	return shell(t, blocks(read(t, example, "README.md"), "sh")[0])
}

func shell(t *testing.T, script string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "/bin/sh", "-c", script)
	cmd.Dir, cmd.Stderr = testenv.Root(), t.Output()
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(output)
}

// runLive runs an example whose figures vary from run to run. The table that it
// prints and the one on its page must have one shape, and both must pass the check.
func runLive(t *testing.T, example string, check func(t *testing.T, rows [][]float64)) {
	t.Helper()
	printed, shown := run(t, example), blocks(read(t, example, "README.md"), "text")[0]
	figures := regexp.MustCompile(` *[\d.]+`)
	if figures.ReplaceAllString(printed, "#") != figures.ReplaceAllString(shown, "#") {
		t.Fatalf("the page shows\n%s\nbut the command prints\n%s", shown, printed)
	}
	t.Log("\n" + printed)
	t.Run("printed", func(t *testing.T) { check(t, table(printed)) })
	t.Run("shown", func(t *testing.T) { check(t, table(shown)) })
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
	runLive(t, "traffic", func(t *testing.T, rows [][]float64) {
		const eu, us, asia, meanMs, evenMs = 0, 1, 2, 3, 4
		healthy, slow, drained, mended := rows[0], rows[1], rows[2], rows[3]
		within(t, "the share of eu when healthy", healthy[eu], 0.45, 0.92)
		within(t, "the share of eu when slow", slow[eu], 0.04, 0.3)
		within(t, "the share of eu when drained", drained[eu], 0, 0)
		within(t, "the share of eu when mended", mended[eu], 0.45, 0.92)
		for _, phase := range rows {
			within(t, "the smallest share in use", min(phase[us], phase[asia]), 0.04, 0.5)
			within(t, "latency over that of an even split", phase[meanMs]/phase[evenMs], 0, 0.75)
		}
	})
}

func TestABTest(t *testing.T) {
	runLive(t, "abtest", func(t *testing.T, rows [][]float64) {
		const visitors, b, clicks, evenClicks = 0, 2, 4, 5
		last := rows[len(rows)-1]
		within(t, "the share of b", last[b]/last[visitors], 0.5, 1)
		within(t, "clicks over those of an even split", last[clicks]/last[evenClicks], 1.2, 1.6)
	})
}

func TestPricing(t *testing.T) {
	runLive(t, "pricing", func(t *testing.T, rows [][]float64) {
		const price, revenue = 1, 2
		last := rows[len(rows)-1]
		within(t, "the price", last[price], 17, 23)
		within(t, "revenue", last[revenue], 970, 1030)
	})
}

func checkBudget(t *testing.T, rows [][]float64) {
	const cost, byNoon, byMidnight, unpaced = 0, 2, 3, 4
	for i, factor := range []float64{1, 1.2, 0.8} {
		within(t, "the cost of a click", rows[i][cost], factor, factor)
		within(t, "spending by noon", rows[i][byNoon], 490, 510)
		within(t, "the day's spending", rows[i][byMidnight], 980, 1020)
		within(t, "spending with no pacing", rows[i][unpaced], 970*factor, 1030*factor)
	}
}

func TestBudget(t *testing.T) { runLive(t, "budget", checkBudget) }

func TestClicks(t *testing.T) {
	runLive(t, "clicks", func(t *testing.T, rows [][]float64) {
		const impressions, discount, position = 0, 1, 3 // A weight is followed by the true one.
		for _, shop := range rows {
			within(t, "the impressions learnt", shop[impressions], 18_000, 20_000)
			within(t, "the error in the weight of the discount", shop[discount]-shop[discount+1], -0.7, 0.7)
			within(t, "the error in the weight of the position", shop[position]-shop[position+1], -0.15, 0.15)
		}
	})
}

func TestAnExampleRunsOnOtherServers(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "ogd.yaml")
	servers := fmt.Sprintf("kafka: {brokers: [%q]}\nredis: {url: %q}\nhttp: {listen: %q}\n",
		testenv.FakeKafka(t).Brokers[0], testenv.Redis(t).URL, testenv.FreeAddr(t))
	if err := os.WriteFile(file, []byte(servers+read(t, "budget", "ogd.yaml")), 0o600); err != nil {
		t.Fatal(err)
	}
	ogd := testenv.Ogd(t)
	serve := exec.CommandContext(t.Context(), ogd, "serve", "--config", file)
	if err := serve.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = serve.Wait() }) // The test's context has ended it.
	for deadline := time.Now().Add(time.Minute); exec.Command(ogd, "check", "--ready", "--config", file).Run() != nil; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("ogd is not ready")
		}
	}
	checkBudget(t, table(shell(t, "go run ./examples/budget --config '"+file+"'")))
}

func TestBlend(t *testing.T) {
	key := keys(t, run(t, "blend"))["default"]
	within(t, "the number of days", key.Steps, 1001, 1001)
	within(t, "the error", key.LossMean, 0.21, 0.225)
	var equal float64
	for _, day := range table(read(t, testenv.Root(), "cmd", "ogd", "internal", "demo", "polls.csv")) {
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
