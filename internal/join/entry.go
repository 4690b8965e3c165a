package join

import (
	"encoding/binary"
	"errors"
	"unsafe"

	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/ogd/ogd/learner"
)

var errDamaged = errors.New("a waiting request cannot be read")

// entry is what a key remembers under one id: a request, an outcome, or both. With
// neither, the pair has been learnt, and the entry only serves to recognize a repeat.
//
// It is stored as its length, and then the id, the time, the outcome and the request.
// The id and the outcome each follow their length. Lengths are uvarints.
type entry struct {
	id               string
	timeMs           int64
	outcome, request []byte // encoded, or empty
}

func (e *entry) hasRequest() bool { return len(e.request) > 0 }
func (e *entry) hasOutcome() bool { return len(e.outcome) > 0 }

func (e *entry) append(b []byte) []byte {
	var head [2 * binary.MaxVarintLen64]byte
	idLength := binary.PutUvarint(head[:], uint64(len(e.id)))
	b = binary.AppendUvarint(b, uint64(idLength+len(e.id)+8+1+len(e.outcome)+len(e.request)))
	b = append(append(b, head[:idLength]...), e.id...)
	b = binary.LittleEndian.AppendUint64(b, uint64(e.timeMs))
	b = append(append(b, byte(len(e.outcome))), e.outcome...) // An outcome is under 128 bytes.
	return append(b, e.request...)
}

// cutField splits off a length and so many bytes. If b has no such thing, ok is false.
func cutField(b []byte) (field, rest []byte, ok bool) {
	length, n := binary.Uvarint(b)
	if n <= 0 || length > uint64(len(b)-n) {
		return nil, nil, false
	}
	return b[n : n+int(length)], b[n+int(length):], true
}

// read decodes the entry at the start of b, and returns its size. The entry points into b.
func (e *entry) read(b []byte) (size int, err error) {
	body, rest, _ := cutField(b)
	id, body, _ := cutField(body)
	if len(body) < 8 {
		return 0, errDamaged
	}
	e.id, e.timeMs = unsafe.String(unsafe.SliceData(id), len(id)), int64(binary.LittleEndian.Uint64(body))
	var ok bool
	if e.outcome, e.request, ok = cutField(body[8:]); !ok {
		return 0, errDamaged
	}
	return len(b) - len(rest), nil
}

// The flags that begin a stored request or outcome, and say which fields follow.
const (
	hasWeight = 1 << iota
	hasChosen
	hasFeatures
	hasNames
	hasPosition
	wasDrawn // The choice is a decide's, and the program may yet report another.

	isLabel  = 1 << 1
	isReward = 1 << 2
)

func when(condition bool, flag byte) byte {
	if condition {
		return flag
	}
	return 0
}

// appendOutcome appends the label, reward or loss of f, and its weight.
func appendOutcome(b []byte, f *learner.Feedback) []byte {
	b = append(b, when(f.GivesWeight(), hasWeight)|when(f.GivesLabel(), isLabel)|when(f.AsReward, isReward))
	if f.GivesLabel() {
		b = kbin.AppendFloat64(b, f.Label)
	} else {
		b = kbin.AppendFloat64(b, f.Loss)
	}
	if f.GivesWeight() {
		b = kbin.AppendFloat64(b, f.Weight)
	}
	return b
}

// readOutcome adds a stored outcome to f.
func readOutcome(b []byte, f *learner.Feedback) error {
	in := kbin.Reader{Src: b}
	flags := byte(in.Int8())
	if flags&isLabel != 0 {
		f.Label, f.HasLabel = in.Float64(), true
	} else {
		f.Loss, f.HasLoss, f.AsReward = in.Float64(), true, flags&isReward != 0
	}
	if flags&hasWeight != 0 {
		f.Weight, f.HasWeight = in.Float64(), true
	}
	return in.Complete()
}

