package event

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/ogd/ogd/internal/decimal"
	"github.com/ogd/ogd/learner"
)

// Format is the encoding of a stream's events and outputs. The zero value
// means [JSON].
type Format string

// The formats.
const (
	JSON     Format = "json"
	Protobuf Format = "protobuf"
)

// Validate reports whether f is a known format.
func (f Format) Validate() error {
	if f != "" && f != JSON && f != Protobuf {
		return fmt.Errorf("unknown format %q: use json or protobuf", string(f))
	}
	return nil
}

// AppendEvent appends e as a record's value, or says why no stream could
// accept it.
func (f Format) AppendEvent(b []byte, e *Event) ([]byte, error) {
	if err := e.Validate(); err != nil {
		return b, err
	}
	if err := e.checkEncodable(); err != nil {
		return b, err
	}
	set, setErr := marshalSpec(e.Set)
	rule, ruleErr := marshalSpec(e.Rule)
	if err := errors.Join(setErr, ruleErr); err != nil {
		return b, refuse(learner.CodeModel, "cannot write the set or rule: %v", err)
	}
	if f == Protobuf {
		return appendProtobufEvent(b, e, set, rule)
	}
	return appendJSONEvent(b, e, set, rule), nil
}

// AppendOutput appends o as a record's value.
func (f Format) AppendOutput(b []byte, o *Output) []byte {
	if f == Protobuf {
		return appendProtobufOutput(b, o)
	}
	return appendJSONOutput(b, o)
}

// DecodeOutput reads the value of a record from an output topic. The result
// shares no memory with it.
func (f Format) DecodeOutput(value []byte) (o Output, err error) {
	if f == Protobuf {
		o, err = decodeProtobufOutput(value)
	} else {
		o, err = decodeJSONOutput(bytes.Clone(value))
	}
	if err == nil && (o.Round < 1 || !given(&o.Point)) {
		err = errors.New("it has no round or no point")
	}
	if err != nil {
		return Output{}, fmt.Errorf("not an output: %w", err)
	}
	return o, nil
}

// PeekKey returns the key that [Event.Decode] finds in the value of a record
// that has none of its own, or "", at less cost. It checks little else, and
// spoils what e held.
func (e *Event) PeekKey(format Format, value []byte) string {
	switch {
	case len(value) == 0 || len(value) > MaxEventBytes:
		return ""
	case format == Protobuf:
		return peekProtobufKey(value)
	default:
		return e.peekJSONKey(value)
	}
}

// checkEncodable finds what a program can put in an Event but JSON cannot say.
func (e *Event) checkEncodable() error {
	if len(e.Categories) > 0 && len(e.Features.Values) > len(e.Features.Names) {
		return refuse(CodeWrongType, "features need names if there are categories among them")
	}
	if e.ID.Number && !isNumeral(e.ID.Text) {
		return refuse(CodeWrongType, "the id %.40q is marked as a number, and is none", e.ID.Text)
	}
	numbers := learner.Vector{Values: []float64{e.Label, e.Weight, e.Loss, e.Intercept, e.Probability}}
	for _, v := range [...]*learner.Vector{&e.Gradient, &e.Features, &e.Played, &numbers} {
		if err := checkNames(v); err != nil {
			return err
		}
		if i := slices.IndexFunc(v.Values, notFinite); i >= 0 {
			return refuse(learner.CodeNumber, "the event holds %v, but its numbers must be finite", v.Values[i])
		}
		if slices.ContainsFunc(v.Names, notText) {
			return refuse(learner.CodeCoordinate, "the name of a coordinate is not UTF-8")
		}
	}
	for _, n := range e.Numerals {
		if n.Value == "" || !isNumeral(n.Value) {
			return refuse(CodeWrongType, "the numeral %.40q of %.40q is no number", n.Value, n.Name)
		}
	}
	if notText(e.Chosen.Name) {
		return refuse(learner.CodeCoordinate, "the name of the chosen option is not UTF-8")
	}
	if e.Chosen.Position < 0 || e.Chosen.Position > math.MaxInt32 {
		return badOption(e.Chosen.Position)
	}
	if slices.ContainsFunc(e.Missing, notText) {
		return refuse(learner.CodeCoordinate, "the name of a missing feature is not UTF-8")
	}
	for _, c := range e.Categories {
		if notText(c.Name) || notText(c.Value) {
			return refuse(learner.CodeCoordinate, "the category %.40q of %.40q is not UTF-8", c.Value, c.Name)
		}
	}
	return nil
}

func checkNames(v *learner.Vector) error {
	if v.Names != nil && len(v.Names) != len(v.Values) {
		return refuse(CodeMalformed, "a vector has %d values and %d names: name each value, or none", len(v.Values), len(v.Names))
	}
	return nil
}

func isNumeral(s string) bool {
	_, length := decimal.Parse([]byte(s))
	return length == len(s)
}

func notFinite(x float64) bool { return !(math.Abs(x) <= math.MaxFloat64) }

func notText(s string) bool { return !utf8.ValidString(s) }

func marshalSpec[Spec any](spec *Spec) ([]byte, error) {
	if spec == nil {
		return nil, nil
	}
	return json.Marshal(spec)
}
