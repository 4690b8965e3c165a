package consumer

import (
	"context"
	"errors"
	"fmt"

	"github.com/ogd/ogd/internal/checkpoint"
	"github.com/ogd/ogd/internal/engine"
	"github.com/ogd/ogd/store"
)

// admit decides about keys that the partition does not hold. Clients hash keys
// differently, which would fork a key in silence; so the first partition to
// accept an event for a key becomes its home, and the others refuse it.
func (s *session) admit(ctx context.Context, records []engine.Record, keys []string) error {
	if err := s.awaitRebuilds(ctx); err != nil {
		return err
	}
	var unsettled map[string][]byte
	var homes map[string]int
	err := s.withRedis(ctx, func() (err error) {
		if unsettled, err = s.loadUnsettled(ctx, keys); err == nil {
			homes, err = s.findHomes(ctx, records, keys, unsettled)
		}
		return err
	})
	if err != nil {
		return err
	}
	var adopted []store.Entry
	for _, key := range keys {
		if home := homes[key]; home != s.input.Index && home != store.NoHome {
			s.engine.Refuse(key, home)
		} else if state := unsettled[key]; state != nil {
			if err := s.load(key, state); err != nil {
				return err
			}
			adopted = append(adopted, store.Entry{Key: key, State: state})
		}
	}
	return s.adopt(ctx, adopted)
}

// findHomes returns the keys' homes, after asking to be the home of those that
// wait for one or that the records would create. A bad event claims nothing.
func (s *session) findHomes(ctx context.Context, records []engine.Record, keys []string, unsettled map[string][]byte) (map[string]int, error) {
	wanted := s.engine.Newcomers(records)
	for key := range unsettled {
		wanted = append(wanted, key)
	}
	homes := make(map[string]int, len(keys))
	settled, err := s.stream.store.Settle(ctx, wanted, s.input.Index, s.state.Partitions)
	if err != nil {
		return nil, err
	}
	for i, home := range settled {
		homes[wanted[i]] = home
	}
	var others []string
	for _, key := range keys {
		if _, found := homes[key]; !found {
			others = append(others, key)
		}
	}
	known, err := s.stream.store.Homes(ctx, others)
	for i, home := range known {
		homes[others[i]] = home
	}
	return homes, err
}

var errLeaving = errors.New("the partition was given up while others were being rebuilt")

// awaitRebuilds holds back new keys after a rebuild, until each other partition
// has its own back or has stopped. A stray event could else take a key from a
// home whose rebuild has not come to it yet.
func (s *session) awaitRebuilds(ctx context.Context) error {
	var pause backoff
	for index, told := 0, false; s.live && s.state.Rebuilt; {
		head, err := s.stream.store.Partition(index).Head(ctx)
		if c, _ := checkpoint.Read(head); err == nil && (head.Stopped != "" || c != nil && !c.Rebuilding) {
			index++
			s.state.Rebuilt = index < s.state.Partitions
			continue
		}
		// If Redis is flushed again, this partition is among those waited for.
		if err := s.checkClaim(ctx); errors.Is(err, store.ErrClaimLost) {
			return err
		}
		if pause.lasting() && !told {
			told = true
			s.log.Warn("a new key waits until another partition has been rebuilt", "other", index)
			defer s.troubles.add(s.describe(fmt.Errorf("waiting until partition %d has been rebuilt", index)))()
		}
		if pause.wait(ctx) != nil || s.isLeaving() {
			return errLeaving
		}
	}
	return nil
}

// loadUnsettled returns the states of those keys that wait for a home.
func (s *session) loadUnsettled(ctx context.Context, keys []string) (map[string][]byte, error) {
	if !s.state.Unsettled {
		return nil, nil
	}
	states, err := s.stream.store.Unsettled().Load(ctx, keys)
	if err != nil {
		return nil, err
	}
	found := map[string][]byte{}
	for i, state := range states {
		if state != nil {
			found[keys[i]] = state
		}
	}
	if len(found) < len(keys) {
		_, err = s.countUnsettled(ctx)
	}
	return found, err
}

func (s *session) countUnsettled(ctx context.Context) (int64, error) {
	count, whole, err := s.stream.store.Unsettled().Count(ctx)
	if err == nil && !whole {
		if err = s.checkClaim(ctx); err == nil {
			err = stop("restore a backup with ogd state import, or let them start again with ogd state resume", "Redis has lost keys that were waiting for a home")
		}
	}
	return count, err
}

// adopt moves unsettled keys into the partition. They have had no event here,
// so they belong in the last checkpoint as it stands.
func (s *session) adopt(ctx context.Context, entries []store.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	if err := s.awaitAppend(); err != nil {
		return err
	}
	if err := s.withRedis(ctx, func() error {
		return s.claim.Save(ctx, store.Change{Position: s.position, States: store.States(entries)})
	}); err != nil {
		return err
	}
	return s.withRedis(ctx, func() error { return s.stream.store.Unsettled().Remove(ctx, store.Keys(entries)) })
}

// forgetUnsettled keeps a deleted key from coming back out of a copy that a
// crash in the middle of its adoption left behind.
func (s *session) forgetUnsettled(ctx context.Context) error {
	if !s.state.Unsettled {
		return nil
	}
	var deleted []string
	for key, state := range s.engine.Dirty() {
		if state == nil {
			deleted = append(deleted, key)
		}
	}
	return s.stream.store.Unsettled().Remove(ctx, deleted)
}
