package client

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/ogd/ogd/internal/kafkaio"
	"github.com/ogd/ogd/internal/producer"
	"github.com/ogd/ogd/internal/retry"
)

const (
	// maxQueueBytes bounds the events that wait while Kafka is slow or away.
	maxQueueBytes = 32 << 20
	// maxHomes bounds the keys that are known to live where their hash does not say.
	maxHomes = 1 << 18
)

// ErrQueueFull means that an event was not queued, because 32 MiB already wait for Kafka.
var ErrQueueFull = errors.New("too many events are waiting for Kafka")

// sender writes queued events in the background. Those that come during one write
// go together in the next, so no timer delays an event.
type sender struct {
	kafka  *kafkaio.Client
	topic  string
	lookUp producer.Homes // nil if the program gave none
	log    *slog.Logger

	writer *producer.Writer // nil after a failure
	wake   chan struct{}
	done   chan struct{}
	lost   error // the last failure; read it after done

	mu            sync.Mutex
	queue         *producer.Queue
	maxBatchBytes int
	closed        bool
	homes         map[string]int
	homesChanged  bool
}

func newSender(kafka *kafkaio.Client, topic string, lookUp producer.Homes, log *slog.Logger) *sender {
	return &sender{
		kafka: kafka, topic: topic, lookUp: lookUp, log: log,
		wake: make(chan struct{}, 1), done: make(chan struct{}), queue: producer.NewQueue(), homes: map[string]int{},
	}
}

func (s *sender) connect(ctx context.Context) error {
	describe := func() (kafkaio.Topic, error) { return s.kafka.Describe(ctx, s.topic) }
	writer, err := producer.NewWriter(ctx, s.kafka, describe, s.homesOf)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writer, s.maxBatchBytes = writer, writer.MaxBatchBytes()
	return nil
}

func (s *sender) add(key string, value []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch err := producer.CheckSize(key, value, s.maxBatchBytes); {
	case s.closed:
		return ErrClosed
	case err != nil:
		return err
	case s.queue.SizeBytes() >= maxQueueBytes:
		return ErrQueueFull
	}
	s.queue.Add(key, value)
	select {
	case s.wake <- struct{}{}:
	default: // run has yet to take the last signal, and will find this event too.
	}
	return nil
}

func (s *sender) run(ctx context.Context) {
	defer close(s.done)
	for range s.wake {
		if s.writer == nil {
			// The events stay queued for as long as this takes.
			_ = retry.Do(ctx, func() error { return s.connect(ctx) }, func(error, time.Duration) bool { return true })
		}
		s.mu.Lock()
		queue, homesChanged := s.queue, s.homesChanged
		s.queue, s.homesChanged = producer.NewQueue(), false
		s.mu.Unlock()

		err := ctx.Err()
		if err == nil {
			if homesChanged {
				s.writer.ForgetRoutes()
			}
			err = s.writer.Write(ctx, queue)
		}
		if err != nil && queue.Len() > 0 {
			// Some may have been written, so to send them again could count them twice.
			s.writer, s.lost = nil, fmt.Errorf("%d events may not have reached topic %s: %w", queue.Len(), s.topic, err)
			s.log.Error("giving up on events", "error", s.lost)
		}
		queue.Release()
	}
}

// close waits until the queue is written, or the context of run has ended.
func (s *sender) close() error {
	s.mu.Lock()
	if !s.closed {
		s.closed = true
		close(s.wake)
	}
	s.mu.Unlock()
	<-s.done
	return s.lost
}

func (s *sender) setHome(key string, home int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if known, ok := s.homes[key]; ok && known == home {
		return
	}
	if len(s.homes) >= maxHomes {
		clear(s.homes)
	}
	s.homes[key], s.homesChanged = home, true
}

func (s *sender) homesOf(ctx context.Context, keys []string) ([]int, error) {
	if s.lookUp != nil {
		return s.lookUp(ctx, keys)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	homes := slices.Repeat([]int{-1}, len(keys))
	for i, key := range keys {
		if home, known := s.homes[key]; known {
			homes[i] = home
		}
	}
	return homes, nil
}
