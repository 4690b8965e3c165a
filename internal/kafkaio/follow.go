package kafkaio

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ogd/ogd/internal/retry"
)

const (
	// followPatience is how long a follower waits for brokers that are away.
	followPatience = time.Minute
	// discoverInterval is how often a follower looks for new partitions.
	discoverInterval = 10 * time.Second
	// awaitInterval is how often a missing topic is looked for.
	awaitInterval = 250 * time.Millisecond
)

// Span says which records of a topic to read. The zero value is all of them,
// past and future.
type Span struct {
	// SkipOld leaves out the records that exist already, and SkipNew those
	// that come later.
	SkipOld, SkipNew bool
}

// Handler takes records in their partition's order. They are valid only until
// it returns, and it is never called twice at once.
type Handler func(Partition, []Record) error

// Follower reads every partition of a topic, outside any consumer group.
type Follower struct {
	kafka   *Client
	topic   string
	span    Span
	cursors []cursor
	handing sync.Mutex
}

// cursor is what is left to read of one partition.
type cursor struct {
	partition  Partition
	next, stop int64
}

// NewFollower notes where the topic ends now, which divides old records from
// new. A topic that does not exist is an error only with SkipNew.
func NewFollower(ctx context.Context, kafka *Client, topic string, span Span) (*Follower, error) {
	f := &Follower{kafka: kafka, topic: topic, span: span}
	if err := f.discover(ctx, span); err != nil && (span.SkipNew || !errors.Is(err, ErrNoTopic)) {
		return nil, err
	}
	return f, nil
}

// Found reports whether the topic existed. Call it before Run.
func (f *Follower) Found() bool { return len(f.cursors) > 0 }

// discover adds a cursor for each partition that has none.
func (f *Follower) discover(ctx context.Context, span Span) error {
	return Retry(ctx, followPatience, func() error {
		count, err := f.kafka.Partitions(ctx, f.topic)
		for index := len(f.cursors); index < count; index++ {
			c := cursor{partition: Partition{Topic: f.topic, Index: index}}
			if c.next, c.stop, err = f.kafka.Offsets(ctx, c.partition); err != nil {
				break
			}
			if span.SkipOld {
				c.next = c.stop
			}
			if !span.SkipNew {
				c.stop = math.MaxInt64
			}
			f.cursors = append(f.cursors, c)
		}
		return err
	})
}

// Run hands records to handle until the span ends. An endless span takes up a
// topic or partition that is created meanwhile, and ends without error when the
// context does.
func (f *Follower) Run(ctx context.Context, handle Handler) error {
	readers, running := errgroup.WithContext(ctx)
	readers.Go(func() error {
		for started := 0; ; {
			for _, c := range f.cursors[started:] {
				readers.Go(func() error { return f.read(running, c, handle) })
			}
			if started = len(f.cursors); f.span.SkipNew {
				return nil
			}
			if err := f.awaitPartitions(running); err != nil {
				return err
			}
		}
	})
	if err := readers.Wait(); ctx.Err() == nil || f.span.SkipNew {
		return err
	}
	return nil
}

func (f *Follower) awaitPartitions(ctx context.Context) error {
	interval := discoverInterval
	if len(f.cursors) == 0 {
		interval = awaitInterval
	}
	if err := retry.Sleep(ctx, interval); err != nil {
		return err
	}
	if err := f.discover(ctx, Span{}); !errors.Is(err, ErrNoTopic) {
		return err
	}
	return nil
}

func (f *Follower) read(ctx context.Context, c cursor, handle Handler) error {
	err := f.kafka.ReadRange(ctx, c.partition, c.next, c.stop, followPatience, func(records []Record) error {
		f.handing.Lock()
		defer f.handing.Unlock()
		return handle(c.partition, records)
	})
	if errors.Is(err, ErrOutOfRange) {
		return fmt.Errorf("records were deleted before they could be read: %w", err)
	}
	return err
}
