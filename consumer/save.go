package consumer

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ogd/ogd/internal/engine"
)

// A key is saved whole, and Redis serves nobody else during a save. So many
// small keys are saved early, to keep each save short, and a few large ones
// late, to share the cost among many events.
const (
	saveEvery = time.Second
	// After a save that took long, the next waits saveRest times as long, up to longestRest.
	saveRest    = 10
	longestRest = 10 * time.Second
	// A save comes early at earlySaveBytes, unless that is over largeEventBytes
	// for each event, and at maxSaveBytes in any case.
	earlySaveBytes  = 8 << 20
	largeEventBytes = 4 << 10
	maxSaveBytes    = 64 << 20
)

// saver is the part of a session that writes checkpoints.
type saver struct {
	savedOffset int64
	// rested is when the next save by the clock may come.
	rested time.Time
	// position is the last one saved, and nil before the first save.
	position []byte
}

// maySave is false while a replay holds records back.
func (s *session) maySave() bool { return s.live || s.filling == nil && len(s.held) == 0 }

// tooMuchUnsaved reports whether a save cannot wait for the clock.
func (s *session) tooMuchUnsaved(cacheBytes int) bool {
	dirty, events := s.engine.DirtyBytes(), int(s.state.Offset-s.savedOffset)
	return dirty > cacheBytes/2 ||
		dirty > max(maxSaveBytes, 2*s.engine.LargestKeyBytes()) ||
		dirty > earlySaveBytes && dirty < events*largeEventBytes
}

// save writes a checkpoint, once all that was made has been acknowledged.
func (s *session) save(ctx context.Context) error {
	if err := errors.Join(s.flush(ctx), s.awaitAppend()); err != nil {
		return err
	}
	began := time.Now()
	s.summarize(began)
	change, err := s.state.Change(s.position == nil)
	if err != nil {
		return err
	}
	change.States = s.engine.Dirty()
	err = s.withRedis(ctx, func() error {
		if err := s.forgetUnsettled(ctx); err != nil {
			return err
		}
		return s.claim.Save(ctx, change)
	})
	if err != nil {
		return err
	}
	s.engine.Saved()
	s.savedOffset, s.position = s.state.Offset, change.Position
	s.gauges.unsavedSince.Store(0)
	s.gauges.keys.Store(s.claim.Keys())
	took := time.Since(began)
	s.rested = began.Add(min(saveRest*took, longestRest))
	s.stream.metrics.saveSeconds.Observe(took.Seconds())
	if s.live {
		s.commitLater(s.savedOffset)
	}
	return nil
}

// saveLast ends a session in good order, and keeps the cache for the next.
func (s *session) saveLast(ctx context.Context) error {
	if s.state.Offset != s.savedOffset {
		if err := s.save(ctx); err != nil {
			return err
		}
	}
	s.warm, s.warmToken = s.engine, s.claim.Token()
	s.finishCommits()
	return nil
}

func (s *session) checkClaim(ctx context.Context) error {
	_, err := s.claim.Load(ctx, nil)
	return err
}

// summarize ranks the changed keys by regret. On a polytope each figure is a
// linear program, so it looks at as many as a few milliseconds allow.
func (s *session) summarize(now time.Time) {
	const budget, sampled = 2 * time.Millisecond, 32
	summary := &s.state.Summary
	s.takeStats()
	summary.SavedAt, summary.InputEnd = now, s.gauges.inputEnd.Load()
	summary.MostRegret = slices.DeleteFunc(summary.MostRegret, func(r engine.Regret) bool { return s.engine.Changed(r.Key) })
	seen := 0
	for regret := range s.engine.Regrets() {
		summary.Rank(regret)
		if seen++; seen <= sampled && regret.Bound > 0 {
			s.stream.metrics.regretRatio.Observe(regret.Regret / regret.Bound)
		}
		if (seen <= sampled || seen%sampled == 0) && time.Since(now) > budget {
			break
		}
	}
}

func (s *session) takeStats() {
	stats := s.engine.TakeStats()
	s.state.Summary.AddLoss(stats.Losses, stats.LossSum)
	if s.live {
		s.stream.metrics.addStats(stats)
	}
}
