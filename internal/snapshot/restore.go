package snapshot

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/ogd/ogd/internal/checkpoint"
	"github.com/ogd/ogd/store"
)

// Restore replaces what Redis holds for the partition with a snapshot, and gives its
// keys their homes again. Until it has finished, the partition has no checkpoint.
// The head is what Redis held at the claim.
func (p Partition) Restore(ctx context.Context, m *Manifest, claim *store.Claim, head store.Head) (*checkpoint.Checkpoint, error) {
	l, err := p.openToRead(ctx, p.Index)
	if err != nil {
		return nil, err
	}
	if head.Keys > 0 {
		// Those keys are not given up for a snapshot that turns out to be incomplete.
		if err := l.read(ctx, m, func([]store.Field) error { return nil }); err != nil {
			return nil, err
		}
	}
	if err := clearButForMark(ctx, claim, head.Mark); err != nil {
		return nil, err
	}
	// This scans all partitions after a flush, which is quick only while they are empty.
	if err := p.Stored.RepairHomes(ctx, p.Topics.Input.Partitions); err != nil {
		return nil, err
	}
	rest := map[string][]byte{}
	err = l.read(ctx, m, func(fields []store.Field) error {
		var page []store.Field
		for _, f := range fields {
			if f.Name == fieldPosition || f.Name == fieldModels || f.Name == fieldCommon {
				rest[f.Name] = bytes.Clone(f.Value)
			} else {
				page = append(page, f)
			}
		}
		if err := claim.SaveFields(ctx, nil, page); err != nil {
			return err
		}
		return p.Stored.RestoreHomes(ctx, page, p.Index)
	})
	if err != nil {
		return nil, err
	}
	c, err := checkpoint.Read(store.Head{Position: rest[fieldPosition], Models: rest[fieldModels]})
	if errors.Is(err, checkpoint.ErrNewer) {
		return nil, err
	}
	if c == nil {
		return nil, fmt.Errorf("%w: it has no sound checkpoint", ErrIncomplete)
	}
	c.Rebuilding, c.FromSnapshot, c.AwaitingRebuilds = true, true, true
	c.Snapshot, c.SnapshotFailure = m.Snapshot, ""
	change, err := c.Change(true)
	if err != nil {
		return nil, err
	}
	change.Common = rest[fieldCommon]
	return c, claim.Save(ctx, change)
}

// clearButForMark keeps the mark, which still says what an earlier owner may be publishing.
func clearButForMark(ctx context.Context, claim *store.Claim, mark int64) error {
	if err := claim.Clear(ctx); err != nil || mark < 0 {
		return err
	}
	return claim.Mark(ctx, mark)
}
