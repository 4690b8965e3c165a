package event

import (
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// Generated code allocates for every message, so the two directions that the
// service runs for each event use the wire format directly. Tests hold them to
// the generated code, which serves the other two.

// The tags of ogd.proto: a field's number and its wire type.
const (
	varint  = uint64(protowire.VarintType)
	fixed64 = uint64(protowire.Fixed64Type)
	sized   = uint64(protowire.BytesType)

	eventKey       = 1<<3 | sized
	eventOp        = 2<<3 | varint
	eventID        = 3<<3 | sized
	eventIDNumber  = 4<<3 | varint
	eventGradient  = 5<<3 | sized
	eventFeatures  = 6<<3 | sized
	eventCategory  = 7<<3 | sized
	eventLabel     = 8<<3 | fixed64
	eventWeight    = 9<<3 | fixed64
	eventLoss      = 10<<3 | fixed64
	eventReward    = 11<<3 | fixed64
	eventRound     = 12<<3 | varint
	eventPoint     = 13<<3 | sized
	eventSet       = 14<<3 | sized
	eventRule      = 16<<3 | sized
	eventIntercept = 17<<3 | fixed64

	eventChosen         = 18<<3 | sized
	eventChosenPosition = 19<<3 | varint
	eventTime           = 21<<3 | varint
	eventProbability    = 20<<3 | fixed64

	vectorValues = 1<<3 | sized
	vectorValue  = 1<<3 | fixed64 // from encoders that do not pack
	vectorName   = 2<<3 | sized

	categoryName  = 1<<3 | sized
	categoryValue = 2<<3 | sized

	outputKey        = 1<<3 | sized
	outputRound      = 2<<3 | varint
	outputPoint      = 3<<3 | sized
	outputChanged    = 4<<3 | sized
	outputIntercept  = 5<<3 | fixed64
	outputPrediction = 6<<3 | fixed64
	outputLoss       = 7<<3 | fixed64
	outputID         = 8<<3 | sized
	outputIDNumber   = 9<<3 | varint
	outputOffset     = 10<<3 | varint

	outputChosen         = 11<<3 | sized
	outputChosenPosition = 12<<3 | varint
	outputProbability    = 13<<3 | fixed64
)

// wire steps through the fields of one message. As in scanner, the first fault
// sticks.
type wire struct {
	rest []byte
	err  error

	tag    uint64
	number uint64 // the value of a varint or fixed64 field
	bytes  []byte // the value of a sized field
}

func (w *wire) next() bool {
	if len(w.rest) == 0 || w.err != nil {
		return false
	}
	// Most fields are short strings or vectors, with a byte each for tag and length.
	if b := w.rest; len(b) > 1 && b[0]&0x87 == byte(sized) && b[0] > 7 && int(b[1]) < min(len(b)-1, 0x80) {
		end := 2 + int(b[1])
		w.tag, w.bytes, w.rest = uint64(b[0]), b[2:end], b[end:]
		return true
	}
	number, kind, n := protowire.ConsumeTag(w.rest)
	if n > 0 {
		w.tag, w.rest = protowire.EncodeTag(number, kind), w.rest[n:]
		switch kind {
		case protowire.VarintType:
			w.number, n = protowire.ConsumeVarint(w.rest)
		case protowire.Fixed64Type:
			w.number, n = protowire.ConsumeFixed64(w.rest)
		case protowire.BytesType:
			w.bytes, n = protowire.ConsumeBytes(w.rest)
		default:
			n = protowire.ConsumeFieldValue(number, kind, w.rest)
		}
	}
	if n < 0 {
		// protowire's own messages differ from build to build on purpose.
		w.fail(refuse(CodeMalformed, "invalid protobuf: it is cut short, or is no ogd.v1.Event"))
		return false
	}
	w.rest = w.rest[n:]
	return true
}

func (w *wire) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

func (w *wire) float() float64 { return math.Float64frombits(w.number) }
