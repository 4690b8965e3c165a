package demo

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/ogd/ogd/client"
	"github.com/ogd/ogd/cmd/ogd/internal/service"
	"github.com/ogd/ogd/internal/config"
	"github.com/ogd/ogd/internal/testenv"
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

// readRow returns the figures in a key's line of the results: its steps, mean and
// even mean, and then its regret and bound if it has them.
func readRow(t *testing.T, out, key string) (figures []float64) {
	t.Helper()
	match := regexp.MustCompile(`(?m)^  ` + key + `((?: +-?[\d.]+){3,5}) `).FindStringSubmatch(out)
	if match == nil {
		t.Fatalf("no figures for %s in\n%s", key, out)
	}
	for cell := range strings.FieldsSeq(match[1]) {
		x, _ := strconv.ParseFloat(cell, 64)
		figures = append(figures, x)
	}
	return figures
}

const steps, mean, even, regret, bound = 0, 1, 2, 3, 4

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
	for key, want := range map[string]float64{"checkout": requestsPerCycle, "images": requestsPerCycle, abtestKey: visitorsPerCycle, pollsKey: 1001} {
		if r := readRow(t, out, key); r[steps] != want {
			t.Errorf("%s took %v steps, not %v", key, r[steps], want)
		}
	}
	// 0.708 was worked out apart from this code, with numpy.
	if r := readRow(t, out, pollsKey); r[mean] > 0.4 || r[even] != 0.708 || len(r) <= bound || r[regret] > r[bound] {
		t.Errorf("the blend of polls: %v", r)
	}
}

// The jobs are run by a clock that waits for the service, so that a busy machine changes nothing.
func TestTheJobsBeatEqualShares(t *testing.T) {
	t.Parallel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	cfg, err := config.Parse("streams.yaml", streamsYAML)
	must(err)
	cfg.Kafka.Brokers, cfg.Redis.URL, cfg.HTTP.Listen = testenv.FakeKafka(t).Brokers, testenv.Redis(t).URL, "127.0.0.1:0"
	ctx, log := t.Context(), slog.New(slog.DiscardHandler)
	running, err := service.Start(ctx, cfg, log)
	must(err)
	t.Cleanup(func() { must(running.Wait()) })
	servers, err := service.Connect(cfg, log)
	must(err)
	defer servers.Close()
	var s simulation
	must(s.connect(ctx, cfg, servers, log))
	defer s.close()

	const ticks = 90
	var slowShares []float64
	for tick := range ticks + 1 {
		for _, p := range s.producers {
			must(p.advance(ctx, p.ogd, float64(tick)/ticks))
			for _, b := range p.baselines() {
				_, err := p.sync(ctx, b.key)
				must(err)
			}
		}
		now, err := s.glance(ctx, 0)
		must(err)
		slowShares = append(slowShares, now.split.Value(slowBackend))
	}
	if before, during, after := slowShares[ticks/3], slowShares[2*ticks/3], slowShares[ticks]; before < 0.4 || during > 0.2 || after < 0.3 {
		t.Errorf("%s had %.2f of the requests before its incident, %.2f at its end and %.2f later", slowBackend, before, during, after)
	}

	var out strings.Builder
	must(s.report(ctx, &out))
	for _, site := range s.traffic.sites {
		if r := readRow(t, out.String(), site.key); r[mean] > 0.95*r[even] {
			t.Errorf("the latency of %s is %v ms, against %v", site.key, r[mean], r[even])
		}
	}
	if r := readRow(t, out.String(), abtestKey); r[mean] < r[even] {
		t.Errorf("%v%% of visitors signed up, against %v%%", r[mean], r[even])
	}
	streams, err := s.reader.Streams(ctx)
	must(err)
	if rejected := streams[0].Rejected; len(rejected) != len(mistakes) {
		t.Errorf("each kind of mistake should be rejected for its own reason, but got %v", rejected)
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
		line := describe(glance{split: client.Point{Names: backends, Values: split[:]}})
		widths[utf8.RuneCountInString(line)] = true
	}
	if len(widths) != 1 {
		t.Errorf("lines have the widths %v", widths)
	}
}
