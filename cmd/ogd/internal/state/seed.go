package state

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/ogd/ogd/internal/engine"
	"github.com/ogd/ogd/internal/kafkaio"
	"github.com/ogd/ogd/internal/parts"
	"github.com/ogd/ogd/internal/stream"
	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/store"
)

// seeder gives keys a state that goes on from a published point.
type seeder struct {
	*held
	stream store.Stream
	reader *engine.Reader
	// offset picks the model that the states are made for.
	offset int64
	// failure is the last reason why a point could not be read.
	failure error
}

// seedKeys seeds the corrupt keys and, unless a replay will bring them up to
// date, those with points past the checkpoint.
func (t *Tool) seedKeys(ctx context.Context, h *held, points answered, replayable bool) error {
	reader, err := newReader(ctx, h.stored, h.state)
	if err != nil {
		return h.describe(err)
	}
	s := &seeder{held: h, stream: t.Stored, reader: reader, offset: math.MaxInt64}
	from, to := points.from, points.end
	if replayable {
		s.offset, to = h.state.Offset, points.from
	}
	corrupt, err := s.findCorrupt(ctx)
	if err != nil {
		return err
	}
	if len(corrupt) > 0 {
		from = 0
		t.say("  Corrupt keys: %d, such as %q.", len(corrupt), slices.Min(slices.Collect(maps.Keys(corrupt))))
	}
	found := false
	err = stream.Scan(ctx, t.Kafka, kafkaio.Partition{Topic: t.Stream.Output, Index: h.index}, from, to, patience, func(records []kafkaio.Record) error {
		latest := map[string][]byte{}
		for _, r := range records {
			_, broken := corrupt[string(r.Key)]
			if _, ours := stream.NumberHeader(r.Headers(), stream.HeaderOffset); ours && (broken || r.Offset >= points.from) {
				latest[string(r.Key)], found = r.Value, true
				if broken {
					corrupt[string(r.Key)] = false
				}
			}
		}
		return s.seed(ctx, latest)
	})
	if err != nil {
		return err
	}
	if found {
		t.say("  Keys whose state was lost go on from their last published point and round. Their step size, regret and recent ids start again.")
	}
	if s.failure != nil {
		t.say("  Some keys could not be seeded, and start from the beginning: %v.", s.failure)
	}
	if !found && h.state.Rebuilding {
		t.say("  No points are left in topic %s, so every key starts from the beginning.", t.Stream.Output)
	}
	var unseeded []store.Entry
	for key, left := range corrupt {
		if left {
			unseeded = append(unseeded, store.Entry{Key: key})
		}
	}
	if len(unseeded) > 0 {
		t.say("  Corrupt keys with no published point, which start from the beginning: %d.", len(unseeded))
	}
	return s.put(ctx, unseeded)
}

// findCorrupt returns the keys that cannot be read, each marked as not yet seeded.
func (s *seeder) findCorrupt(ctx context.Context) (map[string]bool, error) {
	corrupt := map[string]bool{}
	return corrupt, store.EachPage(ctx, s.stored.Scan, func(entries []store.Entry) error {
		for _, entry := range entries {
			_, err := s.reader.Portable(entry.Key, entry.State, s.offset)
			if errors.Is(err, learner.ErrNewer) || errors.Is(err, parts.ErrFetch) {
				return err
			}
			if err != nil {
				corrupt[entry.Key] = true
			}
		}
		return nil
	})
}

// seed stores a state for each output. A tombstone deletes its key.
func (s *seeder) seed(ctx context.Context, outputs map[string][]byte) error {
	keys := slices.Collect(maps.Keys(outputs))
	homes, err := s.stream.AssignHomes(ctx, keys, s.index, s.state.Partitions)
	if err != nil {
		return err
	}
	var entries []store.Entry
	for i, key := range keys {
		if homes[i] != s.index {
			continue
		}
		entry := store.Entry{Key: key}
		if output := outputs[key]; output != nil {
			if entry.State, err = s.reader.Seed(key, output, s.offset); err != nil {
				entry.State, s.failure = nil, err
			}
		}
		entries = append(entries, entry)
	}
	return s.put(ctx, entries)
}
