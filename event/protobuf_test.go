package event

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/ogd/ogd/event/eventpb"
	"github.com/ogd/ogd/learner"
)

func marshal(t testing.TB, m *eventpb.Event) []byte {
	value, err := proto.Marshal(m)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func vector(values ...float64) *eventpb.Vector { return &eventpb.Vector{Values: values} }

func TestProtobufAsOtherEncodersWriteIt(t *testing.T) {
	unpacked := protowire.AppendFixed64([]byte{byte(eventGradient), 9, byte(vectorValue)}, math.Float64bits(2))
	unknown := protowire.AppendString(protowire.AppendTag(nil, 99, protowire.BytesType), "trace")
	value := slices.Concat(marshal(t, &eventpb.Event{Gradient: vector(1)}), unknown, unpacked,
		marshal(t, &eventpb.Event{Gradient: vector(3), Reward: new(0.5)}))
	var e Event
	if err := e.Decode(Protobuf, nil, value); err != nil {
		t.Fatal(err)
	}
	if got := string(encode(t, JSON, &e)); got != `{"gradient":[1,2,3],"reward":0.5}` {
		t.Errorf("got %s", got)
	}
}

func TestBadProtobufIsRefusedWithItsCause(t *testing.T) {
	good := marshal(t, &eventpb.Event{Gradient: vector(1, 2)})
	for _, c := range []struct {
		in          []byte
		code, cause string
	}{
		{[]byte{}, CodeUnknownShape, `has no "gradient"`},
		{[]byte(`{"gradient":[1]}`), CodeMalformed, "looks like JSON"},
		{append([]byte{0, 0, 0, 0, 1, 0}, good...), CodeMalformed, "schema registry"},
		{good[:len(good)-1], CodeMalformed, "cut short"},
		{[]byte{byte(eventGradient), 6, byte(vectorValues), 4, 0, 0, 0, 0}, CodeMalformed, "64-bit doubles"},
		{marshal(t, &eventpb.Event{Point: &eventpb.Vector{Names: []string{"a"}}}), CodeMalformed, "0 values and 1 names"},
		{marshal(t, &eventpb.Event{Gradient: vector(make([]float64, learner.MaxDimension+1)...)}), CodeTooLarge, "gradient has more"},
		{marshal(t, &eventpb.Event{Op: 257}), CodeUnknownOp, "257"},
		{marshal(t, &eventpb.Event{Loss: new(1.0), Round: -1}), learner.CodeRound, "round is -1"},
		{marshal(t, &eventpb.Event{Op: eventpb.Event_OP_CONFIGURE, Set: `{"type":"ball"}}`}), learner.CodeModel, "cannot read the set"},
	} {
		checkRefusal(t, string(c.in), new(Event).Decode(Protobuf, nil, c.in), c.code, c.cause)
	}
	checkRefusal(t, "protobuf as JSON", new(Event).Decode(JSON, nil, good), CodeMalformed, "expected an object")
}

// Generated code reads what appendProtobufOutput writes.
func TestOutputsSurviveBothFormats(t *testing.T) {
	for want, o := range map[string]Output{
		`{"key":"k","round":1,"point":[],"offset":0}`: {Key: "k", Round: 1, Point: learner.Vector{Values: []float64{}}},
		`{"key":"\"é\"","round":2,"point":{"b":0.1,"a":-1e-09},"id":"7","offset":9007199254740993}`: {
			Key: `"é"`, Round: 2, Point: learner.Vector{Values: []float64{0.1, -1e-9}, Names: []string{"b", "a"}},
			ID: ID{Text: "7"}, Offset: 1<<53 + 1,
		},
		`{"key":"k","round":3,"changed":{"w":2},"intercept":0,"prediction":0.5,"loss":4,"id":-7,"offset":1}`: {
			Key: "k", Round: 3, Point: learner.Vector{Values: []float64{2}, Names: []string{"w"}}, Sparse: true,
			HasIntercept: true, Prediction: 0.5, HasPrediction: true, Loss: 4, HasLoss: true,
			ID: ID{Text: "-7", Number: true}, Offset: 1,
		},
	} {
		if got := JSON.AppendOutput(nil, &o); string(got) != want {
			t.Errorf("wrote %s, want %s", got, want)
		}
		for _, format := range []Format{JSON, Protobuf} {
			if got, err := format.DecodeOutput(format.AppendOutput(nil, &o)); err != nil || !reflect.DeepEqual(got, o) {
				t.Errorf("%s in %s came back as %+v, %v", want, format, got, err)
			}
			if _, err := format.DecodeOutput([]byte("{}")); err == nil {
				t.Errorf("%s took {} for an output", format)
			}
		}
	}
}

// FuzzProtobuf holds the wire reader to the generated code: an event means the
// same after that has read it and written it again.
func FuzzProtobuf(f *testing.F) {
	for _, c := range accepted {
		var e Event
		if e.Decode(JSON, nil, []byte(c.in)) == nil {
			value, _ := Protobuf.AppendEvent(nil, &e)
			f.Add(value)
		}
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		var e, other Event
		var m eventpb.Event
		key := other.PeekKey(Protobuf, value)
		if e.Decode(Protobuf, nil, value) != nil || value == nil || e.checkEncodable() != nil || proto.Unmarshal(value, &m) != nil {
			return
		}
		if err := other.Decode(Protobuf, nil, marshal(t, &m)); err != nil {
			t.Fatal(err)
		}
		if got, want := encode(t, JSON, &e), encode(t, JSON, &other); !bytes.Equal(got, want) || key != m.Key {
			t.Fatalf("read %s with key %q, want %s", got, key, want)
		}
	})
}

func TestTheLastOfARepeatedProtobufFieldWins(t *testing.T) {
	var e Event
	twice := append(marshal(t, &eventpb.Event{Loss: new(1.0)}), marshal(t, &eventpb.Event{Loss: new(2.0)})...)
	if err := e.Decode(Protobuf, nil, twice); err != nil || e.Loss != 2 {
		t.Errorf("got the loss %v, and %v", e.Loss, err)
	}
	first := marshal(t, &eventpb.Event{Op: eventpb.Event_OP_CONFIGURE, Set: `{"type":"ball","radius":1}`})
	twice = slices.Concat(first, marshal(t, &eventpb.Event{Set: `{"type":"box"}`}))
	if err := e.Decode(Protobuf, nil, twice); err != nil || e.Set.Type != "box" || e.Set.Radius != 0 {
		t.Errorf("got the set %+v, and %v", e.Set, err)
	}
}

func TestAWeightIsWrittenWithoutItsFlag(t *testing.T) {
	for _, format := range []Format{JSON, Protobuf} {
		var e Event
		value, err := format.AppendEvent(nil, &Event{Feedback: learner.Feedback{Label: 2, Weight: 3}})
		if err == nil {
			err = e.Decode(format, nil, value)
		}
		if err != nil || e.Label != 2 || e.Weight != 3 {
			t.Errorf("%s: got %+v, and %v", format, e.Feedback, err)
		}
	}
}
