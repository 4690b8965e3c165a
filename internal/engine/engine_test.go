package engine

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/event/eventpb"
	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/rule"
)

// problems are kinds of model. Each has three variants for its successive
// epochs, and an event for a step that takes three numbers, or after them a
// position and a cost.
var problems = map[string]struct {
	models [3]string
	step   string
}{
	"box": {[3]string{
		`{"id_window":3,"set":{"type":"box","lower":-1,"upper":2}}`,
		`{"id_window":1,"set":{"type":"box","lower":0,"upper":0.5}}`,
		`{"dimension":3,"set":{"type":"box","lower":-3,"upper":3}}`,
	}, `"gradient":[%v,%v,%v]`},
	"simplex": {[3]string{
		`{"coordinates":["a","b","c"],"set":{"type":"simplex"}}`,
		`{"coordinates":["c","a","d"],"set":{"type":"simplex"}}`,
		`{"coordinates":["b","c","d"],"set":{"type":"simplex","total":2}}`,
	}, `"gradient":[%v,%v,%v]`},
	"options": {[3]string{
		`{"coordinates":["a","b","c"],"set":{"type":"simplex"}}`,
		`{"coordinates":["c","a","d"],"set":{"type":"simplex","lower":0.1,"upper":0.5}}`,
		`{"coordinates":["b","c"],"set":{"type":"simplex","total":2}}`,
	}, `"chosen":%.0[4]f,"loss":%[5]v`},
	"loss only": {[3]string{
		`{"dimension":2,"set":{"type":"ball","radius":1}}`,
		`{"dimension":2,"set":{"type":"ball","radius":0.1}}`,
		`{"dimension":2,"set":{"type":"ball","radius":2}}`,
	}, `"loss":%v,"ignored":[%v,%v]`},
	"examples": {[3]string{
		`{"loss":{"type":"squared"},"categorical":["c"]}`,
		`{"loss":{"type":"absolute"},"categorical":["c"]}`,
		`{"loss":{"type":"squared"},"categorical":["c"],"vocabulary":4}`,
	}, `"features":{"x":%v,"c":"%.0f"},"label":%v`},
	"forecasts": {[3]string{
		`{"coordinates":["a","b","c"],"loss":{"type":"squared"},"set":{"type":"simplex"}}`,
		`{"coordinates":["b","a"],"loss":{"type":"absolute"},"set":{"type":"simplex"},"max_move":0.05}`,
		`{"coordinates":["a","b","d"],"loss":{"type":"squared"},"set":{"type":"simplex","lower":0.1}}`,
	}, `"features":{"a":%v,"b":%v},"label":%v`},
	"sparse": {[3]string{
		`{"sparse":true,"loss":{"type":"squared"},"vocabulary":5}`,
		`{"sparse":true,"loss":{"type":"absolute"},"vocabulary":3}`,
		`{"sparse":true,"loss":{"type":"squared"}}`,
	}, `"features":{"x":%v,"w%.0f":1},"label":%v`},
}

const (
	epochRecords = 60
	// A rule that needs settings finds them among these.
	ruleSettings = `|,"rate":0.05|,"gradient_bound":2|,"gradient_bound":2,"horizon":100|,"modulus":4`
)

// epochsFor returns nil if the rule cannot serve the models.
func epochsFor(t *testing.T, models [3]string, ruleType string) []Epoch {
	for settings := range strings.SplitSeq(ruleSettings, "|") {
		var epochs []Epoch
		for i, model := range models {
			model = fmt.Sprintf(`{"rule":{"type":%q%s},%s`, ruleType, settings, model[1:])
			epochs = append(epochs, modelFrom(t, int64(i*epochRecords), model))
		}
		if _, err := New(epochs); err == nil {
			return epochs
		}
	}
	return nil
}

// randomLog has steps, other operations, bad events and repeats, over a few
// keys. The key "cold" sleeps through the middle epoch.
func randomLog(rng *rand.Rand, step string) (log []Record) {
	others := []string{
		`"op":"get"`, `"op":"reset"`, `"op":"delete"`, `"op":"predict","features":{"x":1}`, `"gradient":[1,null]`,
		`"op":"decide"`, `"gradient":[1,2,3,4]`, `"op":"configure","set":{"type":"box","lower":0,"upper":1}`,
	}
	for offset := range 3 * epochRecords {
		key := []string{"a", "b", "far", "cold"}[rng.IntN(4-offset/epochRecords%2)]
		numbers := []any{rng.NormFloat64(), 2 * rng.NormFloat64(), rng.NormFloat64()}
		if strings.Contains(step, "chosen") {
			numbers = append(numbers, 2*rng.Float64(), rng.ExpFloat64())
		}
		body := fmt.Sprintf(step, numbers...)
		switch rng.IntN(8) {
		case 0:
			body = others[rng.IntN(len(others))]
		case 1:
			body += fmt.Sprintf(`,"id":%d`, rng.IntN(4))
		case 2:
			body += fmt.Sprintf(`,"round":%d`, 1+rng.IntN(4))
		case 3:
			key, body = "", fmt.Sprintf(`%s,"key":%q`, body, key)
		}
		log = append(log, record(offset, key, "{"+body+"}"))
	}
	return log
}

