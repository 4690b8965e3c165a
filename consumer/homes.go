package consumer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ogd/ogd/internal/checkpoint"
	"github.com/ogd/ogd/internal/engine"
	"github.com/ogd/ogd/internal/kafkaio"
	"github.com/ogd/ogd/internal/recovery"
	"github.com/ogd/ogd/internal/retry"
	"github.com/ogd/ogd/internal/stream"
	"github.com/ogd/ogd/store"
)

// homes keeps each key in one partition. Kafka clients hash keys differently, so
// two producers could split a key between two partitions without anyone
// noticing. The first partition to accept an event for a key therefore becomes
// its home, and the others reject its events.
//
// An import or a rehome leaves keys homeless. The partition where such a key
// next appears adopts it, with its state.
type homes struct {
	p          *partition
	topics     stream.Topics
	claim      *store.Claim
	checkpoint *checkpoint.Checkpoint
	engine     *engine.Engine
	saver      *saver
	// live and leaving are the session's.
	live    bool
	leaving context.Context
}

// admit decides about keys of the records that the partition does not hold:
// each is new, is adopted, or lives elsewhere.
func (h *homes) admit(ctx context.Context, records []engine.Record, keys []string) error {
	if err := h.awaitRebuilds(ctx); err != nil {
		return err
	}
	var homeless map[string][]byte
	var homeOf map[string]int
	err := h.p.withRedis(ctx, func() (err error) {
		if homeless, err = h.loadHomeless(ctx, keys); err == nil {
			homeOf, err = h.assignOrLookUp(ctx, records, keys, homeless)
		}
		return err
	})
	if err != nil {
		return err
	}
	var adopted []store.Entry
	for _, key := range keys {
		if home := homeOf[key]; home != h.p.input.Index && home != store.NoHome {
			h.engine.Refuse(key, home)
		} else if state := homeless[key]; state != nil {
			if err := recovery.AfterLoad(h.engine.Load(key, state)); err != nil {
				return err
			}
			adopted = append(adopted, store.Entry{Key: key, State: state})
		}
	}
	return h.saver.adopt(ctx, adopted)
}

// assignOrLookUp returns the keys' homes. It first asks to be the home of those that are
// homeless or that the records would create. A bad event gives its key no home.
func (h *homes) assignOrLookUp(ctx context.Context, records []engine.Record, keys []string, homeless map[string][]byte) (map[string]int, error) {
	wanted := h.engine.Newcomers(records)
	for key := range homeless {
		wanted = append(wanted, key)
	}
	homeOf := make(map[string]int, len(keys))
	assigned, err := h.p.stream.store.AssignHomes(ctx, wanted, h.p.input.Index, h.checkpoint.Partitions)
	if err != nil {
		return nil, err
	}
	for i, home := range assigned {
		homeOf[wanted[i]] = home
	}
	var others []string
	for _, key := range keys {
		if _, found := homeOf[key]; !found {
			others = append(others, key)
		}
	}
	known, err := h.p.stream.store.Homes(ctx, others)
	for i, home := range known {
		homeOf[others[i]] = home
	}
	return homeOf, err
}

var errLeaving = errors.New("the partition was given up while others were being rebuilt")

// awaitRebuilds holds back new keys after a rebuild, until every other partition
// has its keys back or has stopped. Otherwise an event sent to the wrong
// partition could take a key whose true home has not rebuilt it yet.
func (h *homes) awaitRebuilds(ctx context.Context) error {
	if !h.live || !h.checkpoint.AwaitingRebuilds {
		return nil
	}
	_, err := h.awaitOthers(ctx, func(c *checkpoint.Checkpoint) bool { return !c.Rebuilding })
	h.checkpoint.AwaitingRebuilds = err != nil
	return err
}

// awaitOthers waits until each partition has stopped or has a checkpoint that is
// ready. It returns those checkpoints, with nil for a stopped partition that has none.
func (h *homes) awaitOthers(ctx context.Context, ready func(*checkpoint.Checkpoint) bool) (all []*checkpoint.Checkpoint, err error) {
	var pause retry.Backoff
	began, logged := time.Now(), false
	for len(all) < h.checkpoint.Partitions {
		index := len(all)
		head, err := h.p.stream.store.Partition(index).Head(ctx)
		if c, _ := checkpoint.Read(head); err == nil && (head.Stopped != "" || c != nil && ready(c) || index >= h.topics.Input.Partitions) {
			all = append(all, c)
			continue
		}
		// If Redis has been flushed again, this partition would be waiting for itself.
		if err := h.claim.Check(ctx); errors.Is(err, store.ErrClaimLost) {
			return nil, err
		}
		if !logged && time.Since(began) > outageAfter {
			logged = true
			h.p.log.Warn("waiting until another partition has its keys back", "other", index)
			defer h.p.readiness.fail(h.p.describe(fmt.Errorf("waiting until partition %d has been rebuilt", index)))()
		}
		if pause.Wait(ctx) != nil || h.leaving.Err() != nil {
			return nil, errLeaving
		}
	}
	return all, nil
}

