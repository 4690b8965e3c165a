package consumer

import (
	"context"
	"errors"

	"github.com/ogd/ogd/internal/kafkaio"
	"github.com/ogd/ogd/internal/recovery"
	"github.com/ogd/ogd/internal/snapshot"
	"github.com/ogd/ogd/internal/stream"
	"github.com/ogd/ogd/store"
)

// decide returns the plan for a partition. If Redis has no sound checkpoint to go on
// from, it first restores the last snapshot there, and updates the facts.
func (p *partition) decide(ctx context.Context, facts *recovery.Facts, claim *store.Claim) (*recovery.Plan, error) {
	plan, verdict := recovery.Decide(*facts)
	wanted := recovery.Repairable(verdict) || verdict == nil && (plan.StartOver || p.damaged)
	if !wanted {
		return plan, verdict
	}
	cleared, err := p.restore(ctx, *facts, claim)
	if errors.Is(err, kafkaio.ErrDenied) || errors.Is(err, snapshot.ErrIncomplete) {
		p.log.Error("the last snapshot cannot be restored", "error", err)
	} else if err != nil {
		return nil, recovery.AfterSnapshot(err)
	}
	if p.damaged = false; !cleared {
		return plan, verdict
	}
	if facts.Head, err = p.stored.Head(ctx); err != nil {
		return nil, err
	}
	if facts.Head.Token != claim.Token() {
		return nil, store.ErrClaimLost
	}
	return recovery.Decide(*facts)
}

// restore loads the last snapshot, if it can be used, and reports whether it began to.
func (p *partition) restore(ctx context.Context, facts recovery.Facts, claim *store.Claim) (began bool, err error) {
	snapshots := p.snapshots(facts.Topics)
	m, err := snapshots.Find(ctx)
	if err != nil || !recovery.UseSnapshot(facts, m) {
		return false, err
	}
	p.serving.Store(false)
	p.log.Warn("Redis has no sound checkpoint; rebuilding it from the last snapshot", "from", m.Offset, "taken", m.TakenAt)
	if _, err = snapshots.Restore(ctx, m, claim, facts.Head); err == nil {
		p.stream.metrics.recoveries.WithLabelValues(causeRebuild).Inc()
	}
	return true, err
}

// mayRepair reports whether a session's error is damage in Redis that the next
// takeover should try to repair from a snapshot. A second try needs progress, so
// damage that the snapshot shares, or that it cannot repair, stops the partition.
func (p *partition) mayRepair(err error, offset int64) bool {
	if !recovery.Repairable(err) || offset < p.repairFrom {
		return false
	}
	p.damaged, p.repairFrom = true, offset+1
	return true
}

func (p *partition) snapshots(topics stream.Topics) snapshot.Partition {
	return snapshot.Partition{Kafka: p.kafka, Stored: p.stream.store, Stream: p.stream.Config, Topics: topics, Index: p.input.Index}
}
