// Package retry repeats a failed call, with pauses that grow.
package retry

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"
)

const (
	firstPause   = 10 * time.Millisecond
	longestPause = time.Second
)

// Do calls attempt until it succeeds, ctx ends, or again returns false. again
// gets each error, and the time since the first one. That leaves out the first
// attempt itself, which may have waited long for good reason, as a fetch does.
func Do(ctx context.Context, attempt func() error, again func(err error, failingFor time.Duration) bool) error {
	var pause Backoff
	var firstFailed time.Time
	for {
		err := attempt()
		if err == nil {
			return nil
		}
		if firstFailed.IsZero() {
			firstFailed = time.Now()
		}
		if !again(err, time.Since(firstFailed)) {
			return err
		}
		if ended := pause.Wait(ctx); ended != nil {
			return fmt.Errorf("%w after: %w", ended, err)
		}
	}
}

// Backoff spaces out the attempts of a loop that [Do] does not fit. The zero
// value is ready to use.
type Backoff struct{ pause time.Duration }

// Wait sleeps about twice as long as it did last time, up to a second. The
// length is partly random, so that partitions do not all retry at once.
func (b *Backoff) Wait(ctx context.Context) error {
	b.pause = min(max(2*b.pause, firstPause), longestPause)
	return Sleep(ctx, b.pause/2+rand.N(b.pause/2))
}

// Sleep waits for d, or returns the context's error if that ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
