package demo

import (
	"cmp"
	"context"
	"io"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ogd/ogd/cmd/ogd/internal/service"
	"github.com/ogd/ogd/consumer"
	"github.com/ogd/ogd/internal/kafkaio"
)

// A cycle is one pass over the polls, and one incident in the traffic.
const (
	maxCycle      = time.Minute
	ticksPerCycle = 300
	linesPerCycle = 15
	minTick       = 10 * time.Millisecond
)

// simulation runs both producers by one clock.
type simulation struct {
	traffic *traffic
	polls   *polls

	trafficStream, pollsStream *stream
	splits                     *kafkaio.Follower
}

func newSimulation(ctx context.Context, clients service.Clients, trafficConfig, pollsConfig consumer.Stream) (s *simulation, err error) {
	s = &simulation{traffic: newTraffic()}
	if s.polls, err = newPolls(); err != nil {
		return nil, err
	}
	if s.trafficStream, err = openStream(ctx, clients, trafficConfig); err != nil {
		return nil, err
	}
	if s.pollsStream, err = openStream(ctx, clients, pollsConfig); err != nil {
		return nil, err
	}
	s.splits, err = kafkaio.NewFollower(ctx, clients.Kafka, trafficConfig.Output, kafkaio.Span{SkipOld: true})
	return s, err
}

// run sends events for the duration, or for good if that is 0, while it follows
// the published splits.
func (s *simulation) run(ctx context.Context, duration time.Duration, out io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.splits.Run(ctx, s.follow) })
	group.Go(func() error {
		defer stop()
		return s.produce(ctx, duration, out)
	})
	return group.Wait()
}

func (s *simulation) follow(_ kafkaio.Partition, records []kafkaio.Record) error {
	for _, record := range records {
		if record.Value == nil {
			s.traffic.forget(string(record.Key))
			continue
		}
		output, err := s.trafficStream.Format.DecodeOutput(record.Value)
		if err != nil {
			return err
		}
		s.traffic.adopt(&output)
	}
	return nil
}

func (s *simulation) produce(ctx context.Context, duration time.Duration, out io.Writer) error {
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
		if err := s.trafficStream.send(ctx, s.traffic.events(cycles)); err != nil {
			return err
		}
		if err := s.pollsStream.send(ctx, s.polls.events(cycles)); err != nil {
			return err
		}
		if err := lines.update(elapsed, s.traffic.glance(cycles)); err != nil {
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

// report writes each key's results, once the service has saved them.
func (s *simulation) report(ctx context.Context, out io.Writer) error {
	traffic, err := s.trafficStream.results(ctx, s.traffic.evenLosses())
	if err != nil {
		return err
	}
	polls, err := s.pollsStream.results(ctx, s.polls.evenLosses())
	if err != nil {
		return err
	}
	return writeResults(out, traffic, polls)
}
