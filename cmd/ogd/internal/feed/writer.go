package feed

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ogd/ogd/internal/kafkaio"
)

// batchBytes is the size at which a batch is sent, if the topic allows it.
const batchBytes = 1 << 20

// writer appends queues to a topic.
type writer struct {
	kafka    *kafkaio.Client
	homes    Homes
	producer kafkaio.Producer

	topic     kafkaio.Topic
	described time.Time
	router    *router
	logs      []*log // by partition
	failure   error
}

// log is the writer's place in one partition.
type log struct {
	partition kafkaio.Partition
	sequence  int32
	batch     kafkaio.Batch
}

func (w *writer) adopt(topic kafkaio.Topic) {
	if topic.ID != w.topic.ID {
		w.logs = nil
	}
	for index := len(w.logs); index < topic.Partitions; index++ {
		w.logs = append(w.logs, &log{partition: kafkaio.Partition{Topic: topic.Name, Index: index}})
	}
	w.topic, w.described, w.router = topic, time.Now(), newRouter(w.homes, topic.Partitions)
}

func (w *writer) write(ctx context.Context, q *queue) error {
	// After a failed append the next sequence number is unknown, and a wrong
	// guess could pass as a repeat and be dropped.
	if w.failure == nil && len(q.entries) > 0 {
		w.failure = w.writeEntries(ctx, q.entries)
	}
	return w.failure
}

func (w *writer) writeEntries(ctx context.Context, entries []entry) error {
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

func (w *writer) append(ctx context.Context, l *log, entries []entry) error {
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
