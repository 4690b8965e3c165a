package feed

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/ogd/ogd/cmd/ogd/internal/eventfile"
	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/learner"
)

// record is a row as it goes to the topic. It is valid until the next is encoded.
type record struct {
	key   string // empty: none
	value []byte
	// flaw is why the service will reject it, if that can be told without the model.
	flaw error
}

// encoder turns rows into records of one format.
type encoder struct {
	format      event.Format
	categorical []string // the model's
	event       event.Event
	value       []byte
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
		// No default key is set: it would override the key in the value if the event were corrected and sent again.
		return record{cmp.Or(string(row.Key), e.event.PeekKey(format, row.Value)), row.Value, flaw}, nil
	default:
		return record{key: cmp.Or(e.event.Key, event.DefaultKey), value: row.Value}, nil
	}
}

func (e *encoder) convert(key string, source *event.Event) (_ record, err error) {
	bare := *source
	bare.Key = "" // The record carries it.
	if e.format == event.Protobuf {
		e.keepDigits(&bare.Feedback)
	}
	e.value, err = e.format.AppendEvent(e.value[:0], &bare)
	return record{key: cmp.Or(key, event.DefaultKey), value: e.value}, err
}

// keepDigits makes text of the long numbers that are categories, since protobuf
// would carry them as doubles, which cannot tell such ids apart.
func (e *encoder) keepDigits(f *learner.Feedback) {
	for _, numeral := range f.Numerals {
		if slices.Contains(e.categorical, numeral.Name) {
			i := slices.Index(f.Features.Names, numeral.Name)
			f.Features.Names, f.Features.Values = slices.Delete(f.Features.Names, i, i+1), slices.Delete(f.Features.Values, i, i+1)
			f.Categories = append(f.Categories, numeral)
		}
	}
}
