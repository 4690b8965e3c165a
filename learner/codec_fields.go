package learner

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/ogd/ogd/learner/internal/vec"
)

// The fields of a stored learner. A count is an unsigned varint, a number is a
// little-endian float64, and a text is a count of bytes and then those bytes.

func appendCounts(b []byte, counts ...int64) []byte {
	for _, c := range counts {
		b = binary.AppendUvarint(b, uint64(c))
	}
	return b
}

func appendText(b []byte, text string) []byte {
	return append(appendCounts(b, int64(len(text))), text...)
}

func appendNames(b []byte, names []string) []byte {
	b = appendCounts(b, int64(len(names)))
	for _, name := range names {
		b = appendText(b, name)
	}
	return b
}

func appendNumbers(b []byte, numbers ...float64) []byte {
	at := len(b)
	b = slices.Grow(b, 8*len(numbers))[:at+8*len(numbers)]
	for i, v := range numbers {
		binary.LittleEndian.PutUint64(b[at+8*i:], math.Float64bits(v))
	}
	return b
}

// decoder reads fields until one fails, and zeros from then on. It believes no
// count that the remaining bytes could not hold.
type decoder struct {
	rest   []byte
	pages  [][]byte
	failed bool
}

func (d *decoder) fail() { d.rest, d.failed = nil, true }

func (d *decoder) holds(numbers int) bool { return numbers <= len(d.rest)/8 }

func (d *decoder) count(most int64) int64 {
	v, size := binary.Uvarint(d.rest)
	if size <= 0 || v > uint64(max(most, 0)) {
		d.fail()
		return 0
	}
	d.rest = d.rest[size:]
	return int64(v)
}

// bytes reads a text, and does not copy it.
func (d *decoder) bytes() []byte {
	size := int(d.count(int64(len(d.rest))))
	if size > len(d.rest) {
		d.fail()
		return nil
	}
	text := d.rest[:size]
	d.rest = d.rest[size:]
	return text
}

func (d *decoder) names() []string {
	// Each name has at least a number to go with it.
	names := make([]string, d.count(int64(len(d.rest)/8)))
	if len(names) == 0 {
		return nil
	}
	for i := range names {
		names[i] = string(d.bytes())
	}
	return names
}

func (d *decoder) numbers(dst []float64) {
	if !d.holds(len(dst)) {
		d.fail()
		return
	}
	for i := range dst {
		dst[i] = math.Float64frombits(binary.LittleEndian.Uint64(d.rest[8*i:]))
	}
	if d.rest = d.rest[8*len(dst):]; !vec.Finite(dst) {
		d.fail()
	}
}

func (d *decoder) shape() shape { return shape{int(d.count(MaxDimension)), d.names()} }
