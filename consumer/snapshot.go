package consumer

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/ogd/ogd/internal/checkpoint"
	"github.com/ogd/ogd/internal/kafkaio"
	"github.com/ogd/ogd/internal/recovery"
	"github.com/ogd/ogd/internal/snapshot"
	"github.com/ogd/ogd/store"
)

const (
	// lookEvery is how often an owner makes sure that the state topic still has its
	// last snapshot, and the input all that follows it.
	lookEvery = 10 * time.Second
	// snapshotsAtOnce bounds an instance's buffers for snapshots.
	snapshotsAtOnce = 2
)

// snapshotter keeps a partition's snapshot up to date, in a goroutine beside the
// partition's loop. If it fails, the partition goes on, and says so in the log, the
// metrics and its checkpoint.
type snapshotter struct {
	p *partition
	takeover
	saver *saver
	tasks *sync.WaitGroup

	// running gives the result of the look under way, and is nil with none.
	running  chan snapshotResult
	nextLook time.Time
	logged   time.Time
}

type snapshotResult struct {
	latest checkpoint.Snapshot
	err    error
	// wait is the time until the next look.
	wait time.Duration
}

// tick starts a look if it is time for one. The first snapshot does not wait for that.
func (s *snapshotter) tick(ctx context.Context) {
	c := s.checkpoint
	// The appender may be writing other fields of the checkpoint.
	saved := &checkpoint.Checkpoint{
		Input: c.Input, FirstOffset: c.FirstOffset, Offset: s.saver.savedOffset, Edits: c.Edits, Build: c.Build, Models: c.Models,
		HasHomeless: c.HasHomeless, HomelessID: c.HomelessID, Snapshot: c.Snapshot,
	}
	behind, none := snapshot.Behind(saved), c.Snapshot.Topic == ""
	switch since := &s.p.gauges.snapshotAt; {
	case !behind:
		since.Store(0)
	case none:
		since.CompareAndSwap(0, time.Now().UnixNano())
	default:
		since.Store(c.Snapshot.TakenAt.UnixNano())
	}
	first := none && behind && c.SnapshotFailure == ""
	if s.running != nil || !first && time.Now().Before(s.nextLook) {
		return
	}
	result := make(chan snapshotResult, 1)
	s.running = result
	s.tasks.Go(func() { result <- s.look(ctx, saved) })
}

// look takes a snapshot if one is due.
func (s *snapshotter) look(ctx context.Context, saved *checkpoint.Checkpoint) (r snapshotResult) {
	p := s.p
	select {
	case p.consumer.snapshotTurns <- struct{}{}:
		defer func() { <-p.consumer.snapshotTurns }()
	case <-ctx.Done():
		return snapshotResult{latest: saved.Snapshot, err: ctx.Err()}
	}
	began, schedule := time.Now(), snapshot.Schedule{Every: p.stream.SnapshotEvery}
	approve := func(hasLast bool) (due bool, err error) {
		if !hasLast {
			saved.Snapshot = checkpoint.Snapshot{}
		}
		if !snapshot.Behind(saved) {
			return false, nil
		}
		err = kafkaio.Retry(ctx, lookEvery, func() (err error) {
			if schedule.Retention, err = p.kafka.Retention(ctx, p.input.Topic); err == nil {
				schedule.InputStart, _, err = p.kafka.Offsets(ctx, p.input)
			}
			if due = err == nil && schedule.Due(saved, time.Now()); due {
				// A paused owner must write no snapshot, also if Redis has gone back to its claim.
				err = p.generation.Alive(ctx)
			}
			return err
		})
		return due, err
	}
	r.latest, r.err = p.snapshotWriter.Update(ctx, p.snapshots(s.topics), snapshot.Request{Claim: s.claim, Saved: saved, Approve: approve})
	r.wait = min(schedule.Interval(), lookEvery)
	if r.err != nil {
		r.wait = max(r.wait, min(restFactor*time.Since(began), schedule.Interval()))
	}
	return r
}

// finish records the result of a look in the checkpoint.
func (s *snapshotter) finish(ctx context.Context, r snapshotResult) error {
	s.running, s.nextLook = nil, time.Now().Add(r.wait)
	failure := ""
	switch err := recovery.AfterSnapshot(r.err); {
	case errors.Is(err, store.ErrClaimLost), recovery.Repairable(err):
		return err
	case errors.Is(err, kafkaio.ErrNotMember):
		return nil // The session is about to end.
	case err != nil:
		failure = err.Error()
		s.p.stream.metrics.snapshotFailures.Inc()
		if time.Since(s.logged) > time.Minute {
			s.logged = time.Now()
			s.p.log.Error("no snapshot could be taken, so Redis may hold the only copy of the state", "topic", s.p.stream.State, "error", err)
		}
	}
	if r.latest == s.checkpoint.Snapshot && failure == s.checkpoint.SnapshotFailure {
		return nil
	}
	s.checkpoint.Snapshot, s.checkpoint.SnapshotFailure = r.latest, failure
	if !s.saver.upToDate() {
		return nil // The next periodic save takes it along.
	}
	return s.saver.save(ctx)
}
