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
even    the same mean if the shares had stayed equal
regret  the most that the key can have lost, in total, against the best fixed point
bound   the proven limit on that regret, whatever the events

Next: "ogd replay --help" tries a file of your own, "ogd serve --help" your own events.
`

// table says how to show a stream's results.
type table struct {
	stream, mean string
	// scale turns a loss into the unit of the mean.
	scale      float64
	decimals   int
	withRegret bool
}

var tables = []table{
	{stream: trafficStream, mean: "latency in ms", scale: 1, decimals: 1},
	{stream: abtestStream, mean: "sign-ups in 100 visits", scale: -100, decimals: 1},
	{stream: pollsStream, mean: "squared error in percentage points", scale: 1, decimals: 3, withRegret: true},
}

func writeResults(out io.Writer, results map[string][]result) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, t := range tables {
		t.write(w, results[t.stream])
	}
	fmt.Fprint(w, legend)
	return w.Flush()
}

func (t table) write(w io.Writer, results []result) {
	fmt.Fprintf(w, "\n%s: %s\n  key\tsteps\tmean\teven\t", t.stream, t.mean)
	if t.withRegret {
		fmt.Fprint(w, "regret\tbound\t")
	}
	fmt.Fprintln(w, "point")
	for _, r := range results {
		fmt.Fprintf(w, "  %s\t%d\t%s\t%s\t", r.Key, r.Steps, figure(r.LossMean, t.scale, t.decimals), figure(&r.evenLoss, t.scale, t.decimals))
		if t.withRegret {
			fmt.Fprintf(w, "%s\t%s\t", figure(r.Regret, 1, 1), figure(r.Bound, 1, 1))
		}
		var point []string
		for i, name := range r.Point.Names {
			point = append(point, fmt.Sprintf("%s %.2f", name, r.Point.Values[i]))
		}
		fmt.Fprintln(w, strings.Join(point, ", "))
	}
}

func figure(x *float64, scale float64, decimals int) string {
	if x == nil || math.IsNaN(*x) {
		return "-"
	}
	return strconv.FormatFloat(*x*scale, 'f', decimals, 64)
}
