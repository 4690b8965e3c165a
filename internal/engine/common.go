package engine

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/ogd/ogd/learner"
)

// common is the state that belongs to the partition as a whole, and to no one
// key. Like the keys it is a function of the input, and it is saved with them.
//
// It is stored as the sections that it has, each a tag byte, a uvarint length
// and so many bytes, and then a checksum of 8 bytes.
type common struct {
	// changed must be set by whatever changes a section.
	changed bool

	forwarded forwardedPositions
	progress  progress
	shared    shared

	stored []byte // memory for ChangedCommon
}

// commonSections has a row for each section. A tag that has been released keeps
// its meaning for good. A section that appends nothing is not stored, nor read.
var commonSections = []struct {
	tag    byte
	append func(e *Engine, b []byte) []byte
	read   func(e *Engine, section []byte) error
}{
	{1, (*Engine).appendForwarded, (*Engine).readForwarded},
	{2, (*Engine).appendProgress, (*Engine).readProgress},
	{3, (*Engine).appendShared, (*Engine).readShared},
}

// ChangedCommon returns the partition's common state if it has changed since
// [Engine.Saved], and otherwise nil. It is valid until the next call.
func (e *Engine) ChangedCommon() []byte {
	if !e.common.changed {
		return nil
	}
	b := e.common.stored[:0]
	for _, section := range commonSections {
		if e.value = section.append(e, e.value[:0]); len(e.value) > 0 {
			b = append(binary.AppendUvarint(append(b, section.tag), uint64(len(e.value))), e.value...)
		}
	}
	e.common.stored = binary.LittleEndian.AppendUint64(b, checksum("", b))
	return e.common.stored
}

// LoadCommon gives a new engine what [Engine.ChangedCommon] last returned, which
// may be empty. If a later release wrote that, the error is [learner.ErrNewer].
func (e *Engine) LoadCommon(state []byte) error {
	if len(state) == 0 {
		return nil
	}
	err := errors.New("its checksum is wrong")
	if end := len(state) - checksumBytes; end >= 0 && binary.LittleEndian.Uint64(state[end:]) == checksum("", state[:end]) {
		err = e.readCommon(state[:end])
	}
	switch {
	case errors.Is(err, learner.ErrNewer):
		return fmt.Errorf("upgrade ogd to read the partition's common state: %w", err)
	case err != nil:
		return fmt.Errorf("the partition's common state is corrupt: %w", err)
	}
	return nil
}

func (e *Engine) readCommon(b []byte) error {
	for len(b) > 0 {
		section, rest, err := cutCounted(b[1:], 1)
		if err == nil {
			err = e.readCommonSection(b[0], section)
		}
		if err != nil {
			return err
		}
		b = rest
	}
	return nil
}

func (e *Engine) readCommonSection(tag byte, section []byte) error {
	for _, known := range commonSections {
		if known.tag == tag {
			return known.read(e, section)
		}
	}
	// To skip the section would lose it at the next save.
	return fmt.Errorf("%w: it has a section numbered %d", learner.ErrNewer, tag)
}
