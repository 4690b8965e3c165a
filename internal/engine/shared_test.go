package engine

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ogd/ogd/event"
)

const sharedModel = `{"loss":{"type":"squared"},"shared":true,"categorical":["kind"]}`

// shopEvent returns an example of a shop, whose sales are 50 + 3x + its own number.
func shopEvent(rng *rand.Rand, shop, kinds int) string {
	x := rng.NormFloat64()
	return fmt.Sprintf(`{"features":{"x":%v,"kind":"k%d"},"label":%v}`, x, rng.IntN(kinds), 50+3*x+float64(shop)+rng.NormFloat64())
}

// withShops returns a partition in which ten shops have had 30 events each.
func withShops(t *testing.T, epochs ...Epoch) *partition {
	p, rng := newPartition(t, epochs...), rand.New(rand.NewPCG(1, 2))
	for offset := range 300 {
		p.batch(record(offset, fmt.Sprint(offset%10), shopEvent(rng, offset%10, 2)))
	}
	p.save()
	return p
}

type sharedOutput struct {
	Point                 map[string]float64
	Intercept, Prediction float64
}

func parseShared(t *testing.T, line string) (out sharedOutput) {
	t.Helper()
	if err := json.Unmarshal([]byte(line), &out); err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return out
}

const askAboutOne = `{"op":"predict","features":{"x":1,"kind":"k0"}}`

func (p *partition) predictionOf(t *testing.T, key string) float64 {
	return parseShared(t, p.batch(record(1000, key, askAboutOne))[0]).Prediction
}

func TestOnlyTheLogDecidesWhatSharedKeysLearn(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	epochs := []Epoch{
		modelFrom(t, 0, sharedModel),
		modelFrom(t, 150, strings.Replace(sharedModel, "true", `true,"id_window":5`, 1)),
		modelFrom(t, 220, strings.Replace(sharedModel, "true", `true,"join":{"window":"1s","default":50}`, 1)),
		modelFrom(t, 300, strings.Replace(sharedModel, "true", "false", 1)),
		modelFrom(t, 330, sharedModel),
		modelFrom(t, 450, strings.Replace(sharedModel, `"squared"`, `"pinball","quantile":0.9`, 1)),
	}
	others := []string{askAboutOne, askAboutOne, `{"op":"get"}`, `{"op":"reset"}`, `{"op":"delete"}`, `{"op":"freeze"}`, `{"op":"thaw"}`, `{"op":"thaw"}`,
		`{"op":"configure","rule":{"type":"coin"}}`, `{"op":"configure","rule":{"type":"auto"}}`, `{"features":[1,2],"label":1}`, `{"label":1}`}
	var log []Record
	for offset := range 600 {
		shop := rng.IntN(1 + offset/20)
		value := shopEvent(rng, shop, 1+offset/100)
		if offset > 0 && rng.IntN(4) == 0 {
			value = others[rng.IntN(len(others))]
		}
		if 220 <= offset && offset < 300 && offset%2 == 0 {
			value = fmt.Sprintf(`{"id":"r%d","time":%d,%s`, offset, 1_800_000_000_000+100*offset, askAboutOne[1:])
		}
		log = append(log, record(offset, fmt.Sprint(shop), value))
	}
	want := newPartition(t, epochs...).batch(slices.Clone(log)...)
	for _, size := range []int{1, 7} {
		p := newPartition(t, epochs...)
		var got []string
		for batch := range slices.Chunk(slices.Clone(log), size) {
			got = append(got, p.batch(batch...)...)
			if p.save(); size == 1 {
				p.restart()
			}
			p.Evict(0)
		}
		for i := range want {
			if got[i] != want[i] {
				t.Fatalf("batches of %d, offset %d: got %s, want %s", size, i, got[i], want[i])
			}
		}
	}
}

