package event

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/ogd/ogd/event/eventpb"
	"github.com/ogd/ogd/learner"
)

// Every tag of an output is below 128, so it is its own varint.
func appendProtobufOutput(b []byte, o *Output) []byte {
	b = protowire.AppendString(append(b, byte(outputKey)), o.Key)
	b = binary.AppendUvarint(append(b, byte(outputRound)), uint64(o.Round))
	if o.Sparse {
		b = append(b, byte(outputChanged))
	} else {
		b = append(b, byte(outputPoint))
	}
	b = appendProtobufVector(b, &o.Point)
	b = appendDouble(b, outputIntercept, o.Intercept, o.HasIntercept)
	b = appendDouble(b, outputPrediction, o.Prediction, o.HasPrediction)
	b = appendDouble(b, outputLoss, o.Loss, o.HasLoss)
	if number, ok := o.ID.int64(); ok {
		b = binary.AppendUvarint(append(b, byte(outputIDNumber)), uint64(number))
	} else if o.ID.Text != "" {
		b = protowire.AppendString(append(b, byte(outputID)), o.ID.Text)
	}
	b = binary.AppendUvarint(append(b, byte(outputOffset)), uint64(o.Offset))
	if o.Chosen.Name != "" {
		b = protowire.AppendString(append(b, byte(outputChosen)), o.Chosen.Name)
	} else if o.Chosen.Given() {
		b = binary.AppendUvarint(append(b, byte(outputChosenPosition)), uint64(o.Chosen.Position))
	}
	return appendDouble(b, outputProbability, o.Probability, false)
}

func appendProtobufVector(b []byte, v *learner.Vector) []byte {
	packedBytes := 8 * len(v.Values)
	size := 1 + protowire.SizeBytes(packedBytes)
	for _, name := range v.Names {
		size += 1 + protowire.SizeBytes(len(name))
	}
	b = binary.AppendUvarint(b, uint64(size))
	b = binary.AppendUvarint(append(b, byte(vectorValues)), uint64(packedBytes))
	b = slices.Grow(b, packedBytes)[:len(b)+packedBytes]
	packed := b[len(b)-packedBytes:]
	for i, x := range v.Values {
		binary.LittleEndian.PutUint64(packed[8*i:8*i+8], math.Float64bits(x))
	}
	for _, name := range v.Names {
		b = protowire.AppendString(append(b, byte(vectorName)), name)
	}
	return b
}

func appendDouble(b []byte, tag uint64, x float64, present bool) []byte {
	if !present && x == 0 {
		return b
	}
	return binary.LittleEndian.AppendUint64(append(b, byte(tag)), math.Float64bits(x))
}

// int64 returns the id as protobuf's id_number, if it fits. Any other number
// travels as a string.
func (id ID) int64() (int64, bool) {
	if !id.Number {
		return 0, false
	}
	number, err := strconv.ParseInt(id.Text, 10, 64)
	return number, err == nil
}

func appendProtobufEvent(b []byte, e *Event, set, rule []byte) ([]byte, error) {
	m := eventpb.Event{
		Key: e.Key, Op: eventpb.Event_Op(e.Op), Round: e.Round, Time: e.Time.protobuf(), Intercept: e.Intercept, Set: text(set), Rule: text(rule),
		Gradient: protobufVector(&e.Gradient), Features: protobufVector(&e.Features), Point: protobufVector(&e.Played),
		Label: optional(&e.Label, e.GivesLabel()), Weight: optional(&e.Weight, e.GivesWeight()), Loss: optional(&e.Loss, e.GivesLoss()),
	}
	if number, ok := e.ID.int64(); ok {
		m.Identity = &eventpb.Event_IdNumber{IdNumber: number}
	} else if e.ID.Text != "" {
		m.Identity = &eventpb.Event_Id{Id: e.ID.Text}
	}
	if e.AsReward {
		m.Loss, m.Reward = nil, optional(new(0-e.Loss), e.GivesLoss())
	}
	if e.Chosen.Name != "" {
		m.Option, m.Probability = &eventpb.Event_Chosen{Chosen: e.Chosen.Name}, e.Probability
	} else if e.Chosen.Given() {
		m.Option, m.Probability = &eventpb.Event_ChosenPosition{ChosenPosition: int32(e.Chosen.Position)}, e.Probability
	}
	for _, c := range e.Categories {
		m.Categories = append(m.Categories, &eventpb.Category{Name: c.Name, Value: c.Value})
	}
	return proto.MarshalOptions{}.MarshalAppend(b, &m)
}

func protobufVector(v *learner.Vector) *eventpb.Vector {
	if !given(v) {
		return nil
	}
	return &eventpb.Vector{Values: v.Values, Names: v.Names}
}

func optional(x *float64, present bool) *float64 {
	if !present {
		return nil
	}
	return x
}
