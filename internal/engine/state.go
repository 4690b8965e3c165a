package engine

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/ogd/ogd/learner"
)

// A stored state is, in order:
//
//	byte     stateVersion
//	uvarint  the length of the model's spec, which only a portable state has
//	...      the spec as JSON or, if there is none, the key's epoch as a uvarint
//	uvarint  the number of ids
//	8 bytes  each id's hash, oldest first
//	...      the learner, in its own versioned form
//	8 bytes  the checksum of the key and all of the above
//
// Fixed-size numbers are little-endian.
const (
	stateVersion  = 1
	checksumBytes = 8
)

var errBadState = errors.New("its parts do not add up")

// checksum covers the key, so that a state under the wrong name is refused.
func checksum(key string, body []byte) uint64 { return xxh3.HashString(key) ^ xxh3.Hash(body) }

func (e *Engine) appendState(b []byte, k *entry, portable bool) []byte {
	start := len(b)
	b = append(b, stateVersion)
	if portable {
		spec := e.history.model(k.epoch).spec
		b = append(binary.AppendUvarint(b, uint64(len(spec))), spec...)
	} else {
		b = binary.AppendUvarint(append(b, 0), uint64(k.epoch))
	}
	b = binary.AppendUvarint(b, uint64(len(k.ids.all())))
	for _, hash := range k.ids.all() {
		b = binary.LittleEndian.AppendUint64(b, hash)
	}
	b, _ = k.learner.AppendBinary(b) // which never fails
	return binary.LittleEndian.AppendUint64(b, checksum(k.key, b[start:]))
}

// restore decodes a state into an entry that is not in the cache.
func (e *Engine) restore(key string, state []byte) (*entry, error) {
	end := len(state) - checksumBytes
	if end < 1 || binary.LittleEndian.Uint64(state[end:]) != checksum(key, state[:end]) {
		return nil, fmt.Errorf("the stored state of key %q is corrupt: its checksum is wrong", key)
	}
	if state[0] != stateVersion {
		return nil, fmt.Errorf("the stored state of key %q has version %d, and this build reads %d: upgrade ogd", key, state[0], stateVersion)
	}
	k := &entry{key: key}
	rest, err := e.readEpoch(k, state[1:end])
	if err == nil {
		rest, err = readIDs(k, rest)
	}
	var l *learner.Learner
	if err == nil {
		l, err = e.history.model(k.epoch).Restore(rest)
	}
	if err != nil {
		return nil, fmt.Errorf("the stored state of key %q is corrupt or unreadable: %w", key, err)
	}
	k.learner = *l
	return k, nil
}

func (e *Engine) readEpoch(k *entry, b []byte) (rest []byte, err error) {
	spec, rest, err := cutCounted(b, 1)
	if err != nil {
		return nil, err
	}
	if len(spec) > 0 {
		k.epoch, err = e.history.adopt(spec)
		return rest, err
	}
	epoch, n := binary.Uvarint(rest)
	if n <= 0 || epoch >= uint64(len(e.history.epochs)) {
		return nil, errors.New("it was saved under a model that the checkpoint does not list")
	}
	k.epoch = int32(epoch)
	return rest[n:], nil
}

func readIDs(k *entry, b []byte) (rest []byte, err error) {
	hashes, rest, err := cutCounted(b, 8)
	if len(hashes) > 0 {
		k.ids = &window{make([]uint64, len(hashes)/8)}
		for i := range k.ids.hashes {
			k.ids.hashes[i] = binary.LittleEndian.Uint64(hashes[8*i:])
		}
	}
	return rest, err
}

// cutCounted splits off a count and that many items.
func cutCounted(b []byte, itemBytes int) (items, rest []byte, err error) {
	count, n := binary.Uvarint(b)
	if n <= 0 || count > uint64((len(b)-n)/itemBytes) {
		return nil, nil, errBadState
	}
	end := n + int(count)*itemBytes
	return b[n:end], b[end:], nil
}

// Load puts a stored key in memory. If it is there already, the one in memory
// is the newer, and stays.
func (e *Engine) Load(key string, state []byte) error {
	if !usable(key) {
		return fmt.Errorf("%.40q cannot be a key", key)
	}
	if e.cache.get(key) != nil {
		return nil
	}
	k, err := e.restore(key, state)
	if err == nil {
		e.cache.add(k)
	}
	return err
}

// Dirty yields each key that has changed since [Engine.Saved], with its state,
// or nil if it was deleted. The states are all valid until Dirty is next used.
func (e *Engine) Dirty() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		e.states = slices.Grow(e.states[:0], e.cache.dirtyBytes)
		const ahead = 128
		for i, k := range e.cache.dirty {
			if rest := e.cache.dirty[i:]; i%ahead == 0 {
				e.cache.warm(rest[:min(len(rest), ahead)])
			}
			var state []byte
			if k.live() {
				start := len(e.states)
				e.states = e.appendState(e.states, k, false)
				state = slices.Clip(e.states[start:])
			}
			if !yield(k.key, state) {
				return
			}
		}
	}
}

// restoreAt decodes a state, and brings it to the epoch in force at offset.
func (e *Engine) restoreAt(key string, state []byte, offset int64) (*entry, error) {
	k, err := e.restore(key, state)
	if err != nil {
		return nil, err
	}
	if err := e.history.advance(k, e.history.at(offset), &e.scratch); err != nil {
		return nil, fmt.Errorf("key %q: %w", key, err)
	}
	return k, nil
}

// Portable returns a stored state as it stands at offset, in a form that
// carries its model with it. Any engine takes that in place of a stored state,
// and moves the key to its own model at the key's next event.
func (e *Engine) Portable(key string, state []byte, offset int64) ([]byte, error) {
	k, err := e.restoreAt(key, state, offset)
	if err != nil {
		return nil, err
	}
	return e.appendState(nil, k, true), nil
}

// Seed returns a state that goes on from the round and point of a published
// output, under the model in force at offset. All else that the key had
// learned, such as its step size, starts again.
func (e *Engine) Seed(key string, output []byte, offset int64) ([]byte, error) {
	k := &entry{key: key, epoch: e.history.at(offset)}
	config := &e.history.epochs[k.epoch]
	k.learner = *config.model.NewKey(key)
	out, err := config.Format.DecodeOutput(output)
	if err == nil {
		err = k.learner.Seed(out.Round, out.Point, out.Intercept, &e.scratch)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot go on from the last output of key %q: %w", key, err)
	}
	return e.appendState(nil, k, true), nil
}
