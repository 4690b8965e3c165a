package state

import (
	"context"
	"errors"

	"github.com/ogd/ogd/internal/parts"
	"github.com/ogd/ogd/internal/snapshot"
	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/store"
)

// repairFromSnapshot puts the last snapshot in place of a damaged checkpoint, if the
// input can bring that up to date.
func (t *Tool) repairFromSnapshot(ctx context.Context, h *held) error {
	m := h.snapshot
	if m == nil {
		return nil
	}
	start, _, err := t.bounds(ctx, t.topics.Input, h.index)
	if err != nil || h.state != nil && m.Offset < start {
		return err
	}
	head, err := h.stored.Head(ctx)
	if err != nil {
		return err
	}
	restored, err := t.snapshots(h.index).Restore(ctx, m, h.claim, head)
	if errors.Is(err, snapshot.ErrIncomplete) {
		return nil
	}
	if err == nil {
		h.state = restored
		t.say("  Its keys were restored from the snapshot at input offset %d.", m.Offset)
	}
	return err
}

// dropCorruptKeys deletes the keys that cannot be read.
func (t *Tool) dropCorruptKeys(ctx context.Context, h *held) error {
	reader, err := newReader(ctx, h.stored, h.state)
	if err != nil {
		return h.describe(err)
	}
	return store.EachPage(ctx, h.stored.Scan, func(entries []store.Entry) error {
		var corrupt []store.Entry
		for _, entry := range entries {
			_, err := reader.Portable(entry.Key, entry.State, h.state.Offset)
			if errors.Is(err, learner.ErrNewer) || errors.Is(err, parts.ErrFetch) {
				return err
			}
			if err != nil {
				corrupt = append(corrupt, store.Entry{Key: entry.Key})
				t.say("  Key %q was corrupt, and starts again.", entry.Key)
			}
		}
		if len(corrupt) == 0 {
			return nil
		}
		return h.put(ctx, corrupt)
	})
}

func (t *Tool) dropCorruptCommon(ctx context.Context, h *held) error {
	common, err := h.stored.Common(ctx)
	if err != nil {
		return err
	}
	if err = loadCommon(h.state, common); err == nil || errors.Is(err, learner.ErrNewer) {
		return err
	}
	t.say("  The state that the partition's keys have in common was corrupt, and starts again.")
	h.newCommon = []byte{}
	return nil
}
