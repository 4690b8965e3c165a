package demo

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"net"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/internal/config"
)

func runDemo(ctx context.Context, t *testing.T, duration time.Duration) string {
	t.Helper()
	var out strings.Builder
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	if err := Run(ctx, Options{Duration: duration, Out: &out, Log: log}); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	return out.String()
}

// row is a line of the results.
type row struct{ steps, loss, unlearnt, regret, bound float64 }

func readRow(t *testing.T, out, key string) (r row) {
	t.Helper()
	match := regexp.MustCompile(`(?m)^  ` + key + strings.Repeat(` +(-?[\d.]+)`, 5)).FindStringSubmatch(out)
	if match == nil {
		t.Fatalf("no figures for %s in\n%s", key, out)
	}
	for i, x := range []*float64{&r.steps, &r.loss, &r.unlearnt, &r.regret, &r.bound} {
		*x, _ = strconv.ParseFloat(match[i+1], 64)
	}
	return r
}

func TestARunEndsWithEachKeysResults(t *testing.T) {
	t.Parallel()
	// Whether this or something else holds the port, the demo must take another.
	if holder, err := net.Listen("tcp", config.DefaultListen); err == nil {
		defer holder.Close()
	}
	out := runDemo(t.Context(), t, 3*time.Second)

	if !strings.Contains(out, "Dashboard  http://127.0.0.1:") || strings.Contains(out, config.DefaultListen) {
		t.Errorf("want the dashboard on a free port:\n%s", out)
	}
	for _, key := range []string{"checkout", "search", "images", pollsKey} {
		if r := readRow(t, out, key); r.steps == 0 || r.regret > r.bound {
			t.Errorf("%s: %+v", key, r)
		}
	}
	// 0.708 was worked out apart from this code, with numpy.
	if r := readRow(t, out, pollsKey); r.steps != 1001 || r.loss > 0.34 || r.unlearnt != 0.708 {
		t.Errorf("the blend of polls: %+v", r)
	}
}

func TestAnInterruptEndsARunCleanly(t *testing.T) {
	t.Parallel()
	for _, after := range []time.Duration{0, 5 * time.Millisecond, time.Second} {
		ctx, interrupt := context.WithTimeout(t.Context(), after)
		out := runDemo(ctx, t, 0)
		interrupt()
		if strings.Contains(out, "the split of") && !strings.Contains(out, "regret") {
			t.Errorf("events were sent, but no results followed:\n%s", out)
		}
	}
}

func TestFeedTouchesNoOtherStream(t *testing.T) {
	cfg, err := config.Parse("ogd.yaml", []byte("streams: [{name: routing}]"))
	if err != nil {
		t.Fatal(err)
	}
	if err := Feed(t.Context(), cfg, Options{}); !errors.Is(err, ErrStreams) || !strings.Contains(err.Error(), "name: "+trafficStream) {
		t.Errorf("want an error that shows the streams to add, got %v", err)
	}
}

func TestComposeServesTheSameModels(t *testing.T) {
	ours, err := config.Parse("streams.yaml", streamsYAML)
	if err != nil {
		t.Fatal(err)
	}
	theirs, err := config.LoadStreams("../../../../deploy/ogd.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range ours.Streams {
		if got, _ := theirs.Stream(want.Name); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestBalancersPlayWhatWasPublished(t *testing.T) {
	traffic := newTraffic()
	if m := traffic.events(0)[0]; m.Op != "get" {
		t.Errorf("with no split, a balancer sent %+v", m)
	}
	output := event.Output{Key: "checkout", Round: 7}
	output.Point.Names, output.Point.Values = backends, []float64{0.9, 0.05, 0.05}
	traffic.adopt(&output)

	calm, incident := traffic.events(0)[0], traffic.events(0.5)[0]
	if calm.Round != 7 || calm.Point["eu"] != 0.9 {
		t.Errorf("it played %v in round %d", calm.Point, calm.Round)
	}
	if rise := incident.Loss - calm.Loss; math.Abs(rise-0.9*slowdownMs) > 5*jitterMs {
		t.Errorf("the incident cost %v ms", rise)
	}
	traffic.forget("checkout")
	if m := traffic.events(0)[0]; m.Op != "get" {
		t.Errorf("after a delete, a balancer sent %+v", m)
	}
}

func TestWholeCyclesFillARun(t *testing.T) {
	for duration, want := range map[time.Duration]time.Duration{
		0:                time.Minute,
		1:                1,
		time.Minute:      time.Minute,
		90 * time.Second: 45 * time.Second,
		time.Hour:        time.Minute,
	} {
		if got := cycleOf(duration); got != want {
			t.Errorf("cycleOf(%v) = %v, want %v", duration, got, want)
		}
	}
}

func TestProgressLinesUp(t *testing.T) {
	widths := map[int]bool{}
	// The last is what a configure event with another set could leave.
	for _, split := range [][3]float64{{1, 0, 0}, {0.125, 0.125, 0.75}, {0.33, 0.33, 0.34}, {2, -1, 0.5}} {
		line := describe(glance{split: byBackend{"eu": split[0], "us": split[1], "asia": split[2]}})
		widths[utf8.RuneCountInString(line)] = true
	}
	if len(widths) != 1 {
		t.Errorf("lines have the widths %v", widths)
	}
}
