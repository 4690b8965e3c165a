package event

import (
	"strconv"

	"github.com/goccy/go-json/jsontext"

	"github.com/ogd/ogd/internal/decimal"
	"github.com/ogd/ogd/learner"
)

// Each helper that writes a member ends it with a comma, and closeWith turns
// the last comma into the bracket.

func appendJSONOutput(b []byte, o *Output) []byte {
	b = appendString(append(b, `{"key":`...), o.Key)
	b = strconv.AppendInt(append(b, `,"round":`...), o.Round, 10)
	if o.Sparse {
		b = append(b, `,"changed":`...)
	} else {
		b = append(b, `,"point":`...)
	}
	b = append(appendVector(b, &o.Point, nil), ',')
	b = appendOptional(b, `"intercept":`, o.Intercept, o.HasIntercept)
	b = appendOptional(b, `"prediction":`, o.Prediction, o.HasPrediction)
	b = appendOptional(b, `"loss":`, o.Loss, o.HasLoss)
	b = appendID(appendChoice(b, o.Chosen, o.Probability), o.ID)
	b = strconv.AppendInt(append(b, `"offset":`...), o.Offset, 10)
	return append(b, '}')
}

// AppendTombstone appends the JSON that stands for an output with no value,
// where outputs are lines of text and not records.
func AppendTombstone(b []byte, key string, offset int64) []byte {
	b = appendString(append(b, `{"key":`...), key)
	b = strconv.AppendInt(append(b, `,"deleted":true,"offset":`...), offset, 10)
	return append(b, '}')
}

func appendJSONEvent(b []byte, e *Event, set, rule []byte) []byte {
	b = append(b, '{')
	if e.Key != "" {
		b = append(appendString(append(b, `"key":`...), e.Key), ',')
	}
	if e.Op != Step {
		b = append(appendString(append(b, `"op":`...), e.Op.String()), ',')
	}
	if given(&e.Gradient) {
		b = append(appendVector(append(b, `"gradient":`...), &e.Gradient, nil), ',')
	}
	if e.fields()&fieldFeatures != 0 {
		b = append(appendVector(append(b, `"features":`...), &e.Features, &e.Feedback), ',')
	}
	b = appendOptional(b, `"label":`, e.Label, e.GivesLabel())
	b = appendOptional(b, `"weight":`, e.Weight, e.GivesWeight())
	b = appendChoice(b, e.Chosen, e.Probability)
	if e.AsReward {
		b = appendOptional(b, `"reward":`, 0-e.Loss, e.GivesLoss())
	} else {
		b = appendOptional(b, `"loss":`, e.Loss, e.GivesLoss())
	}
	b = appendOptional(b, `"round":`, float64(e.Round), e.Round != 0)
	if given(&e.Played) {
		b = append(appendVector(append(b, `"point":`...), &e.Played, nil), ',')
	}
	b = appendOptional(b, `"intercept":`, e.Intercept, false)
	if set != nil {
		b = append(append(append(b, `"set":`...), set...), ',')
	}
	if rule != nil {
		b = append(append(append(b, `"rule":`...), rule...), ',')
	}
	return closeWith(e.Time.appendJSON(appendID(b, e.ID)), '}')
}

// appendVector appends v and, if it is the features of extras, their categories,
// numerals and missing names.
func appendVector(b []byte, v *learner.Vector, extras *learner.Feedback) []byte {
	var categories, numerals []learner.Category
	var missing []string
	if extras != nil {
		categories, numerals, missing = extras.Categories, extras.Numerals, extras.Missing
	}
	if v.Names == nil && len(categories) == 0 {
		b = append(b, '[')
		for _, x := range v.Values {
			b = append(decimal.Append(b, x), ',')
		}
		return closeWith(b, ']')
	}
	b = append(b, '{')
	for i, name := range v.Names {
		b = append(appendString(b, name), ':')
		if len(numerals) > 0 && numerals[0].Name == name {
			b, numerals = append(b, numerals[0].Value...), numerals[1:]
		} else {
			b = decimal.Append(b, v.Values[i])
		}
		b = append(b, ',')
	}
	for _, c := range categories {
		b = append(appendString(b, c.Name), ':')
		b = append(appendString(b, c.Value), ',')
	}
	for _, name := range missing {
		b = append(appendString(b, name), `:null,`...)
	}
	return closeWith(b, '}')
}

func appendOptional(b []byte, member string, x float64, present bool) []byte {
	if !present && x == 0 {
		return b
	}
	return append(decimal.Append(append(b, member...), x), ',')
}

func appendChoice(b []byte, chosen learner.Option, probability float64) []byte {
	if !chosen.Given() {
		return b
	}
	if b = append(b, `"chosen":`...); chosen.Name != "" {
		b = appendString(b, chosen.Name)
	} else {
		b = strconv.AppendInt(b, int64(chosen.Position), 10)
	}
	return appendOptional(append(b, ','), `"probability":`, probability, false)
}

func appendID(b []byte, id ID) []byte {
	if id.Text == "" {
		return b
	}
	b = append(b, `"id":`...)
	if id.Number {
		return append(append(b, id.Text...), ',')
	}
	return append(appendString(b, id.Text), ',')
}

func appendString(b []byte, s string) []byte {
	for i := range len(s) {
		if !plainByte[s[i]] {
			// The only error is for bytes that are not UTF-8, which it replaces.
			b, _ = jsontext.AppendQuote(b, s)
			return b
		}
	}
	return append(append(append(b, '"'), s...), '"')
}

func closeWith(b []byte, bracket byte) []byte {
	if b[len(b)-1] == ',' {
		b = b[:len(b)-1]
	}
	return append(b, bracket)
}
