package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/ogd/ogd/cmd/ogd/internal/feed"
	"github.com/ogd/ogd/cmd/ogd/internal/query"
	"github.com/ogd/ogd/cmd/ogd/internal/service"
	"github.com/ogd/ogd/consumer"
	"github.com/ogd/ogd/internal/engine"
)

const (
	// savePatience is how long the service may take to save the last event.
	savePatience = 20 * time.Second
	savePoll     = 50 * time.Millisecond
)

// message is an event as a producer writes it.
type message struct {
	Key      string             `json:"-"`
	Op       string             `json:"op,omitempty"`
	Gradient map[string]float64 `json:"gradient,omitempty"`
	Point    map[string]float64 `json:"point,omitempty"`
	Round    int64              `json:"round,omitempty"`
	Loss     float64            `json:"loss,omitempty"`
	Features map[string]float64 `json:"features,omitempty"`
	Label    *float64           `json:"label,omitempty"`
}

// stream is a producer's end of a stream.
type stream struct {
	consumer.Stream
	sender *feed.Sender
	reader *query.Reader
	// expected is what saved will return once the service has caught up.
	expected int64
}

func openStream(ctx context.Context, clients service.Clients, config consumer.Stream) (s *stream, err error) {
	s = &stream{Stream: config, reader: query.New(clients.Store, nil, []consumer.Stream{config})}
	if s.expected, err = s.saved(ctx); err != nil {
		return nil, err
	}
	// Keys go by their hash alone, so that sending goes on while Redis is away.
	s.sender, err = feed.NewSender(ctx, clients.Kafka, config, nil)
	return s, err
}

func (s *stream) send(ctx context.Context, messages []message) error {
	for _, m := range messages {
		value, err := json.Marshal(m)
		if err != nil {
			return err
		}
		if err := s.sender.Add(m.Key, value); err != nil {
			return err
		}
	}
	if err := s.sender.Flush(ctx); err != nil {
		return err
	}
	s.expected += int64(len(messages))
	return nil
}

// saved counts the events, accepted or not, that the checkpoints cover.
func (s *stream) saved(ctx context.Context) (int64, error) {
	statuses, err := s.reader.Streams(ctx)
	if err != nil {
		return 0, err
	}
	count := statuses[0].Events
	for _, rejected := range statuses[0].Rejected {
		count += rejected
	}
	return count, nil
}

func (s *stream) awaitSaved(ctx context.Context) error {
	for deadline := time.Now().Add(savePatience); time.Now().Before(deadline); time.Sleep(savePoll) {
		if saved, err := s.saved(ctx); err != nil || saved >= s.expected {
			return err
		}
	}
	return fmt.Errorf("the events on %s are still unanswered after %v: is ogd serve running with this config?", s.Input, savePatience)
}

// baseline is the mean loss that a key would have had without learning.
type baseline struct {
	key      string
	evenLoss float64
}

// result is what a key has learnt, beside its baseline.
type result struct {
	engine.Status
	evenLoss float64
}

// results leaves out keys that have had no event, as after an early interrupt.
func (s *stream) results(ctx context.Context, baselines []baseline) ([]result, error) {
	if err := s.awaitSaved(ctx); err != nil {
		return nil, err
	}
	var results []result
	for _, b := range baselines {
		status, err := s.reader.Key(ctx, s.Name, b.key)
		if errors.Is(err, query.ErrNoKey) {
			continue
		}
		if err != nil {
			return nil, err
		}
		results = append(results, result{status, b.evenLoss})
	}
	return results, nil
}
