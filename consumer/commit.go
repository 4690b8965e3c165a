package consumer

import (
	"context"
	"sync"
	"time"

	"github.com/ogd/ogd/internal/checkpoint"
)

// committer commits the group's offset. Recovery reads the metadata that comes
// with it, while the offset itself is mainly for tools that show lag.
type committer struct {
	p        *partition
	metadata string
	// pending holds the last saved offset until it is committed. It is nil until start.
	pending chan int64
	// done is closed when no more commits will be made.
	done chan struct{}
}

// commitMetadata commits a checkpoint's offset and metadata, and waits for the
// broker. Later commits repeat that metadata.
func (c *committer) commitMetadata(ctx context.Context, from *checkpoint.Checkpoint) error {
	c.metadata = from.Metadata()
	return c.commit(ctx, from.Offset)
}

func (c *committer) commit(ctx context.Context, offset int64) error {
	return c.p.withKafka(ctx, func() error { return c.p.generation.Commit(ctx, c.p.input, offset, c.metadata) })
}

// start makes later commits in the background, since each waits for the
// brokers' replicas.
func (c *committer) start(ctx context.Context, tasks *sync.WaitGroup) {
	c.pending, c.done = make(chan int64, 1), make(chan struct{})
	tasks.Go(func() {
		defer close(c.done)
		for {
			select {
			case offset, open := <-c.pending:
				if !open {
					return
				}
				if err := c.commit(ctx, offset); err != nil {
					c.p.log.Debug("the offset was not committed", "error", err)
				}
				// Refreshing the topics' description here spares a busy partition's
				// fetches from waiting for it.
				_, _ = c.p.stream.watch.since(ctx, time.Now().Add(-saveEvery*3/4))
			case <-ctx.Done():
				return
			}
		}
	})
}

// commitLater replaces any offset that still waits to be committed. Before
// start it does nothing.
func (c *committer) commitLater(offset int64) {
	if c.pending == nil {
		return
	}
	select {
	case <-c.pending:
	default:
	}
	c.pending <- offset
}

// finish waits for the last commit.
func (c *committer) finish() {
	close(c.pending)
	<-c.done
}
