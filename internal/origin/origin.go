// Package origin defines the header that a forwarder puts on each record that it
// appends to a stream's input. The header says where the record came from, so
// that the input partition can drop one that was forwarded twice.
package origin

import (
	"cmp"
	"encoding/binary"
	"errors"

	"github.com/twmb/franz-go/pkg/kbin"
)

// Header is the header's name. Its value is binary: the [Kind] in a byte, and
// then the fields of an [Origin] in order. Input topics keep such headers, so a
// kind that has been released keeps its layout for good.
const Header = "ogd-forwarded"

// Kind says what a forwarded record holds.
type Kind uint8

// The kinds of forwarded record.
const (
	// Event has a mapped event as its value, in JSON whatever the stream's format.
	Event Kind = iota + 1
	// Unmapped is a copy of a source record that could not be mapped.
	Unmapped
	// Progress has no key or value. It says that its forwarder has appended all of
	// its records with an event time below TimeMs.
	Progress
)

// Position orders the records that are forwarded from one source partition.
type Position struct {
	Offset int64
	// Entry counts among the entries of a stream's sources that name the topic,
	// since each of them may make an event of the same record.
	Entry int32
}

// Compare returns -1, 0 or 1 if p is before, at or after q.
func (p Position) Compare(q Position) int {
	return cmp.Or(cmp.Compare(p.Offset, q.Offset), cmp.Compare(p.Entry, q.Entry))
}

// Origin is the header's value.
type Origin struct {
	Kind Kind
	// TimeMs is the source record's timestamp, or the time of a Progress. It is not
	// made the forwarded record's own timestamp, because retention would then
	// remove a backlog from the input as soon as it was written.
	TimeMs int64
	// Partition is the source partition or, for a Progress, the forwarder's number.
	Partition int32

	// Forwarders is how many forwarders the stream has. Only a Progress has it, and
	// has none of the later fields.
	Forwarders int32

	// Log identifies the source partition. A recreated topic gets new ones, as its
	// offsets start again.
	Log uint64
	Position
	Topic string
	// Cause says why an Unmapped record could not be mapped.
	Cause string
}

// maxForwarders is far above any topic's partition count. It bounds the memory
// that a damaged header can claim.
const maxForwarders = 1 << 20

// ErrMalformed is the error for a header that no forwarder of this release wrote.
var ErrMalformed = errors.New("the header " + Header + " is damaged, or from a later release: only ogd may set it")

// Append appends the header's value to b.
func (o *Origin) Append(b []byte) []byte {
	b = kbin.AppendVarint(kbin.AppendVarlong(append(b, byte(o.Kind)), o.TimeMs), o.Partition)
	if o.Kind == Progress {
		return kbin.AppendVarint(b, o.Forwarders)
	}
	b = binary.BigEndian.AppendUint64(b, o.Log)
	b = kbin.AppendVarint(kbin.AppendVarlong(b, o.Offset), o.Entry)
	return kbin.AppendVarintString(kbin.AppendVarintString(b, o.Topic), o.Cause)
}

// Parse replaces o with a header's value. Its strings point into that value.
func (o *Origin) Parse(value []byte) error {
	in := kbin.Reader{Src: value}
	*o = Origin{Kind: Kind(in.Int8()), TimeMs: in.Varlong(), Partition: in.Varint()}
	valid := o.Partition >= 0
	switch o.Kind {
	case Progress:
		o.Forwarders = in.Varint()
		valid = valid && o.Partition < o.Forwarders && o.Forwarders <= maxForwarders
	case Event, Unmapped:
		o.Log, o.Offset, o.Entry = uint64(in.Int64()), in.Varlong(), in.Varint()
		o.Topic, o.Cause = in.UnsafeVarintString(), in.UnsafeVarintString()
	default:
		valid = false
	}
	if !valid || !in.Ok() {
		return ErrMalformed
	}
	return nil
}
