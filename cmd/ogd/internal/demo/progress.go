package demo

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strings"
	"time"
)

const barWidth = 36

// shades draw the backends in a bar.
var shades = []string{"█", "▒", "░"}

func writeWelcome(out io.Writer, dashboard, broker string) {
	fmt.Fprintf(out, `ogd is running, with a Kafka broker and a Redis of its own.

  Dashboard  %s
  Kafka      %s

`, dashboard, broker)
}

func writePlan(out io.Writer, duration time.Duration) {
	fmt.Fprintf(out, `Two streams learn from feedback, with no step size to tune:

  %s  Three simulated sites each split their requests among three backends.
                They report latencies, and play the split that ogd publishes in answer.
  %s    Five pollsters are blended to match FiveThirtyEight's approval rating.
                (Real data: FiveThirtyEight, via the River project, BSD-3-Clause.)

`, trafficStream, pollsStream)
	if duration == 0 {
		fmt.Fprintln(out, "Press Ctrl-C to stop and see the results.")
	} else {
		fmt.Fprintf(out, "This takes %v. With --for 0 it goes on until Ctrl-C.\n", duration)
	}
}

// progress follows one balancer in plain lines, which read as well in a log as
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
	// The first split is worth a moment's wait.
	if elapsed >= p.due && (now.split != nil || elapsed >= p.interval) {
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
	fmt.Fprintln(p.out, "  latency")
}

func describe(now glance) string {
	if now.split == nil {
		return "waiting for ogd to publish a split"
	}
	var bar, shares strings.Builder
	var total float64
	var drawn int
	for i, name := range backends {
		// Rounding the running total keeps every bar the same length.
		total += now.split[name]
		end := min(max(drawn, int(math.Round(total*barWidth))), barWidth)
		bar.WriteString(strings.Repeat(shades[i], end-drawn))
		drawn = end
		fmt.Fprintf(&shares, " %6.0f%%", 100*now.split[name])
	}
	return fmt.Sprintf("%-*s%s  %4.0f ms", barWidth, &bar, &shares, now.latencyMs)
}