func anyCheckpoint(*checkpoint.Checkpoint) bool { return true }

// restore assigns again the homes that rejected the events which are about to be
// replayed. If Redis had lost those homes, the replay would accept such an event.
// The dead letters name them, unless retention has removed some.
func (h *homes) restore(ctx context.Context, cursor *recovery.Cursor) error {
	if cursor.End >= cursor.TailEnd() {
		return nil
	}
	deadLetters := h.p.partitionOf(h.topics.DeadLetter)
	if err := h.restoreFromDeadLetters(ctx, deadLetters, cursor); err != nil {
		return err
	}
	if start, _, err := h.p.kafka.Offsets(ctx, deadLetters); err != nil || start <= cursor.End {
		return err
	}
	return h.restoreFromPoints(ctx)
}

// restoreFromPoints gives every other partition's keys their homes. Those in its
// checkpoint have them already, and it has published points for the later ones.
func (h *homes) restoreFromPoints(ctx context.Context) error {
	all, err := h.awaitOthers(ctx, anyCheckpoint)
	if err != nil {
		return err
	}
	for index, c := range all[:min(len(all), h.topics.Output.Partitions)] {
		// Points from before a rehome would name homes that no longer hold.
		if index == h.p.input.Index || c == nil && h.checkpoint.Edits > 0 {
			continue
		}
		var from int64
		if c != nil {
			from = c.Outputs[stream.Points].End
		}
		if err := stream.HomesFromPoints(ctx, h.p.kafka, h.p.stream.store, h.topics, index, from, outageAfter); err != nil {
			return err
		}
	}
	return nil
}

func (h *homes) restoreFromDeadLetters(ctx context.Context, deadLetters kafkaio.Partition, cursor *recovery.Cursor) error {
	const patience = 0 // a failure starts the recovery again
	return stream.Scan(ctx, h.p.kafka, deadLetters, cursor.End, cursor.TailEnd(), patience, func(records []kafkaio.Record) error {
		keysOf := map[int][]string{}
		for _, r := range records {
			if home, ok := stream.NumberHeader(r.Headers(), stream.HeaderHome); ok {
				if key, ok := h.engine.Key(&engine.Record{Key: r.Key, Value: r.Value, Offset: h.checkpoint.Offset}); ok {
					keysOf[int(home)] = append(keysOf[int(home)], key)
				}
			}
		}
		for home, keys := range keysOf {
			if _, err := h.p.stream.store.AssignHomes(ctx, keys, home, h.checkpoint.Partitions); err != nil {
				return err
			}
		}
		return nil
	})
}

// loadHomeless returns the states of those keys that are homeless.
func (h *homes) loadHomeless(ctx context.Context, keys []string) (map[string][]byte, error) {
	if !h.checkpoint.HasHomeless {
		return nil, nil
	}
	states, err := h.p.stream.store.Homeless().Load(ctx, keys)
	if err != nil {
		return nil, err
	}
	// A key that was adopted and then deleted must not come back from a leftover copy.
	deleted, err := h.p.stored.HasHeld(ctx, keys)
	if err != nil {
		return nil, err
	}
	found := map[string][]byte{}
	for i, state := range states {
		if state != nil && !deleted[i] {
			found[keys[i]] = state
		}
	}
	if len(found) < len(keys) {
		// A key that was not found is new, unless Redis has lost its shard.
		_, err = h.countHomeless(ctx)
	}
	return found, err
}

// recountHomeless restores the homeless keys that Redis has lost, and lets the
// partition stop looking for them once none are left.
func (h *homes) recountHomeless(ctx context.Context) error {
	if !h.checkpoint.HasHomeless {
		return nil
	}
	if err := h.restoreHomeless(ctx); err != nil {
		return err
	}
	count, err := h.countHomeless(ctx)
	h.checkpoint.HasHomeless = count > 0 || err != nil
	return err
}

// restoreHomeless also runs after a snapshot was restored, as that lacks the keys which
// the partition adopted since.
func (h *homes) restoreHomeless(ctx context.Context) error {
	if _, complete, err := h.p.stream.store.Homeless().Count(ctx); err != nil || complete && !h.checkpoint.FromSnapshot {
		return err
	}
	// The other partitions' checkpoints tell which of the keys they have adopted.
	if _, err := h.awaitOthers(ctx, anyCheckpoint); err != nil {
		return err
	}
	err := h.p.snapshots(h.topics).RestoreHomeless(ctx, h.checkpoint.HomelessID, h.claim)
	if errors.Is(err, kafkaio.ErrDenied) {
		h.p.log.Error("the homeless keys cannot be restored", "error", err)
		return nil
	}
	return recovery.AfterSnapshot(err)
}

func (h *homes) countHomeless(ctx context.Context) (int64, error) {
	count, complete, err := h.p.stream.store.Homeless().Count(ctx)
	if err == nil && !complete {
		// If the checkpoint is gone too, the next recovery gives the right stop.
		err = h.claim.Check(ctx)
	}
	return count, recovery.AfterHomelessCount(complete, err)
}
