package event

import (
	"bytes"
	"strconv"
)

// AppendGuessedID appends the text of what is probably the id of an event, at a small
// part of the cost of decoding it. It may be wrong, so it serves only to prefetch.
func (f Format) AppendGuessedID(b, value []byte) []byte {
	if f == Protobuf {
		for w := (wire{rest: value}); w.next(); {
			switch w.tag {
			case eventID:
				return append(b, w.bytes...)
			case eventIDNumber:
				return strconv.AppendInt(b, int64(w.number), 10)
			}
		}
		return b
	}
	_, rest, _ := bytes.Cut(value, []byte(`"id":`))
	rest = bytes.TrimLeft(rest, ` "`)
	end := 0
	for end < min(len(rest), MaxIDBytes) && rest[end] != '"' && rest[end] != ',' && rest[end] != '}' {
		end++
	}
	return append(b, rest[:end]...)
}
