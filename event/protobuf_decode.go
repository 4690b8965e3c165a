package event

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strconv"

	"google.golang.org/protobuf/proto"

	"github.com/ogd/ogd/event/eventpb"
	"github.com/ogd/ogd/learner"
)

func (e *Event) decodeProtobuf(value []byte) error {
	switch {
	case len(value) == 0:
	case value[0] == '{':
		return refuse(CodeMalformed, "the event looks like JSON, but the stream's format is protobuf")
	case value[0] == 0:
		return refuse(CodeMalformed, "invalid protobuf: it starts with a zero byte, as a schema registry's header does; send the bare message")
	}
	keyed := e.Key != ""
	// Where a field comes twice, protobuf has the last value win.
	var lossField field
	var setText, ruleText []byte
	w := wire{rest: value}
	for w.next() {
		switch w.tag {
		case eventKey:
			if !keyed {
				e.Key = text(w.bytes)
			}
		case eventOp:
			if e.Op = Op(w.number); w.number >= uint64(len(opNames)) {
				w.fail(unknownOp(strconv.Itoa(int(int32(w.number)))))
			}
		case eventID:
			e.ID = ID{Text: text(w.bytes)}
		case eventIDNumber:
			e.json.unescaped = strconv.AppendInt(e.json.unescaped[:0], int64(w.number), 10)
			e.ID = ID{Text: text(e.json.unescaped), Number: true}
		case eventGradient:
			w.vector(fieldGradient, &e.Gradient, &e.gradient)
		case eventFeatures:
			w.vector(fieldFeatures, &e.Features, &e.features)
		case eventPoint:
			w.vector(fieldPoint, &e.Played, &e.point)
		case eventCategory:
			if e.Categories = append(e.Categories, w.category()); len(e.Categories) > learner.MaxDimension {
				w.fail(tooLong(fieldFeatures))
			}
		case eventLabel:
			e.Label, e.HasLabel = w.float(), true
		case eventWeight:
			e.Weight, e.HasWeight = w.float(), true
		case eventLoss, eventReward:
			f := fieldLoss
			if w.tag == eventReward {
				f = fieldReward
			}
			e.HasLoss = e.HasLoss && f != lossField
			w.fail(e.setLoss(f, w.float()))
			lossField = f
		case eventIntercept:
			e.Intercept = w.float()
		case eventChosen:
			e.Chosen = learner.Option{Name: text(w.bytes)}
		case eventChosenPosition:
			if e.Chosen = learner.OptionAt(int(int32(w.number))); e.Chosen.Position < 0 {
				w.fail(badOption(e.Chosen.Position))
			}
		case eventProbability:
			e.Probability = w.float()
		case eventTime:
			e.Time = UnixMilli(int64(w.number))
		case eventRound:
			e.Round = int64(w.number)
		case eventSet:
			setText = w.bytes
		case eventRule:
			ruleText = w.bytes
		}
	}
	if w.err == nil && (setText != nil || ruleText != nil) {
		w.fail(e.setProtobufSpec(fieldSet, setText))
		w.fail(e.setProtobufSpec(fieldRule, ruleText))
	}
	if w.err != nil {
		return w.err
	}
	return e.settleNames()
}

// vector adds the current field to v, in buffer's memory. Protobuf allows a
// message to come in parts, which are joined.
func (w *wire) vector(f field, v, buffer *learner.Vector) {
	if !given(v) {
		v.Values, v.Names = emptied(buffer)
	}
	part := wire{rest: w.bytes}
	for part.next() {
		switch part.tag {
		case vectorValues:
			v.Values = part.packed(f, v.Values)
		case vectorValue:
			v.Values = append(v.Values, part.float())
		case vectorName:
			v.Names = append(v.Names, text(part.bytes))
		}
		if max(len(v.Values), len(v.Names)) > learner.MaxDimension {
			part.fail(tooLong(f))
		}
	}
	buffer.Values, buffer.Names = v.Values, v.Names
	w.fail(part.err)
}

func (w *wire) packed(f field, values []float64) []float64 {
	start, packed := len(values), w.bytes
	if len(packed)%8 != 0 {
		w.fail(refuse(CodeMalformed, "invalid protobuf: the values of %s are not 64-bit doubles", f))
		return values
	}
	if len(packed)/8 > learner.MaxDimension {
		w.fail(tooLong(f))
		return values
	}
	values = slices.Grow(values, len(packed)/8)[:start+len(packed)/8]
	added := values[start:]
	for i := range added {
		added[i] = math.Float64frombits(binary.LittleEndian.Uint64(packed[8*i : 8*i+8]))
	}
	return values
}

func (w *wire) category() (c learner.Category) {
	part := wire{rest: w.bytes}
	for part.next() {
		switch part.tag {
		case categoryName:
			c.Name = text(part.bytes)
		case categoryValue:
			c.Value = text(part.bytes)
		}
	}
	w.fail(part.err)
	return c
}

func (e *Event) setProtobufSpec(f field, object []byte) error {
	if len(object) == 0 {
		return nil
	}
	var s scanner
	s.reset(object)
	if object = s.skip(1); s.finish() != nil {
		return refuse(learner.CodeModel, "cannot read the %s: %v", f, s.err)
	}
	return e.setSpec(f, object)
}

// settleNames makes positional each vector that came with no names. The wire
// cannot tell {} from [], and only features that are all missing make sense
// of either.
func (e *Event) settleNames() error {
	if len(e.Categories) > 0 && !given(&e.Features) {
		e.Features.Values, e.Features.Names = emptied(&e.features)
	}
	for _, v := range [...]*learner.Vector{&e.Gradient, &e.Features, &e.Played} {
		named := v == &e.Features && (len(v.Values) == 0 || len(e.Categories) > 0)
		if len(v.Names) == 0 && !named {
			v.Names = nil
		} else if err := checkNames(v); err != nil {
			return err
		}
	}
	return nil
}

func peekProtobufKey(value []byte) (key string) {
	for w := (wire{rest: value}); w.next(); {
		if w.tag == eventKey {
			key = text(w.bytes)
		}
	}
	return key
}

func decodeProtobufOutput(value []byte) (Output, error) {
	var m eventpb.Output
	if err := proto.Unmarshal(value, &m); err != nil {
		return Output{}, err
	}
	o := Output{
		Key: m.Key, Round: m.Round, Offset: m.Offset, ID: ID{Text: m.GetId()},
		Intercept: m.GetIntercept(), HasIntercept: m.Intercept != nil,
		Prediction: m.GetPrediction(), HasPrediction: m.Prediction != nil,
		Loss: m.GetLoss(), HasLoss: m.Loss != nil,
		Chosen: learner.Option{Name: m.GetChosen()}, Probability: m.Probability,
	}
	if at, ok := m.Option.(*eventpb.Output_ChosenPosition); ok {
		o.Chosen = learner.OptionAt(int(at.ChosenPosition))
	}
	if id, ok := m.Identity.(*eventpb.Output_IdNumber); ok {
		o.ID = ID{Text: strconv.FormatInt(id.IdNumber, 10), Number: true}
	}
	switch v := m.Coordinates.(type) {
	case *eventpb.Output_Point:
		o.Point = learner.Vector{Values: append([]float64{}, v.Point.GetValues()...), Names: v.Point.GetNames()}
	case *eventpb.Output_Changed:
		o.Point = learner.Vector{Values: v.Changed.GetValues(), Names: append([]string{}, v.Changed.GetNames()...)}
		o.Sparse = true
	default:
		return o, errors.New("it has no point")
	}
	return o, checkNames(&o.Point)
}
