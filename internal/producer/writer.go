// Package producer writes events to a stream's input topic, each to the partition
// of its key, as an idempotent producer: a retry neither repeats nor reorders them.
package producer

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ogd/ogd/internal/kafkaio"
)

const (
	// batchBytes is the size at which a batch is sent, if the topic allows it.
	batchBytes = 1 << 20
	// patience is how long a broker may keep failing before a write is given up.
	// It covers the election of a new leader.
	patience = time.Minute
	// refreshInterval is how soon a change of partition count or homes is noticed.
	refreshInterval = 10 * time.Second
)

// Writer appends queues to a topic. It is not safe for concurrent use.
type Writer struct {
	kafka    *kafkaio.Client
	homes    Homes
	producer kafkaio.Producer

	topic     kafkaio.Topic
	described time.Time
	router    *router
	logs      []*partitionLog // by partition
	failure   error
}

// partitionLog is the writer's place in one partition.
type partitionLog struct {
	partition kafkaio.Partition
	sequence  int32
	batch     kafkaio.Batch
}

// NewWriter returns a writer to the topic that describe gives. With nil homes, keys
// are placed by their hash alone.
func NewWriter(ctx context.Context, kafka *kafkaio.Client, describe func() (kafkaio.Topic, error), homes Homes) (*Writer, error) {
	w := &Writer{kafka: kafka, homes: homes}
	return w, kafkaio.Retry(ctx, patience, func() error {
		topic, err := describe()
		if err == nil {
			w.adopt(topic)
			w.producer, err = kafka.NewProducer(ctx)
		}
		return err
	})
}

// MaxBatchBytes returns the topic's max.message.bytes.
func (w *Writer) MaxBatchBytes() int { return w.topic.MaxBatchBytes }

// CheckSize refuses a record that a topic with that limit would not take.
func CheckSize(key string, value []byte, maxBatchBytes int) error {
	if size := new(kafkaio.Batch).SizeBytes() + kafkaio.RecordBytes(nil, value) + len(key); size > maxBatchBytes {
		return fmt.Errorf("the event takes %d bytes, and the topic's max.message.bytes is %d", size, maxBatchBytes)
	}
	return nil
}

// ForgetRoutes has the next write ask again for the homes of its keys.
func (w *Writer) ForgetRoutes() { clear(w.router.routes) }

func (w *Writer) adopt(topic kafkaio.Topic) {
	if topic.ID != w.topic.ID {
		w.logs = nil
	}
	for index := len(w.logs); index < topic.Partitions; index++ {
		w.logs = append(w.logs, &partitionLog{partition: kafkaio.Partition{Topic: topic.Name, Index: index}})
	}
	w.topic, w.described, w.router = topic, time.Now(), newRouter(w.homes, topic.Partitions)
}

// Write waits until every in-sync replica has the records. After an error some may
// have been written, and every later call fails too.
func (w *Writer) Write(ctx context.Context, q *Queue) error {
	// After a failed append the next sequence number is unknown, and a wrong
	// guess could pass as a repeat and be dropped.
	if w.failure == nil && len(q.entries) > 0 {
		w.failure = w.writeEntries(ctx, q.entries)
	}
	return w.failure
}

func (w *Writer) writeEntries(ctx context.Context, entries []entry) error {
	if time.Since(w.described) > refreshInterval {
		// If this fails, the last description will do until the appends say otherwise.
		if topic, err := w.kafka.Describe(ctx, w.topic.Name); err == nil {
			w.adopt(topic)
		}
	}
	shares, err := w.router.split(ctx, entries)
	if err != nil {
		return err
	}
	appends, ctx := errgroup.WithContext(ctx)
	for index, share := range shares {
		if len(share) > 0 {
			appends.Go(func() error { return w.append(ctx, w.logs[index], share) })
		}
	}
	return appends.Wait()
}

func (w *Writer) append(ctx context.Context, l *partitionLog, entries []entry) error {
	limit := min(w.topic.MaxBatchBytes, batchBytes)
	for len(entries) > 0 {
		l.batch.Reset()
		for _, e := range entries {
			if l.batch.Len() > 0 && l.batch.SizeBytes()+kafkaio.RecordBytes(e.key, e.value) > limit {
				break
			}
			l.batch.Add(e.key, e.value)
		}
		err := kafkaio.Retry(ctx, patience, func() error {
			_, err := w.kafka.Append(ctx, l.partition, w.producer, l.sequence, &l.batch)
			return err
		})
		if err != nil {
			return err
		}
		l.sequence, entries = kafkaio.AddSequence(l.sequence, l.batch.Len()), entries[l.batch.Len():]
	}
	return nil
}
