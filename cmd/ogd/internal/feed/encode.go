package feed

import (
	"bytes"
	"cmp"

	"github.com/ogd/ogd/cmd/ogd/internal/eventfile"
	"github.com/ogd/ogd/event"
)

// record is a row as it goes to the topic. It is valid until the next is encoded.
type record struct {
	key   string // empty: none
	value []byte
	// flaw is why the service will reject it, if that is plain without the model.
	flaw error
}

// encoder turns rows into records of one format.
type encoder struct {
	format event.Format
	event  event.Event
	value  []byte
}

// encode fails for a row that has no form in the stream's format. A flawed row
// that has one is passed on as it is, to become a dead letter like that of any
// other producer.
func (e *encoder) encode(row *eventfile.Row) (record, error) {
	if row.Err != nil {
		return record{}, row.Err
	}
	if row.Event != nil {
		return e.convert(cmp.Or(string(row.Key), row.Event.Key), row.Event)
	}
	format := event.JSON
	if row.Raw && !bytes.HasPrefix(row.Value, []byte("{")) {
		format = e.format
	}
	flaw := e.event.Decode(format, row.Key, row.Value)
	switch {
	case format != e.format && row.Value != nil:
		if flaw != nil {
			return record{}, flaw
		}
		return e.convert(e.event.Key, &e.event)
	case flaw != nil:
		// No default here: it would outrank the value's own key once that is mended.
		return record{cmp.Or(string(row.Key), e.event.PeekKey(format, row.Value)), row.Value, flaw}, nil
	default:
		return record{key: cmp.Or(e.event.Key, event.DefaultKey), value: row.Value}, nil
	}
}

func (e *encoder) convert(key string, source *event.Event) (_ record, err error) {
	bare := *source
	bare.Key = "" // The record carries it.
	e.value, err = e.format.AppendEvent(e.value[:0], &bare)
	return record{key: cmp.Or(key, event.DefaultKey), value: e.value}, err
}
