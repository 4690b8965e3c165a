package engine

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/zeebo/xxh3"

	"github.com/ogd/ogd/internal/join"
	"github.com/ogd/ogd/internal/parts"
	"github.com/ogd/ogd/learner"
)

// A stored state is, in order:
//
//	byte     stateVersion
//	uvarint  the length of the key's model, which only a portable state has
//	...      that model as JSON or, if there is none, the key's epoch as a uvarint
//	...      the sections that the key has, in the order of their tags: each a tag
//	         byte and then, for most, a uvarint count and so many 8-byte words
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
	tagParts     // a parts.Set, in its own form
	tagJoin      // a join.Key, in its own form
)

var errBadState = errors.New("its sections do not add up")

// checksum covers the key, so that a state under the wrong name is refused.
func checksum(key string, body []byte) uint64 { return xxh3.HashString(key) ^ xxh3.Hash(body) }

// stateForm says what a stored state leaves to its partition.
type stateForm int

const (
	inPlace  stateForm = iota // its model, and its parts unless they are small
	whole                     // its model; all its parts must be in memory
	portable                  // nothing; the same holds
)

func (h *history) appendState(b []byte, k *entry, form stateForm) []byte {
	start := len(b)
	b = append(b, stateVersion)
	if form == portable || k.epoch < 0 {
		text := h.model(k.epoch).text
		b = append(binary.AppendUvarint(b, uint64(len(text))), text...)
	} else {
		b = binary.AppendUvarint(append(b, 0), uint64(k.epoch))
	}
	b = appendSection(b, tagIDs, k.ids.all(), func(hash uint64) uint64 { return hash })
	b = appendSection(b, tagPublished, k.published.all(), math.Float64bits)
	switch {
	case k.parts.Empty():
	case form == inPlace:
		b = k.parts.Append(append(b, tagParts))
	default:
		b = k.parts.AppendInside(append(b, tagParts))
	}
	if k.join != nil {
		b = k.join.Append(append(b, tagJoin))
	}
	if b = append(b, tagLearner); k.parts.Len(parts.Vocabulary) > 0 {
		b = k.learner.AppendWithoutPages(b)
	} else {
		b, _ = k.learner.AppendBinary(b) // which never fails
	}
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

// openState is a stored state that has been decoded as far as its learner, which
// may need parts.
type openState struct {
	entry   *entry
	learner []byte
}

// restore decodes a state into an entry that is not in the cache. If a later
// release wrote the state, the error is [learner.ErrNewer].
func (h *history) restore(key string, state []byte, pool *parts.Pool) (*entry, error) {
	o, err := h.open(key, state, pool)
	if err == nil {
		err = h.restoreAll([]openState{o}, pool)
	}
	return o.entry, err
}

// CheckState fails if a key's stored state does not match its checksum.
func CheckState(key string, state []byte) error {
	end := len(state) - checksumBytes
	if end < 1 || binary.LittleEndian.Uint64(state[end:]) != checksum(key, state[:end]) {
		return fmt.Errorf("the stored state of key %q is corrupt: its checksum is wrong", key)
	}
	return nil
}

func (h *history) open(key string, state []byte, pool *parts.Pool) (openState, error) {
	if err := CheckState(key, state); err != nil {
		return openState{}, err
	}
	k := &entry{key: key}
	var rest []byte
	var err error
	switch version, body := state[0], state[1:len(state)-checksumBytes]; version {
	case 1:
		rest, err = h.readFormat1(k, body)
	case stateVersion:
		if rest, err = h.readEpoch(k, body, parseModel); err == nil {
			rest, err = readSections(k, rest, pool)
		}
	default:
		err = fmt.Errorf("%w: it has format %d, and this release reads up to %d", learner.ErrNewer, version, stateVersion)
	}
	return openState{k, rest}, unreadable(key, err)
}

// restoreAll gives open states their learners. It fetches twice at most: the
// directories of all their parts, and then the pages of the sparse ones.
func (h *history) restoreAll(states []openState, pool *parts.Pool) error {
	for _, o := range states {
		o.entry.parts.WantDirectories()
	}
	if err := pool.LoadWanted(); err != nil {
		return err
	}
	for _, o := range states {
		if o.entry.parts.Len(parts.Vocabulary) > 0 {
			o.entry.parts.Series(parts.Vocabulary).WantAll()
		}
	}
	if err := pool.LoadWanted(); err != nil {
		return err
	}
	for _, o := range states {
		k := o.entry
		l, err := h.model(k.epoch).RestoreWithPages(o.learner, k.storedPages())
		if err != nil {
			return unreadable(k.key, err)
		}
		k.learner = *l
		k.parts.Unload(parts.Vocabulary)
	}
	return nil
}

func unreadable(key string, err error) error {
	switch {
	case errors.Is(err, learner.ErrNewer):
		return fmt.Errorf("upgrade ogd to read the stored state of key %q: %w", key, err)
	case err != nil:
		return fmt.Errorf("the stored state of key %q is corrupt or unreadable: %w", key, err)
	}
	return nil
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
func readSections(k *entry, b []byte, pool *parts.Pool) (rest []byte, err error) {
	for len(b) > 0 && err == nil {
		switch tag := b[0]; tag {
		case tagLearner:
			return b[1:], nil
		case tagIDs:
			b, err = readIDs(k, b[1:])
		case tagPublished:
			k.published = new(lastPublished)
			k.published.numbers, b, err = readWords(b[1:], math.Float64frombits)
		case tagParts:
			if k.parts, b, err = pool.Read(k.key, b[1:]); errors.Is(err, parts.ErrUnknownKind) {
				return nil, fmt.Errorf("%w: %w", learner.ErrNewer, err)
			}
		case tagJoin:
			k.join, b, err = join.Read(b[1:], k.parts)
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
