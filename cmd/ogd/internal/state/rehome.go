package state

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ogd/ogd/consumer"
	"github.com/ogd/ogd/internal/checkpoint"
	"github.com/ogd/ogd/internal/engine"
	"github.com/ogd/ogd/store"
)

// Rehome frees every key from its partition, so that each settles where it
// next appears, and gives the output topics the input's partition count.
func (t *Tool) Rehome(ctx context.Context) error {
	if err := t.findTopics(ctx); err != nil {
		return err
	}
	all, err := t.holdAll(ctx)
	if err != nil {
		return err
	}
	if err := t.unsettleAll(ctx, all, "rehome"); err != nil {
		return err
	}
	keys, _, err := t.Stored.Unsettled().Count(ctx)
	if err != nil {
		return err
	}
	if err := finishAll(ctx, all); err != nil {
		return err
	}
	t.say("Rehomed stream %s. Partitions: %d. Keys: %d. Each will settle where it next appears.", t.Stream.Name, len(all), keys)
	return nil
}

func (t *Tool) unsettleAll(ctx context.Context, all []*held, command string) error {
	for _, h := range all {
		if err := t.requireCheckpointed(ctx, h, command); err != nil {
			return h.describe(err)
		}
		if err := h.requireSound(ctx); err != nil {
			return h.describe(err)
		}
	}
	if err := t.Stored.Unsettled().Open(ctx); err != nil {
		return err
	}
	for _, h := range all {
		h.state.First, h.state.Partitions, h.state.Unsettled = checkpoint.Edited, len(all), true
		if err := h.begin(ctx, command); err != nil {
			return err
		}
	}
	for _, h := range all {
		if err := t.unsettle(ctx, h); err != nil {
			return err
		}
	}
	if err := t.unsettleSurplus(ctx, len(all)); err != nil {
		return err
	}
	for _, topic := range t.topics.Written() {
		if err := ask(ctx, func() error { return t.Kafka.Grow(ctx, topic.Name, len(all)) }); err != nil {
			return err
		}
	}
	return t.Stored.ForgetHomes(ctx)
}

// requireCheckpointed makes sure that no output lies past the checkpoint: its
// replay would need the keys where they were. It gives a partition that has
// never run its first checkpoint.
func (t *Tool) requireCheckpointed(ctx context.Context, h *held, command string) error {
	if h.state == nil {
		start, _, err := t.bounds(ctx, t.topics.Input, h.index)
		if err != nil {
			return err
		}
		h.state = t.newCheckpoint(start)
	}
	if other := h.state.Unfinished; other != "" && other != command {
		return fmt.Errorf("ogd state %s has not finished: run it again first", other)
	}
	for i, topic := range t.topics.Written() {
		_, end, err := t.bounds(ctx, topic, h.index)
		if err != nil {
			return err
		}
		if saved := h.state.Outputs[i]; saved.Topic != consumer.Identity(topic) || saved.End != end || saved.SilentBelow > h.state.Offset {
			return fmt.Errorf("the checkpoint does not cover all that is in topic %s: run ogd serve until it has recovered the partition, and stop it with SIGTERM", topic.Name)
		}
	}
	return nil
}

// requireSound stops a partition that has a corrupt key, before any key has moved.
func (h *held) requireSound(ctx context.Context) error {
	e, err := engine.NewReader(h.state.Epochs())
	if err != nil {
		return err
	}
	return store.EachPage(ctx, h.stored.Scan, func(entries []store.Entry) error {
		if err := makePortable(e, entries, h.state.Offset); err != nil {
			err = fmt.Errorf("%w; mend it with ogd state resume", err)
			return errors.Join(err, h.claim.Stop(ctx, err.Error()))
		}
		return nil
	})
}

// unsettleSurplus empties and drops the partitions from index on, which an input
// that was recreated with fewer no longer has. The last goes first, so that a
// second run finds what the first left.
func (t *Tool) unsettleSurplus(ctx context.Context, index int) error {
	if head, err := t.Stored.Partition(index).Head(ctx); err != nil || head.Token == "" {
		return err
	}
	if err := t.unsettleSurplus(ctx, index+1); err != nil {
		return err
	}
	h, err := t.hold(ctx, index)
	if err == nil && h.state != nil {
		err = t.unsettle(ctx, h)
	}
	if err != nil {
		return err
	}
	return h.stored.Drop(ctx)
}

// unsettle moves a partition's keys out. Each is copied before it is deleted.
func (t *Tool) unsettle(ctx context.Context, h *held) error {
	e, err := engine.NewReader(h.state.Epochs())
	if err != nil {
		return h.describe(err)
	}
	return store.EachPage(ctx, h.stored.Scan, func(entries []store.Entry) error {
		if err := makePortable(e, entries, h.state.Offset); err != nil {
			return h.describe(err)
		}
		if err := t.Stored.Unsettled().Add(ctx, entries); err != nil {
			return err
		}
		for i := range entries {
			entries[i].State = nil
		}
		return h.put(ctx, entries)
	})
}

func makePortable(e *engine.Reader, entries []store.Entry, offset int64) (err error) {
	for i, entry := range entries {
		if entries[i].State, err = e.Portable(entry.Key, entry.State, offset); err != nil {
			return err
		}
	}
	return nil
}

// finishAll ends with the first partition, whose count a new partition trusts.
func finishAll(ctx context.Context, all []*held) error {
	for _, h := range slices.Backward(all) {
		if err := h.finish(ctx); err != nil {
			return err
		}
	}
	return nil
}
