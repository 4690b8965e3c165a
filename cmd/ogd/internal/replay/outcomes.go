package replay

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ogd/ogd/cmd/ogd/internal/eventfile"
	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/internal/engine"
)

// maxFoundOptions stops the search in a column that holds ids, not options.
const maxFoundOptions = 10_000

// FindOptions reads a log of decisions for the options that it chose: their sorted names,
// or if it gives only positions, how many those need. It finds none in a pipe, which
// cannot be read twice, or if an event before them gives its key a shape.
func (in *Input) FindOptions(ctx context.Context, table eventfile.Options) (names []string, count int, err error) {
	file, ok := in.ReadCloser.(io.ReaderAt)
	if !ok || in.info == nil {
		return nil, 0, nil
	}
	table.Decode = true
	found := map[string]bool{}
	for rows, err := range eventfile.Read(ctx, io.NewSectionReader(file, 0, in.SizeBytes), in.Name, table) {
		if err != nil {
			break // the run itself will meet and report it
		}
		for i := range rows {
			switch e := rows[i].Event; {
			case e == nil:
			case e.Op == event.Reset && e.Played.Values != nil && len(found)+count == 0:
				return nil, 0, nil
			case e.Chosen.Name != "" && !found[e.Chosen.Name]:
				found[strings.Clone(e.Chosen.Name)] = true
			case e.Chosen.HasPosition:
				count = max(count, e.Chosen.Position+1)
			}
			if max(len(found), count) > maxFoundOptions {
				return nil, 0, fmt.Errorf("line %d brings the options to over %d: check that chosen holds options, or list them with --coordinates", rows[i].Line, maxFoundOptions)
			}
		}
	}
	if len(found) > 0 {
		return slices.Sorted(maps.Keys(found)), 0, nil
	}
	return nil, count, nil
}

// evaluation estimates from a log of another policy's decisions what the keys' own
// shares would have earned. Each row counts by the share that its key gave the chosen
// option just before, over the probability with which the log chose it. This is
// self-normalised inverse propensity scoring.
type evaluation struct {
	rewards bool // whether the log's outcomes are rewards
	// Each sum is over the rows with a probability. The first two count a row by its own
	// weight alone, and the rest by that times the ratio, r. y is its loss less origin.
	rows, logged         float64
	r, ry, rr, rry, rryy float64
	origin               float64 // the first loss
}

// Evaluation is the result of an evaluation, in the log's own units and sign.
type Evaluation struct {
	Outcome       string  `json:"outcome"`
	Logged        float64 `json:"logged_mean"`
	Estimated     float64 `json:"estimated_mean"`
	StandardError float64 `json:"standard_error"`
}

func (e *evaluation) add(ev *event.Event, ratio float64) {
	weight := 1.0
	if ev.GivesWeight() {
		weight = ev.Weight
	}
	if e.rewards = ev.AsReward; e.rows == 0 {
		e.origin = ev.Loss
	}
	r, y := weight*ratio, ev.Loss-e.origin
	e.rows, e.logged, e.r, e.ry = e.rows+weight, e.logged+weight*y, e.r+r, e.ry+r*y
	e.rr, e.rry, e.rryy = e.rr+r*r, e.rry+r*r*y, e.rryy+r*r*y*y
}

// result returns nil if no row could be evaluated.
func (e *evaluation) result() *Evaluation {
	mean := e.ry / e.r
	v := &Evaluation{"loss", e.origin + e.logged/e.rows, e.origin + mean, math.Sqrt(max(0, e.rryy-2*mean*e.rry+mean*mean*e.rr)) / e.r}
	if math.IsNaN(0 * (v.Logged + v.Estimated + v.StandardError)) {
		return nil
	}
	if e.rewards {
		v.Outcome, v.Logged, v.Estimated = "reward", 0-v.Logged, 0-v.Estimated
	}
	return v
}

func (v *Evaluation) verdict() string {
	if v == nil {
		return `With each row's "probability", replay would estimate what these shares would have earned.`
	}
	return fmt.Sprintf("The log's mean %s is %s. These shares would have had about %s ± %s.",
		v.Outcome, formatFigure(v.Logged), formatFigure(v.Estimated), strconv.FormatFloat(2*v.StandardError, 'g', 2, 64))
}

const maxTableOptions = 12

// optionRows lists a key's options that have the largest shares.
func optionRows(status *engine.Status) [][]string {
	order := make([]int, len(status.Options))
	for i := range order {
		order[i] = i
	}
	shares := status.Point.Values
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(shares[b], shares[a]) })
	rows := [][]string{{"option of " + printable(status.Key), "count", status.Outcome, "share"}}
	for _, i := range order[:min(len(order), maxTableOptions)] {
		o := status.Options[i]
		rows = append(rows, []string{printable(cmp.Or(o.Name, strconv.Itoa(i))), formatFigure(o.Count), formatFigure(orNaN(o.Estimate)), formatFigure(shares[i])})
	}
	return rows
}
