package demo

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/ogd/ogd/client"
	"github.com/ogd/ogd/cmd/ogd/internal/query"
	"github.com/ogd/ogd/internal/engine"
	"github.com/ogd/ogd/internal/kafkaio"
	"github.com/ogd/ogd/internal/retry"
	"github.com/ogd/ogd/internal/stream"
)

// savePoll is how often the checkpoint is read while the last events are being saved.
const savePoll = 50 * time.Millisecond

// job is the simulated world behind one stream.
type job interface {
	// advance sends the events that have come due after so many cycles.
	advance(ctx context.Context, ogd *client.Client, cycles float64) error
	// baselines has an entry for each of the job's keys.
	baselines() []baseline
}

// baseline is the mean loss that a key would have had with equal shares.
type baseline struct {
	key      string
	evenLoss float64
}

// result is what a key has learnt, beside its baseline.
type result struct {
	engine.Status
	evenLoss float64
}

// producer is a job, and its connection to its stream.
type producer struct {
	job
	stream string
	ogd    *client.Client
}

func openProducer(ctx context.Context, j job, kafka kafkaio.Config, s stream.Config, log *slog.Logger) (*producer, error) {
	ogd, err := client.Open(ctx, client.Config{
		Kafka: kafka, Stream: s.Name, Input: s.Input, Output: s.Output, DeadLetter: s.DeadLetter, Format: s.Format, Log: log,
	})
	return &producer{j, s.Name, ogd}, err
}

// sync waits until the service has applied all of a key's events, and returns its round.
func (p *producer) sync(ctx context.Context, key string) (round int64, err error) {
	point, err := p.ogd.Sync(ctx, key)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%w; is ogd serve running with this config?", err)
	}
	return point.Round, err
}

// results returns each key's status, once the service has saved its last event.
func (p *producer) results(ctx context.Context, reader *query.Reader) (results []result, err error) {
	for _, b := range p.baselines() {
		lastRound, err := p.sync(ctx, b.key)
		if err != nil {
			return nil, err
		}
		var status engine.Status
		for status.Round < lastRound {
			if err := retry.Sleep(ctx, savePoll); err != nil {
				return nil, fmt.Errorf("key %s of stream %s has not been saved in Redis: %w", b.key, p.stream, err)
			}
			if status, err = reader.Key(ctx, p.stream, b.key); err != nil && !errors.Is(err, query.ErrNoKey) {
				return nil, err
			}
		}
		results = append(results, result{status, b.evenLoss})
	}
	return results, nil
}
