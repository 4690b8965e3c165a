package demo

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"time"

	"github.com/ogd/ogd/cmd/ogd/internal/query"
	"github.com/ogd/ogd/cmd/ogd/internal/service"
	"github.com/ogd/ogd/internal/config"
	"github.com/ogd/ogd/internal/stream"
)

// A cycle is one pass over the polls, and one incident in the traffic.
const (
	maxCycle      = time.Minute
	ticksPerCycle = 300
	linesPerCycle = 15
	minTick       = 10 * time.Millisecond
)

// patience is how long the service may take to give the first points, and to save the last.
const patience = 30 * time.Second

// simulation runs the jobs by one clock.
type simulation struct {
	traffic   *traffic
	producers map[string]*producer // by stream
	reader    *query.Reader
}

// connect opens a producer for each stream, and waits for its keys' first points.
func (s *simulation) connect(ctx context.Context, cfg *config.Config, servers service.Clients, log *slog.Logger) error {
	polls, err := newPolls()
	if err != nil {
		return err
	}
	s.traffic, s.producers, s.reader = newTraffic(), map[string]*producer{}, query.New(servers.Store, nil, cfg.Streams)
	jobs := map[string]job{trafficStream: s.traffic, abtestStream: newABTest(), pollsStream: polls}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, config := range cfg.Streams {
		j, ours := jobs[config.Name]
		if !ours {
			continue
		}
		if _, err := stream.EnsureTopics(ctx, servers.Kafka, config); err != nil {
			return err
		}
		log := log
		if config.Name == trafficStream {
			log = slog.New(slog.DiscardHandler) // Its mistakes are meant, and the others tell of any outage.
		}
		p, err := openProducer(ctx, j, cfg.Kafka, config, log)
		if err != nil {
			return err
		}
		s.producers[config.Name] = p
		for _, b := range j.baselines() {
			if _, err := p.sync(ctx, b.key); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *simulation) close() (err error) {
	for _, p := range s.producers {
		err = errors.Join(err, p.ogd.Close())
	}
	return err
}

// run sends events for the duration, or for good if that is 0.
func (s *simulation) run(ctx context.Context, duration time.Duration, out io.Writer) error {
	cycle := cycleOf(duration)
	ticker := time.NewTicker(max(minTick, cycle/ticksPerCycle))
	defer ticker.Stop()
	lines := newProgress(out, (cycle / linesPerCycle).Round(time.Second))

	for start, elapsed := time.Now(), time.Duration(0); duration == 0 || elapsed < duration; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		elapsed = time.Since(start)
		elapsed = min(elapsed, cmp.Or(duration, elapsed))
		cycles := float64(elapsed) / float64(cycle)
		for _, p := range s.producers {
			if err := p.advance(ctx, p.ogd, cycles); err != nil {
				return err
			}
		}
		now, err := s.glance(ctx, cycles)
		if err == nil {
			err = lines.update(elapsed, now)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// cycleOf fits whole cycles into a duration, so that a run of any length tells
// the whole story.
func cycleOf(duration time.Duration) time.Duration {
	if duration == 0 {
		return maxCycle
	}
	return duration / ((duration-1)/maxCycle + 1)
}

func (s *simulation) glance(ctx context.Context, cycles float64) (glance, error) {
	first := s.traffic.sites[0]
	split, splitErr := s.producers[trafficStream].ogd.Point(ctx, first.key)
	variants, variantsErr := s.producers[abtestStream].ogd.Point(ctx, abtestKey)
	return glance{first.key, split, first.recentMs, degraded(cycles), variants.Value(bestVariant)}, cmp.Or(splitErr, variantsErr)
}

// report writes each key's results, once the service has saved them.
func (s *simulation) report(ctx context.Context, out io.Writer) (err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	results := map[string][]result{}
	for name, p := range s.producers {
		if results[name], err = p.results(ctx, s.reader); err != nil {
			return err
		}
	}
	return writeResults(out, results)
}
