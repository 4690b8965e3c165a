package consumer

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ogd/ogd/internal/kafkaio"
	"github.com/ogd/ogd/internal/stream"
)

// topicWatch shares one description of a stream's topics among its partitions.
type topicWatch struct {
	kafka  *kafkaio.Client
	stream stream.Config

	asking sync.Mutex
	last   atomic.Pointer[description]
}

type description struct {
	stream.Topics
	asked time.Time
}

// since returns a description that was requested no earlier than t. It asks the
// brokers only if the last one is older.
func (w *topicWatch) since(ctx context.Context, t time.Time) (stream.Topics, error) {
	if d := w.last.Load(); d != nil && !d.asked.Before(t) {
		return d.Topics, nil
	}
	w.asking.Lock()
	defer w.asking.Unlock()
	if d := w.last.Load(); d != nil && !d.asked.Before(t) {
		return d.Topics, nil
	}
	now := time.Now()
	topics, err := stream.DescribeTopics(ctx, w.kafka, w.stream)
	if err == nil {
		w.last.Store(&description{topics, now})
	}
	return topics, err
}
