package engine

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/zeebo/xxh3"

	"github.com/ogd/ogd/learner"
)

// A stored state is, in order:
//
//	byte     stateVersion
//	uvarint  the length of the key's model, which only a portable state has
//	...      that model as JSON or, if there is none, the key's epoch as a uvarint
//	...      the sections that the key has, in the order of their tags: each a tag
//	         byte, a uvarint count, and so many 8-byte words
//	byte     tagLearner
//	...      the learner, in its own versioned form
//	8 bytes  the checksum of the key and all of the above
//
// Fixed-size numbers are little-endian. state_format1.go has how format 1 differs.
const (
	stateVersion  = 2
	checksumBytes = 8
)

// A new feature adds a section, and needs no new format. A tag that has been
// released keeps its meaning for good.
const (
	tagLearner   = iota
	tagIDs       // the hashes of the key's latest ids, oldest first
	tagPublished // the numbers of a lastPublished
)

var errBadState = errors.New("its parts do not add up")

// checksum covers the key, so that a state under the wrong name is refused.
func checksum(key string, body []byte) uint64 { return xxh3.HashString(key) ^ xxh3.Hash(body) }

func (h *history) appendState(b []byte, k *entry, portable bool) []byte {
	start := len(b)
	b = append(b, stateVersion)
	if portable {
		text := h.model(k.epoch).text
		b = append(binary.AppendUvarint(b, uint64(len(text))), text...)
	} else {
		b = binary.AppendUvarint(append(b, 0), uint64(k.epoch))
	}
	b = appendSection(b, tagIDs, k.ids.all(), func(hash uint64) uint64 { return hash })
	b = appendSection(b, tagPublished, k.published.all(), math.Float64bits)
	b, _ = k.learner.AppendBinary(append(b, tagLearner)) // which never fails
	return binary.LittleEndian.AppendUint64(b, checksum(k.key, b[start:]))
}

func appendSection[T any](b []byte, tag byte, words []T, bits func(T) uint64) []byte {
	if len(words) == 0 {
		return b
	}
	b = binary.AppendUvarint(append(b, tag), uint64(len(words)))
	for _, word := range words {
		b = binary.LittleEndian.AppendUint64(b, bits(word))
	}
	return b
}

// restore decodes a state into an entry that is not in the cache. If a later
// release wrote the state, the error is [learner.ErrNewer].
func (h *history) restore(key string, state []byte) (*entry, error) {
	end := len(state) - checksumBytes
	if end < 1 || binary.LittleEndian.Uint64(state[end:]) != checksum(key, state[:end]) {
		return nil, fmt.Errorf("the stored state of key %q is corrupt: its checksum is wrong", key)
	}
	k := &entry{key: key}
	var rest []byte
	var err error
	switch version, body := state[0], state[1:end]; version {
	case 1:
		rest, err = h.readFormat1(k, body)
	case stateVersion:
		if rest, err = h.readEpoch(k, body, parseModel); err == nil {
			rest, err = readSections(k, rest)
		}
	default:
		err = fmt.Errorf("%w: it has format %d, and this release reads up to %d", learner.ErrNewer, version, stateVersion)
	}
	var l *learner.Learner
	if err == nil {
		l, err = h.model(k.epoch).Restore(rest)
	}
	switch {
	case errors.Is(err, learner.ErrNewer):
		return nil, fmt.Errorf("upgrade ogd to read the stored state of key %q: %w", key, err)
	case err != nil:
		return nil, fmt.Errorf("the stored state of key %q is corrupt or unreadable: %w", key, err)
	}
	k.learner = *l
	return k, nil
}

func parseModel(text []byte) (c Config, err error) {
	err = json.Unmarshal(text, &c)
	return c, err
}

func (h *history) readEpoch(k *entry, b []byte, parse func([]byte) (Config, error)) (rest []byte, err error) {
	text, rest, err := cutCounted(b, 1)
	if err != nil {
		return nil, err
	}
	if len(text) > 0 {
		k.epoch, err = h.adopt(text, parse)
		return rest, err
	}
	epoch, n := binary.Uvarint(rest)
	if n <= 0 || epoch >= uint64(len(h.epochs)) {
		return nil, errors.New("it was saved under a model that the checkpoint does not list")
	}
	k.epoch = int32(epoch)
	return rest[n:], nil
}

// readSections returns what follows them, which is the learner.
func readSections(k *entry, b []byte) (rest []byte, err error) {
	for len(b) > 0 && err == nil {
		switch tag := b[0]; tag {
		case tagLearner:
			return b[1:], nil
		case tagIDs:
			b, err = readIDs(k, b[1:])
		case tagPublished:
			k.published = new(lastPublished)
			k.published.numbers, b, err = readWords(b[1:], math.Float64frombits)
		default:
			// To skip the section would lose it at the next save.
			return nil, fmt.Errorf("%w: it has a section numbered %d", learner.ErrNewer, tag)
		}
	}
	return nil, errBadState
}

func readIDs(k *entry, b []byte) (rest []byte, err error) {
	hashes, rest, err := readWords(b, func(hash uint64) uint64 { return hash })
	if len(hashes) > 0 {
		k.ids = &idWindow{hashes}
	}
	return rest, err
}

func readWords[T any](b []byte, fromBits func(uint64) T) (words []T, rest []byte, err error) {
	bits, rest, err := cutCounted(b, 8)
	words = make([]T, len(bits)/8)
	for i := range words {
		words[i] = fromBits(binary.LittleEndian.Uint64(bits[8*i:]))
	}
	return words, rest, err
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