// interruptions may each come between any two batches.
var interruptions = []func(p *partition){
	func(*partition) {},
	func(p *partition) { p.Evict(0) },
	func(p *partition) { p.save(); p.Evict(p.CachedBytes() / 2) },
	func(p *partition) { p.save(); p.restart() },
}

func TestOnlyTheLogDecidesResults(t *testing.T) {
	for _, ruleType := range rule.Types() {
		served := false
		for name, problem := range problems {
			epochs := epochsFor(t, problem.models, ruleType)
			if epochs == nil {
				continue
			}
			t.Run(ruleType+"/"+name, func(t *testing.T) {
				steps := checkDeterminism(t, epochs, randomLog(rand.New(rand.NewPCG(1, 2)), problem.step))
				served = served || steps > epochRecords
			})
		}
		if !served {
			t.Errorf("rule %s learns on none of the problems: add one, or add its settings", ruleType)
		}
	}
}

// checkDeterminism returns the number of steps that the log gives.
func checkDeterminism(t *testing.T, epochs []Epoch, log []Record) int64 {
	start := func(epochs []Epoch) *partition {
		p := newPartition(t, epochs...)
		p.homes["far"] = 1
		return p
	}
	calm := start(epochs)
	want := calm.batch(log...)

	var got []string
	p := start(epochs)
	for _, r := range log {
		got = append(got, p.batch(r)...)
		p.save()
		p.restart()
	}
	sameLines(t, got, want)
	for status := range calm.Statuses() {
		calm.save()
		sameLines(t, []string{storedStatus(p, status.Key, len(log))}, []string{storedStatus(calm, status.Key, len(log))})
	}

	got, p = nil, start(epochs)
	rng := rand.New(rand.NewPCG(3, 4))
	for batch := range slices.Chunk(log, 5) {
		got = append(got, p.batch(batch...)...)
		interruptions[rng.IntN(len(interruptions))](p)
	}
	sameLines(t, got, want)

	epochs = slices.Clone(epochs)
	for i := range epochs {
		epochs[i].Format = event.Protobuf
	}
	p = start(epochs)
	for i, r := range log {
		// Protobuf has no null to put in a vector, and one kind of empty point.
		line := p.batch(inProtobuf(t, r))[0]
		if line != strings.Replace(want[i], `"point":{}`, `"point":[]`, 1) && !strings.Contains(want[i], event.CodeWrongType) {
			t.Fatalf("protobuf gave %s\nand JSON %s", line, want[i])
		}
	}
	return calm.TakeStats().Steps
}

func TestMissingAndNewcomers(t *testing.T) {
	p := newPartition(t, modelFrom(t, 0, `{}`))
	p.batch(record(0, "cached", `{"gradient":1}`))
	records := []Record{
		record(1, "cached", `{"gradient":1}`),
		record(2, "bad", `{"gradient":null}`),
		record(3, "late", `{"loss":1}`),
		record(4, "", `{"gradient":1,"key":"in\u006eer"}`),
		record(5, "late", `{"gradient":1}`),
		record(6, "inner", `{"gradient":1}`),
		record(7, "\xff", `{"gradient":1}`),
		record(8, "", `{"gradient":1}`),
	}
	sameLines(t, p.Missing(records), []string{"bad", "late", "inner"})
	sameLines(t, p.Newcomers(records), []string{"inner", "late"})
	if p.CachedKeys() != 1 || p.TakeStats().Steps != 1 {
		t.Error("a dry run left a trace")
	}
	if key, ok := p.Key(&records[3]); key != "inner" || !ok {
		t.Errorf("Key gave %q, %v", key, ok)
	}
	if r := p.Apply(new(record(9, "", `{"key":"k","gradient":[null]}`))); string(r.Key) != "k" || p.Apply(&records[6]).Key != nil {
		t.Error("a rejection has the wrong key")
	}
}

// The caller reuses a record's memory as soon as Apply returns.
func TestNothingPointsIntoARecord(t *testing.T) {
	for _, model := range []string{`{"loss":{"type":"squared"}}`, `{"loss":{"type":"squared"},"sparse":true}`} {
		p := newPartition(t, modelFrom(t, 0, model))
		r := record(0, "", `{"key":"k","features":{"name":1},"label":1}`)
		p.batch(r)
		clear(r.Value)
		if status, _ := p.Status("k"); status.Key != "k" || !slices.Equal(status.Point.Names, []string{"name"}) {
			t.Errorf("%s: got %+v", model, status)
		}
	}
}

