package replay

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

const (
	maxTableKeys = 12
	maxKeyRunes  = 24
	noFigure     = "-"
)

const nothingToJudge = `There is no loss to show, as the events give no "loss", and no regret: either no
theorem covers this model, or late feedback came without the "point" that was played.`

// WriteTable writes the busiest keys' results for a person to read. The run
// must have [Options.Score].
func (r *Run) WriteTable(out io.Writer) error {
	byKey := r.scores.byKey
	keys := slices.Sorted(maps.Keys(byKey))
	var all tally
	for _, key := range keys {
		all.merge(&byKey[key].tally)
	}
	keys = busiest(keys, byKey)

	outcome, sign := "loss", 1.0
	if len(keys) > 0 {
		if status, _ := r.engine.Status(keys[0]); status.Outcome == "reward" {
			outcome, sign = status.Outcome, -1
		}
	}
	rows := [][]string{slices.Concat([]string{"key", "steps", "mean " + outcome}, baselineNames[:], []string{"regret", "bound", "coverage"})}
	for _, key := range keys {
		status, _ := r.engine.Status(key)
		rows = append(rows, byKey[key].row(printable(key), sign, orNaN(status.Regret), orNaN(status.Bound), orNaN(status.Coverage)))
	}
	if len(byKey) > 1 {
		rows = append(rows, all.row(fmt.Sprintf("all %d keys", len(byKey)), sign, math.NaN(), math.NaN(), math.NaN()))
	}

	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%d events, %d rejected", r.Events, r.Rejected)
	if len(keys) > 0 {
		fmt.Fprintf(w, "; %s\n", r.describeModel())
		rows = withoutEmptyColumns(rows)
		for _, row := range rows {
			fmt.Fprint(w, "\n", strings.Join(row, "\t"))
		}
		if all.steps > 0 && all.losses == 0 && !slices.Contains(rows[0], "regret") {
			fmt.Fprint(w, "\n\n", nothingToJudge)
		}
	}
	if r.opts.Evaluate && all.steps > 0 {
		status, _ := r.engine.Status(keys[0])
		fmt.Fprintln(w)
		for _, row := range optionRows(&status) {
			fmt.Fprint(w, "\n", strings.Join(row, "\t"))
		}
		fmt.Fprint(w, "\n\n", r.evaluation.result().verdict())
	}
	if all.comparable() {
		fmt.Fprint(w, "\n\n", all.verdict())
	}
	fmt.Fprintln(w)
	return w.Flush()
}

// busiest returns the keys with the most steps, ties in the given order.
func busiest(keys []string, byKey map[string]*score) []string {
	var top []string
	for _, key := range keys {
		at := len(top)
		for steps := byKey[key].steps; at > 0 && byKey[top[at-1]].steps < steps; {
			at--
		}
		top = slices.Insert(top, at, key)
		top = top[:min(len(top), maxTableKeys)]
	}
	return top
}

// row shows the mean loss times sign, which is -1 for rewards.
func (t *tally) row(name string, sign float64, rest ...float64) []string {
	figures := []float64{sign*t.loss/float64(t.losses) + 0}
	for _, sum := range t.baseline {
		if !t.comparable() {
			sum = math.NaN()
		}
		figures = append(figures, sum/float64(t.losses))
	}
	row := []string{name, strconv.FormatInt(t.steps, 10)}
	for _, x := range append(figures, rest...) {
		row = append(row, formatFigure(x))
	}
	return row
}

func formatFigure(x float64) string {
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return noFigure
	case 1e3 <= size && size < 1e9:
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 4, 64)
}

// withoutEmptyColumns drops the figures that apply to no key.
func withoutEmptyColumns(rows [][]string) [][]string {
	for column := len(rows[0]) - 1; column > 0; column-- {
		if !slices.ContainsFunc(rows[1:], func(row []string) bool { return row[column] != noFigure }) {
			for i := range rows {
				rows[i] = slices.Delete(rows[i], column, column+1)
			}
		}
	}
	return rows
}

// verdict compares the loss with that of the better baseline.
func (t *tally) verdict() string {
	least := slices.Min(t.baseline[:])
	name := baselineNames[max(0, slices.Index(t.baseline[:], least))]
	if t.loss < least {
		return fmt.Sprintf("Learning paid: the loss is %.3g%% below the better baseline, the %s.", 100*(1-t.loss/least), name)
	}
	return fmt.Sprintf("Learning did not pay: predicting the %s does as well or better.", name)
}

// printable shortens a key, and quotes one that a terminal would act on.
func printable(key string) string {
	if runes := []rune(key); len(runes) > maxKeyRunes {
		key = string(runes[:maxKeyRunes-1]) + "…"
	}
	if quoted := strconv.Quote(key); quoted[1:len(quoted)-1] != key {
		return quoted
	}
	return key
}
