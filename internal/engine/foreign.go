package engine

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/internal/serializer"
	"github.com/ogd/ogd/learner"
)

// A record in another program's form belongs in one of a stream's sources. If one
// comes to the input topic instead, its dead letter says so.

const useSources = "list its topic under the stream's sources"

// checkTextKey refuses a record's key that a binary serializer wrote.
func (e *Engine) checkTextKey(r *Record) error {
	// A delete may still name such a key, to be rid of one that an earlier release took.
	if r.Value == nil || e.config().BinaryKeys {
		return nil
	}
	if form := serializer.BinaryKey(r.Key); form != "" {
		return reject(event.CodeBadKey, "the key %.40q looks like %s: send keys as text, or %s, with a key_format or a mapped key", r.Key, form, useSources)
	}
	return nil
}

// explainForeign gives a better cause for a value that could not be decoded, if
// its form is a known one. The code stays.
func explainForeign(value []byte, err error) error {
	coded, ok := errors.AsType[*learner.Error](err)
	if !ok || coded.Code == event.CodeTooLarge {
		return err
	}
	if id, _, ok := serializer.CutRegistryHeader(value); ok {
		return reject(coded.Code, "the value starts with a Schema Registry header, for schema %d: %s", id, useSources)
	}
	if !bytes.Contains(value, []byte(`"payload"`)) && !bytes.Contains(value, []byte(`"after"`)) {
		return err
	}
	var envelope struct{ Schema, Payload, After, Op json.RawMessage }
	switch {
	case json.Unmarshal(value, &envelope) != nil:
	case envelope.Schema != nil && envelope.Payload != nil:
		return reject(coded.Code, `the value is a Kafka Connect envelope, with "schema" and "payload": %s`, useSources)
	case envelope.After != nil && envelope.Op != nil:
		return reject(coded.Code, `the value is a Debezium change event, with "op" and "after": %s`, useSources)
	}
	return err
}
