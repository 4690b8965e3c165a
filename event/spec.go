package event

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strings"

	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/set"
)

// setSpec takes the set or the rule of a configure event, which is JSON in
// both formats. As in a config file, an unknown field is an error.
func (e *Event) setSpec(f field, object []byte) error {
	if err := checkSpecSize(f, object); err != nil {
		return err
	}
	var spec any = &e.Set
	if f == fieldRule {
		spec = &e.Rule
	}
	decoder := json.NewDecoder(bytes.NewReader(object))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(spec)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		place := strings.TrimSuffix(f.String()+"."+wrong.Field, ".")
		return refuse(learner.CodeModel, "%s must be %s (found: %.40s)", place, jsonKinds[wrong.Type.Kind()], wrong.Value)
	}
	if err != nil {
		return refuse(learner.CodeModel, "cannot read the %s: %.200s", f, strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

// jsonKinds names what specs are made of, in a producer's words.
var jsonKinds = map[reflect.Kind]string{
	reflect.Float64: "a finite number", reflect.String: "a string", reflect.Slice: "an array", reflect.Struct: "an object",
}

// checkSpecSize refuses valid JSON that is larger than any set or rule may be. It
// allocates next to nothing, whereas decoding takes a hundred times a number's text.
func checkSpecSize(f field, object []byte) error {
	c := specCounter{field: f}
	c.reset(object)
	c.value(0, false)
	return c.err
}

type specCounter struct {
	scanner
	field  field
	values int // so far, in all arrays and objects
}

// value counts the next value and those within it.
func (c *specCounter) value(depth int, isMatrix bool) {
	if c.values++; c.values > MaxSpecValues {
		c.fail(refuse(CodeTooLarge, "the %s has more than %d values in all, which is the limit", c.field, MaxSpecValues))
	}
	var end byte
	switch c.peek() {
	case '[':
		end = ']'
	case '{':
		end = '}'
	default:
		c.skip(depth)
		return
	}
	items := 0
	for ok := c.enter(end); ok; ok = c.more(end) {
		var name string
		if end == '}' {
			name = c.name()
		}
		switch items++; {
		case len(name) > learner.MaxNameBytes:
			c.fail(refuse(CodeTooLarge, "a name in the %s is longer than %d bytes, which is the limit", c.field, learner.MaxNameBytes))
		case isMatrix && items > set.MaxConstraints:
			c.fail(refuse(CodeTooLarge, "a matrix of the %s has more than %d rows, which is the limit", c.field, set.MaxConstraints))
		case items > learner.MaxDimension:
			c.fail(refuse(CodeTooLarge, "a vector of the %s has more than %d values, which is the limit", c.field, learner.MaxDimension))
		}
		c.value(depth+1, depth == 0 && set.IsMatrix(name))
	}
}
