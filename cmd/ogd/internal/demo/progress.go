package demo

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/ogd/ogd/client"
)

const barWidth = 30

// shades draw the backends in a bar.
var shades = []string{"█", "▒", "░"}

func writeWelcome(out io.Writer, dashboard, broker string) {
	fmt.Fprintf(out, `ogd is running, with a Kafka broker and a Redis of its own.

  Dashboard  %s
  Kafka      %s

`, dashboard, broker)
}

func writePlan(out io.Writer, duration time.Duration) {
	fmt.Fprintf(out, `Three streams learn from single events, with nothing to tune:

  %s  Three simulated sites each split their requests among three backends.
                Each request reports only its own backend and latency.
  %s   Simulated visitors each see one of three pages, and sign up or not.
                Page %s is the best, which ogd has to find out.
  %s    Five pollsters are blended to match FiveThirtyEight's approval rating.
                (Real data: FiveThirtyEight, CC BY 4.0, as reshaped by River.)

`, trafficStream, abtestStream, bestVariant, pollsStream)
	if duration == 0 {
		fmt.Fprintln(out, "Press Ctrl-C to stop and see the results.")
	} else {
		fmt.Fprintf(out, "This takes %v. With --for 0 it goes on until Ctrl-C.\n", duration)
	}
}

// glance is the first site and the A/B test at one moment.
type glance struct {
	key       string
	split     client.Point
	latencyMs float64
	degraded  bool
	bestShare float64 // of the visitors, who see the best variant
}

// progress writes glances in plain lines, which read as well in a log as
// on a terminal.
type progress struct {
	out               *bufio.Writer
	interval, due     time.Duration
	started, degraded bool
}

func newProgress(out io.Writer, interval time.Duration) *progress {
	return &progress{out: bufio.NewWriter(out), interval: max(interval, time.Second)}
}

func (p *progress) update(elapsed time.Duration, now glance) error {
	if !p.started {
		p.started = true
		p.writeHeader(now.key)
	}
	if now.degraded != p.degraded {
		p.degraded = now.degraded
		change := "recovers"
		if now.degraded {
			change = fmt.Sprintf("slows down by %d ms", slowdownMs)
		}
		fmt.Fprintf(p.out, "%8s%s %s\n", "", slowBackend, change)
	}
	if elapsed >= p.due {
		p.due = elapsed.Truncate(p.interval) + p.interval
		fmt.Fprintf(p.out, "%6v  %s\n", elapsed.Truncate(time.Second), describe(now))
	}
	return p.out.Flush()
}

func (p *progress) writeHeader(key string) {
	fmt.Fprintf(p.out, "\n%6s  %-*s", "time", barWidth, "the split of "+key)
	for i, name := range backends {
		fmt.Fprintf(p.out, " %7s", shades[i]+" "+name)
	}
	fmt.Fprintln(p.out, "  latency  page "+bestVariant)
}

func describe(now glance) string {
	var bar, shares strings.Builder
	var total float64
	var drawn int
	for i, name := range backends {
		// Rounding the running total keeps every bar the same length.
		total += now.split.Value(name)
		end := min(max(drawn, int(math.Round(total*barWidth))), barWidth)
		bar.WriteString(strings.Repeat(shades[i], end-drawn))
		drawn = end
		fmt.Fprintf(&shares, " %6.0f%%", 100*now.split.Value(name))
	}
	return fmt.Sprintf("%-*s%s  %4.0f ms  %5.0f%%", barWidth, &bar, &shares, now.latencyMs, 100*now.bestShare)
}
