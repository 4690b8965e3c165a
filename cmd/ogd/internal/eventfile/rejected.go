package eventfile

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"
)

// Rejected is a dead letter as one line of JSON. [Read] takes such a line
// back as the record that it holds, so that it can be mended and sent again.
type Rejected struct {
	Reason    string `json:"ogd_reason"`
	Error     string `json:"error"`
	Partition int    `json:"partition"`
	Offset    int64  `json:"offset"`
	// Source is TOPIC/PARTITION/OFFSET of a record that came from a source.
	Source string `json:"source,omitempty"`

	// A key or value takes the most readable form that loses nothing. With
	// no form of the value, the record is a tombstone.
	Key         string          `json:"key,omitempty"`
	KeyBase64   []byte          `json:"key_base64,omitempty"`
	Value       json.RawMessage `json:"value,omitempty"`
	ValueText   *string         `json:"value_text,omitempty"`
	ValueBase64 []byte          `json:"value_base64,omitempty"`
}

// NewRejected describes a dead letter.
func NewRejected(key, value []byte, reason, cause string, partition int, offset int64) Rejected {
	r := Rejected{Reason: reason, Error: cause, Partition: partition, Offset: offset}
	if utf8.Valid(key) {
		r.Key = string(key)
	} else {
		r.KeyBase64 = key
	}
	switch {
	case value == nil:
	case !utf8.Valid(value):
		r.ValueBase64 = value
	case json.Valid(value):
		r.Value = value
	default:
		r.ValueText = new(string(value))
	}
	return r
}

// unwrap fills row from a line that is a [Rejected], and reports whether it is one.
func unwrap(text []byte, row *Row) bool {
	if !bytes.Contains(text, []byte(`_reason"`)) {
		return false
	}
	var r Rejected
	if json.Unmarshal(text, &r) != nil || r.Reason == "" {
		return false
	}
	if row.Key = r.KeyBase64; r.Key != "" {
		row.Key = []byte(r.Key)
	}
	switch {
	case r.Value != nil:
		row.Value = r.Value
	case r.ValueText != nil:
		row.Value, row.Raw = []byte(*r.ValueText), true
	default:
		row.Value, row.Raw = r.ValueBase64, true
	}
	return true
}