func TestApplyEventIsApply(t *testing.T) {
	epoch := modelFrom(t, 0, `{"loss":{"type":"squared"},"rule":{"type":"constant","rate":0.25}}`)
	epoch.DefaultKey = "default"
	p := newPartition(t, epoch)
	ev := &event.Event{Feedback: learner.Feedback{Label: 2, HasLabel: true}}
	if got := p.describe(p.ApplyEvent("", ev, 5)); got != `{"key":"default","round":2,"point":[1],"prediction":0,"loss":4,"offset":5}` {
		t.Errorf("got %s", got)
	}
	p.Quiet = true
	if r := p.ApplyEvent("", ev, 6); r.Value != nil || r.Output.Prediction != 1 || r.Output.Round != 3 {
		t.Errorf("quietly, got %+v", r)
	}
	if r := p.ApplyEvent("\xff", ev, 7); r.Reason != event.CodeBadKey {
		t.Errorf("got %+v", r)
	}
	if stats := p.TakeStats(); stats != (Stats{Steps: 2, Losses: 2, LossSum: 5}) || p.TakeStats() != (Stats{}) {
		t.Errorf("got %+v", stats)
	}
}

// JSON cannot say these, but protobuf can.
func TestProtobufOddities(t *testing.T) {
	for _, model := range []string{`{"loss":{"type":"squared"},"rule":{"type":"coin"}}`, `{"loss":{"type":"squared"},"rule":{"type":"coin"},"sparse":true}`} {
		epoch := modelFrom(t, 0, model)
		epoch.Format = event.Protobuf
		p := newPartition(t, epoch)
		named := func(name string, x float64) *eventpb.Vector {
			return &eventpb.Vector{Names: []string{name}, Values: []float64{x}}
		}
		for i, m := range []*eventpb.Event{
			{Gradient: named("a", math.NaN())},
			{Gradient: named("a", 1), Reward: new(math.Inf(1))},
			{Gradient: named("a", 1), Point: named("a", math.NaN())},
			{Features: named("a", 1), Label: new(math.NaN())},
			{Features: named("a", 1), Label: new(1.0), Weight: new(math.NaN())},
			{Op: eventpb.Event_OP_PREDICT, Features: named("a", math.Inf(-1))},
			{Op: eventpb.Event_OP_RESET, Point: named("a", math.NaN())},
			{Op: eventpb.Event_OP_RESET, Point: named("?", 1)},
			{Gradient: named("?", 1)},
		} {
			value, err := proto.Marshal(m)
			must(t, err)
			want := learner.CodeNumber
			if bytes.Contains(value, []byte("\x01?")) {
				value, want = bytes.Replace(value, []byte("\x01?"), []byte("\x01\xff"), 1), learner.CodeCoordinate
			}
			if r := p.Apply(&Record{Key: []byte("k"), Value: value}); r.Reason != want {
				t.Errorf("%s, event %d: got %s", model, i, p.describe(r))
			}
		}
	}
}

func TestBadHistoriesAreRefused(t *testing.T) {
	for cause, epochs := range map[string][]Epoch{
		"at least one":      nil,
		"unknown format":    {{Config: Config{Format: "avro"}}},
		"cannot follow one": {{From: 2}, {From: 1}},
	} {
		if _, err := New(epochs); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

// FuzzApply checks that any pair of records gives outputs that can be read and
// states that load, and that a rejection has a known reason and changes nothing.
func FuzzApply(f *testing.F) {
	var models []string
	for _, name := range []string{"box", "simplex", "examples", "sparse"} {
		for _, r := range randomLog(rand.New(rand.NewPCG(5, 6)), problems[name].step)[:30] {
			f.Add(uint8(len(models)), []byte(`{"op":"get"}`), r.Value)
		}
		models = append(models, problems[name].models[0])
	}
	f.Fuzz(func(t *testing.T, model uint8, first, second []byte) {
		p := newPartition(t, modelFrom(t, 0, models[int(model)%len(models)]))
		for i, value := range [][]byte{first, second, first} {
			before := slices.Clone(p.stored["k"])
			r := p.Apply(&Record{Key: []byte("k"), Value: value, Offset: int64(i)})
			p.describe(r)
			if k := p.cache.get("k"); k != nil {
				p.cache.changed(k)
			}
			p.save()
			if r.Kind == Rejected && (!slices.Contains(Reasons(), r.Reason) || !slices.Equal(p.stored["k"], before)) {
				t.Fatalf("%s has no known reason, or changed the key", p.describe(r))
			}
			storedStatus(p, "k", i)
		}
	})
}
