package feed

import (
	"context"
	"fmt"

	"github.com/ogd/ogd/cmd/ogd/internal/eventfile"
	"github.com/ogd/ogd/internal/kafkaio"
	"github.com/ogd/ogd/internal/stream"
)

// Sender writes events to a stream as an idempotent producer, so a retry
// neither repeats nor reorders them. It is not safe for concurrent use.
type Sender struct {
	encoder       encoder
	maxBatchBytes int
	queued        *queue
	writer        writer
}

// NewSender returns a sender, and creates the stream's topics if they are
// missing. With nil homes, keys are placed by their hash alone.
func NewSender(ctx context.Context, kafka *kafkaio.Client, config stream.Config, homes Homes) (*Sender, error) {
	w := writer{kafka: kafka, homes: homes}
	err := kafkaio.Retry(ctx, patience, func() error {
		topics, err := stream.EnsureTopics(ctx, kafka, config)
		if err == nil {
			w.adopt(topics.Input)
			w.producer, err = kafka.NewProducer(ctx)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return &Sender{encoder: encoder{format: config.Format, categorical: config.Model.Categorical}, maxBatchBytes: w.topic.MaxBatchBytes, queued: newQueue(), writer: w}, nil
}

// Add queues an event given as JSON, whatever the stream's format. An empty key
// leaves it to the value. Add refuses an event that no model would accept.
func (s *Sender) Add(key string, value []byte) error {
	r, err := s.encode(&eventfile.Row{Key: []byte(key), Value: value})
	if err != nil {
		return err
	}
	if r.flaw == nil {
		s.queued.add(r)
	}
	return r.flaw
}

// Flush writes the queued events, and waits until every in-sync replica has
// them. After an error some may have been written, and the sender is spent.
func (s *Sender) Flush(ctx context.Context) error {
	queued := s.queued
	defer queued.release()
	s.queued = newQueue()
	return s.writer.write(ctx, queued)
}

func (s *Sender) encode(row *eventfile.Row) (record, error) {
	r, err := s.encoder.encode(row)
	if size := new(kafkaio.Batch).SizeBytes() + kafkaio.RecordBytes(nil, r.value) + len(r.key); err == nil && size > s.maxBatchBytes {
		err = fmt.Errorf("the event takes %d bytes, and the topic's max.message.bytes is %d", size, s.maxBatchBytes)
	}
	return r, err
}
