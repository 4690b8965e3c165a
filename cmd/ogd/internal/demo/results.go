package demo

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
)

const legend = `
unlearnt  the mean loss if the shares had stayed equal
regret    the most that the key can have lost, in total, against the best fixed point
bound     the proven limit on that regret, whatever the events

Next: "ogd replay --help" tries a file of your own, "ogd serve --help" your own events.
`

func writeResults(out io.Writer, traffic, polls []result) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	writeTable(w, trafficStream+": the loss is latency in ms", traffic, 1)
	writeTable(w, pollsStream+": the loss is the squared error in percentage points", polls, 3)
	fmt.Fprint(w, legend)
	return w.Flush()
}

func writeTable(w io.Writer, title string, results []result, lossDecimals int) {
	fmt.Fprintf(w, "\n%s\n  key\tsteps\tmean loss\tunlearnt\tregret\tbound\tpoint\n", title)
	for _, r := range results {
		var point []string
		for i, name := range r.Point.Names {
			point = append(point, fmt.Sprintf("%s %.2f", name, r.Point.Values[i]))
		}
		fmt.Fprintf(w, "  %s\t%d\t%s\t%s\t%s\t%s\t%s\n", r.Key, r.Steps,
			figure(r.LossMean, lossDecimals), figure(&r.evenLoss, lossDecimals),
			figure(r.Regret, 1), figure(r.Bound, 1), strings.Join(point, ", "))
	}
}

func figure(x *float64, decimals int) string {
	if x == nil || math.IsNaN(*x) {
		return "-"
	}
	return strconv.FormatFloat(*x, 'f', decimals, 64)
}