// Request is a prediction or a choice, as it was made.
type Request struct {
	// Feedback has the features, the weight and the round, and for a choice the
	// option and its probability.
	learner.Feedback
	// Score is the prediction, if the request is no choice.
	Score float64
	// Drawn says that a decide made the choice.
	Drawn bool

	// lossChanges is that of the key when the request was made.
	lossChanges int64
}

func (r *Request) append(b []byte) []byte {
	v := &r.Features
	b = append(b, when(r.GivesWeight(), hasWeight)|when(r.Chosen.Given(), hasChosen)|when(r.Chosen.HasPosition, hasPosition)|when(r.Drawn, wasDrawn)|
		when(v.Values != nil || v.Names != nil, hasFeatures)|when(v.Names != nil, hasNames))
	b = kbin.AppendVarlong(b, r.Round)
	if r.GivesWeight() {
		b = kbin.AppendFloat64(b, r.Weight)
	}
	if r.Chosen.Given() {
		b = kbin.AppendFloat64(kbin.AppendVarlong(kbin.AppendCompactString(b, r.Chosen.Name), int64(r.Chosen.Position)), r.Probability)
	} else {
		b = kbin.AppendFloat64(kbin.AppendVarlong(b, r.lossChanges), r.Score)
	}
	b = kbin.AppendCompactArrayLen(b, len(v.Values))
	for _, x := range v.Values {
		b = kbin.AppendFloat64(b, x)
	}
	return appendCategories(appendCategories(appendNames(appendNames(b, v.Names), r.Missing), r.Categories), r.Numerals)
}

func appendNames(b []byte, names []string) []byte {
	b = kbin.AppendCompactArrayLen(b, len(names))
	for _, name := range names {
		b = kbin.AppendCompactString(b, name)
	}
	return b
}

func appendCategories(b []byte, categories []learner.Category) []byte {
	b = kbin.AppendCompactArrayLen(b, len(categories))
	for _, c := range categories {
		b = kbin.AppendCompactString(kbin.AppendCompactString(b, c.Name), c.Value)
	}
	return b
}

// requestReader decodes requests into memory that it uses again and again.
type requestReader struct {
	Request
	values []float64
	names  []string
}

// read replaces the request. Its strings point into b.
func (r *requestReader) read(b []byte) error {
	in := &kbin.Reader{Src: b}
	flags := byte(in.Int8())
	r.Request = Request{
		Feedback: learner.Feedback{Round: in.Varlong(), Missing: r.Missing[:0], Categories: r.Categories[:0], Numerals: r.Numerals[:0]},
		Drawn:    flags&wasDrawn != 0,
	}
	if flags&hasWeight != 0 {
		r.Weight, r.HasWeight = in.Float64(), true
	}
	if flags&hasChosen != 0 {
		r.Chosen = learner.Option{Name: in.UnsafeCompactString(), Position: int(in.Varlong())}
		r.Chosen.HasPosition, r.Probability = flags&hasPosition != 0, in.Float64()
	} else {
		r.lossChanges, r.Score = in.Varlong(), in.Float64()
	}
	if r.values == nil { // An empty vector is not a missing one.
		r.values, r.names = []float64{}, []string{}
	}
	r.values = r.values[:0]
	for range in.CompactArrayLen() {
		r.values = append(r.values, in.Float64())
	}
	r.names = readNames(in, r.names[:0])
	if flags&hasFeatures != 0 {
		r.Features.Values = r.values
	}
	if flags&hasNames != 0 {
		r.Features.Names = r.names
	}
	r.Missing = readNames(in, r.Missing)
	r.Categories = readCategories(in, r.Categories)
	r.Numerals = readCategories(in, r.Numerals)
	return in.Complete()
}

func readNames(in *kbin.Reader, names []string) []string {
	for range in.CompactArrayLen() {
		names = append(names, in.UnsafeCompactString())
	}
	return names
}

func readCategories(in *kbin.Reader, categories []learner.Category) []learner.Category {
	for range in.CompactArrayLen() {
		categories = append(categories, learner.Category{Name: in.UnsafeCompactString(), Value: in.UnsafeCompactString()})
	}
	return categories
}