func TestASharedKeyPublishesItsNextPrediction(t *testing.T) {
	p, rng := withShops(t, modelFrom(t, 0, sharedModel)), rand.New(rand.NewPCG(5, 6))
	for _, value := range []string{shopEvent(rng, 3, 9), `{"op":"get"}`, askAboutOne, `{"op":"freeze"}`, `{"op":"thaw"}`, `{"op":"reset"}`} {
		for _, key := range []string{"3", "new for " + value} {
			p.batch(record(1000, "7", shopEvent(rng, 7, 9)))
			out := parseShared(t, p.batch(record(1000, key, value))[0])
			want := out.Intercept + out.Point["x"] + out.Point["kind=k0"]
			if got := p.predictionOf(t, key); math.Abs(got-want) > 1e-9 || math.Abs(got-57) > 5 {
				t.Errorf("key %q after %s: predicted %v; its point gives %v, and the pool about 57", key, value, got, want)
			}
		}
	}
}

func TestAGetChangesNothingThatSharedKeysLearn(t *testing.T) {
	quiet, asked := newPartition(t, modelFrom(t, 0, sharedModel)), newPartition(t, modelFrom(t, 0, sharedModel))
	rng := rand.New(rand.NewPCG(7, 8))
	for offset := range 300 {
		step := record(offset, fmt.Sprint(offset%10), shopEvent(rng, offset%10, 1+offset/50))
		asked.batch(record(offset, fmt.Sprint(rng.IntN(10)), `{"op":"get"}`))
		if want, got := quiet.batch(step)[0], asked.batch(step)[0]; got != want {
			t.Fatalf("offset %d: got %s, want %s", offset, got, want)
		}
	}
}

func TestAFrozenKeyNeitherFollowsNorTeachesTheCommonModel(t *testing.T) {
	p := withShops(t, modelFrom(t, 0, sharedModel))
	p.batch(record(1000, "3", `{"op":"freeze"}`))
	frozen, other := p.predictionOf(t, "3"), p.predictionOf(t, "4")
	const high = `{"features":{"x":1,"kind":"k0"},"label":62}`
	if p.batch(record(1000, "3", high)); p.predictionOf(t, "4") != other {
		t.Error("a frozen key's label moved another key")
	}
	if p.batch(record(1000, "5", high)); p.predictionOf(t, "4") == other || p.predictionOf(t, "3") != frozen {
		t.Error("a label must move the other keys, except for the frozen one")
	}
}

func TestReadersSeeTheCommonModel(t *testing.T) {
	p := withShops(t, modelFrom(t, 0, sharedModel))
	var ask event.Event
	must(t, ask.Decode(event.JSON, nil, []byte(askAboutOne)))
	for _, ask.Key = range []string{"0", "unknown"} {
		output, err := p.reader().Query(&ask, p.stored[ask.Key], 1000, 0)
		must(t, err)
		if got, want := parseShared(t, string(output)).Prediction, p.predictionOf(t, ask.Key); got != want {
			t.Errorf("key %s: a query gives %v, and an event %v", ask.Key, got, want)
		}
	}
	status, err := p.reader().Inspect("1", p.stored["1"], 1000)
	must(t, err)
	if want := parseShared(t, p.batch(record(1000, "1", `{"op":"get"}`))[0]).Intercept; *status.Intercept != want {
		t.Errorf("the status has the intercept %v, and a get %v", *status.Intercept, want)
	}
}

func TestAKeyThatLosesItsCommonModelGoesOnFromItsPoint(t *testing.T) {
	unshared := strings.Replace(sharedModel, "true", "false", 1)
	from := withShops(t, modelFrom(t, 0, sharedModel))
	portable, err := from.reader().Portable("2", from.stored["2"], 1000)
	must(t, err)
	want, rng := from.predictionOf(t, "2"), rand.New(rand.NewPCG(9, 10))
	another := newPartition(t, modelFrom(t, 0, sharedModel))
	for offset := range 100 {
		another.batch(record(offset, "far", shopEvent(rng, 1000, 2)))
	}
	for name, to := range map[string]*partition{
		"no common model yet":  newPartition(t, modelFrom(t, 0, sharedModel)),
		"another common model": another,
		"a model not shared":   newPartition(t, modelFrom(t, 0, unshared)),
	} {
		to.stored["2"] = portable
		if got := to.predictionOf(t, "2"); got != want {
			t.Errorf("with %s: predicted %v, want %v", name, got, want)
		}
		for range 40 {
			to.batch(record(1000, "2", shopEvent(rng, 2, 2)))
			if got := to.predictionOf(t, "2"); math.Abs(got-55) > 3.5 {
				t.Fatalf("with %s: went on to predict %v, want about 55", name, got)
			}
		}
	}
}
