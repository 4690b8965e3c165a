package consumer

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/ogd/ogd/internal/checkpoint"
	"github.com/ogd/ogd/internal/engine"
	"github.com/ogd/ogd/internal/kafkaio"
	"github.com/ogd/ogd/store"
)

// idleTicks is how many ticks of saveEvery an idle owner lets pass before it
// looks whether Redis still has its checkpoint.
const idleTicks = 3

// session is the work on a partition under one claim.
type session struct {
	*partition
	began  time.Time
	topics Topics
	claim  *store.Claim
	// state is the checkpoint that a save would write now.
	state  *checkpoint.Checkpoint
	engine *engine.Engine
	ledger ledger
	// live is set once the replay is over.
	live bool
	// leaving is closed when the partition must be given up.
	leaving <-chan struct{}
	// tasks are the fetch, append and commit under way.
	tasks sync.WaitGroup

	stride
	publisher
	saver
	committer
}

// run recovers the partition and serves it. It returns nil only after ctx has
// ended and the last checkpoint is saved.
func (s *session) run(ctx context.Context) error {
	s.began, s.leaving = time.Now(), ctx.Done()
	if err := s.recover(ctx); err != nil {
		return err
	}
	// Appends and saves outlast ctx by a grace period.
	work, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer s.tasks.Wait()
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, cancel) })()

	if err := s.replay(ctx); err != nil {
		return err
	}
	if err := s.goLive(work); err != nil {
		return err
	}
	return s.follow(work)
}

// follow is the loop of a healthy partition. One fetch and one append run
// beside the learning.
func (s *session) follow(ctx context.Context) error {
	ticker := time.NewTicker(saveEvery)
	defer ticker.Stop()
	next := s.prefetch(ctx, s.state.Offset)
	for ticks := 0; !s.isLeaving(); {
		var err error
		select {
		case f := <-next:
			if f.err != nil {
				return errors.Join(f.err, s.saveLast(ctx))
			}
			next = s.prefetch(ctx, f.Next)
			// With more input on its way, the chunk is left to fill.
			last := f.Next >= f.End
			if err = s.consume(ctx, f.Fetched); err == nil && last {
				err = s.flush(ctx)
			}
		case err = <-s.appending:
			s.appending = nil
		case <-ticker.C:
			ticks++
			err = s.tick(ctx, ticks)
		case <-s.leaving:
		}
		if err != nil {
			return err
		}
	}
	return s.saveLast(ctx)
}

func (s *session) tick(ctx context.Context, ticks int) error {
	switch {
	case s.state.Offset == s.savedOffset:
		if ticks%idleTicks != 0 {
			return nil
		}
		return s.withRedis(ctx, func() error { return s.checkClaim(ctx) })
	case time.Now().Before(s.rested):
		return s.flush(ctx)
	default:
		return s.save(ctx)
	}
}

func (s *session) isLeaving() bool {
	select {
	case <-s.leaving:
		return true
	default:
		return false
	}
}

// consume applies the fetched records, a stride at a time. It ends early, with
// state.Offset where it got to, if the partition is to be given up or a replay
// is complete.
func (s *session) consume(ctx context.Context, fetched *kafkaio.Fetched) error {
	defer fetched.Release()
	if len(fetched.Records) > 0 {
		s.gauges.unsavedSince.CompareAndSwap(0, time.Now().UnixNano())
	}
	for rest := fetched.Records; len(rest) > 0; {
		records := s.nextStride(rest)
		if err := s.loadKeys(ctx, records); err != nil {
			return err
		}
		for i := range records {
			if !s.live {
				if done, err := s.replayed(records[i].Offset); done || err != nil {
					return err
				}
			}
			if err := s.enter(ctx, &rest[i], s.engine.Apply(&records[i])); err != nil {
				return err
			}
			s.state.Offset = records[i].Offset + 1
		}
		rest = rest[len(records):]
		if err := s.trimCache(ctx); err != nil || s.isLeaving() {
			return err
		}
	}
	// Transaction markers and aborted records lie between the last record and Next.
	s.state.Offset = fetched.Next
	s.gauges.offset.Store(fetched.Next)
	return nil
}
