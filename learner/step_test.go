package learner_test

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/rule"
	"github.com/ogd/ogd/learner/set"
)

const (
	routing    = "coordinates: [eu, us], set: {type: simplex}"
	regression = "loss: {type: squared}, rule: {type: constant, rate: 0.25}"
)

func TestBadFeedbackIsRefusedWithItsCause(t *testing.T) {
	type feedback = learner.Feedback
	const ball, bandit = "set: {type: ball, radius: 1}", routing + ", rule: {type: bandit}"
	red := learner.Category{Name: "colour", Value: "red"}
	for _, c := range []struct {
		model, code, phrase string
		feedback            *feedback
	}{
		{routing, learner.CodeFeedback, "no gradient, features", &feedback{}},
		{routing, learner.CodeFeedback, "use rule bandit", &feedback{HasLoss: true}},
		{routing, learner.CodeFeedback, "has no loss", example(array(1, 2), 1)},
		{regression, learner.CodeFeedback, "one or the other", &feedback{Gradient: array(1), HasLabel: true}},
		{"loss: {type: squared}", learner.CodeFeedback, "not a gradient", gradient(1)},
		{bandit, learner.CodeFeedback, "loss alone", gradient(1, 2)},
		{"dimension: 2, " + regression, learner.CodeFeedback, "no features", &feedback{HasLabel: true}},
		{routing, learner.CodeDimension, "length 3", gradient(1, 2, 3)},
		{ball, learner.CodeDimension, "empty", &feedback{Gradient: array()}},
		{ball, learner.CodeDimension, "limit", gradient(make([]float64, learner.MaxDimension+1)...)},
		{ball, learner.CodeDimension, "1 names for 2", &feedback{Gradient: object("a", 1, 2)}},
		{ball + ", rule: {type: bandit}", learner.CodeDimension, "give the model a dimension", &feedback{HasLoss: true}},
		{"dimension: 1", learner.CodeDimension, "by name", &feedback{Gradient: object("a", 1)}},
		{routing, learner.CodeDimension, "point has length 1", &feedback{Gradient: array(1, 2), Played: array(1)}},
		{routing, learner.CodeCoordinate, `point leaves out "us"`, &feedback{Gradient: array(1, 2), Played: object("eu", 1)}},
		{routing, learner.CodeCoordinate, `leaves out "eu"`, &feedback{Gradient: object("us", 1)}},
		{routing, learner.CodeCoordinate, `"us" twice`, &feedback{Gradient: object("us us", 1, 2)}},
		{routing, learner.CodeCoordinate, `"uk", which is not`, &feedback{Gradient: object("eu uk", 1, 2)}},
		{routing + ", loss: {type: log_wealth}", learner.CodeCoordinate, `leaves out "us"`, &feedback{Features: object("eu", 1)}},
		{"coordinates: [a], " + regression, learner.CodeCoordinate, `"b", which is not`, example(object("a b", 1, 2), 1)},
		{regression, learner.CodeCoordinate, "twice", example(object("a a", 1, 2), 1)},
		{regression, learner.CodeCoordinate, "longer than", example(object(strings.Repeat("a", 2000), 1), 1)},
		{"sparse: true", learner.CodeCoordinate, "twice", &feedback{Gradient: object("a b a", 1, 2, 3)}},
		{"sparse: true", learner.CodeCoordinate, "not UTF-8", &feedback{Gradient: object("\xff", 1)}},
		{"set: {type: simplex, lower: 0.4}", learner.CodeCoordinate, "event's 3 coordinates", gradient(1, 2, 3)},
		{routing, learner.CodeNumber, "gradient[1] is NaN", gradient(1, math.NaN())},
		{routing, learner.CodeNumber, `gradient "us" is 1e+308`, &feedback{Gradient: object("eu us", 1, 1e308)}},
		{regression, learner.CodeNumber, "label is +Inf", example(array(1), math.Inf(1))},
		{regression, learner.CodeNumber, "weight is -1", &feedback{HasLabel: true, Weight: -1, HasWeight: true}},
		{bandit, learner.CodeNumber, "loss is NaN", &feedback{Loss: math.NaN(), HasLoss: true}},
		{regression, learner.CodeLabel, "no label", &feedback{Features: array(1)}},
		{"loss: {type: logistic}", learner.CodeLabel, "2", example(array(1), 2)},
		{routing, learner.CodeRound, "round 2", &feedback{Gradient: array(1, 2), Round: 2}},
		{"categorical: [colour], " + regression, learner.CodeCoordinate, `"colour" twice`, example(object("colour", 1), 1, red)},
		{regression, learner.CodeCategory, "model.categorical", example(object("a", 1), 1, red)},
		{routing + ", loss: {type: log_wealth}", learner.CodeDomain, "", &feedback{Features: array(0, 0)}},
		{regression, learner.CodeOverflow, "too large", example(array(1e100), 1e100)},
	} {
		t.Run(c.phrase, func(t *testing.T) { newKey(t, c.model).wantStepRefused(c.code, c.phrase, c.feedback) })
	}
}

func TestNumbersNearOverflowNeverBreakAKey(t *testing.T) {
	forEachPairing(t, func(t *testing.T, p pairing) {
		k, rng := p.start(t), seeded(12)
		for range 60 {
			f := p.feedback(times([]float64{1, 1e-300, 1e50, 1e99, 1e160, 1e307}[rng.IntN(6)], noise(rng, 3)))
			before := k.stored()
			if _, err := k.Step(f, &k.w); err != nil && !slices.Equal(k.stored(), before) {
				t.Fatalf("%v, and the key changed", err)
			}
			k.restore() // which refuses a number that is not finite
			p.wantFeasible(k)
		}
	})
}

func TestAProposalChangesNothingUntilItIsCommitted(t *testing.T) {
	for _, model := range []string{regression, "sparse: true, vocabulary: 2, " + regression, "loss: {type: squared}"} {
		k, direct := newKey(t, model), newKey(t, model)
		for _, f := range []*learner.Feedback{example(object("a", 1), 2), example(object("a", 1), 2), example(object("b c", 1, 1), 2)} {
			before := k.stored()
			k.must(k.Propose(&k.w).Predict(f))
			k.must(k.Propose(&k.w).Reset(learner.Vector{}, 0))
			k.must(k.Propose(&k.w).Configure(nil, &rule.Spec{Type: "coin"}))
			p := k.Propose(&k.w)
			k.must(p.Step(f))
			if p.Next().Round() != k.Round()+1 || !slices.Equal(k.stored(), before) {
				t.Errorf("%s: round %d is proposed to a key in round %d, or the key changed", model, p.Next().Round(), k.Round())
			}
			p.Commit()
			if direct.step(f); !slices.Equal(k.stored(), direct.stored()) {
				t.Errorf("%s: a committed proposal differs from a step", model)
			}
		}
	}
}

func TestANilScratchServesEveryMethod(t *testing.T) {
	k, l := newKey(t, routing), newModel(t, routing).New()
	box := &set.Spec{Type: "box", Lower: set.Number(0), Upper: set.Number(1)}
	for _, c := range []struct {
		l *learner.Learner
		w *learner.Scratch
	}{{k.Learner, &k.w}, {l, nil}} {
		k.must(c.l.Seed(5, array(0.3, 0.7), 0, c.w))
		k.must(c.l.Reset(array(0.4, 0.6), c.w))
		k.must(c.l.Configure(box, nil, c.w))
		c.l.Move(newModel(t, routing+", loss: {type: squared}"), c.w)
		_, err := c.l.Step(example(array(1, 2), 3), c.w)
		k.must(err)
		_, err = c.l.Predict(example(array(1, 2), 3), c.w)
		k.must(err)
	}
	if got, want := fmt.Sprint(l.Status(nil)), fmt.Sprint(k.status()); got != want {
		t.Errorf("with no scratch %s, and with one %s", got, want)
	}
}

func TestANumberCountsWithoutItsFlag(t *testing.T) {
	flagged, bare := newKey(t, regression), newKey(t, regression)
	flagged.step(&learner.Feedback{Features: array(1), Label: 2, Weight: 3, HasLabel: true, HasWeight: true})
	bare.step(&learner.Feedback{Features: array(1), Label: 2, Weight: 3})
	flagged.step(&learner.Feedback{Gradient: array(1), Loss: 4, HasLoss: true})
	bare.step(&learner.Feedback{Gradient: array(1), Loss: 4})
	if !slices.Equal(flagged.stored(), bare.stored()) {
		t.Errorf("with flags %+v, and without %+v", flagged.status(), bare.status())
	}
}

func TestNamesMayComeInAnyOrderOrNotAtAll(t *testing.T) {
	k := newKey(t, "rule: {type: constant, rate: 1}")
	k.wantPoint(0)
	buffer := []byte("ba")
	k.step(&learner.Feedback{Gradient: learner.Vector{Values: []float64{1, 2}, Names: []string{unsafe.String(&buffer[0], 1), unsafe.String(&buffer[1], 1)}}})
	copy(buffer, "xy")
	k.step(&learner.Feedback{Gradient: object("a b", 20, 10)})
	k.push(100, 200)
	k.wantNames("b", "a")
	k.wantPoint(0, -111, -222)
}

func TestWeightMultipliesTheLossAndItsGradient(t *testing.T) {
	k := newKey(t, regression)
	r := k.step(&learner.Feedback{Label: 2, HasLabel: true, Weight: 3, HasWeight: true})
	if r.Loss != 12 || r.Prediction != 0 || !r.HasLoss || !r.HasPrediction {
		t.Errorf("result %+v, want the prediction 0 and loss 12", r)
	}
	k.wantPoint(0, 3)
	k.step(&learner.Feedback{Label: 9, HasLabel: true, HasWeight: true})
	k.wantPoint(0, 3)
}

func TestALateExampleIsLearntAtThePlayedPoint(t *testing.T) {
	k := newKey(t, regression)
	k.step(example(array(1), 2))
	k.step(&learner.Feedback{Label: 2, HasLabel: true, Round: 1, Played: array(0)})
	k.wantPoint(0, 2)
}

func TestThePublishedPointMakesTheNextPrediction(t *testing.T) {
	for _, model := range []string{"loss: {type: squared}", regression} {
		k, rng := newKey(t, "dimension: 2, "+model), seeded(13)
		for range 50 {
			f := example(array(noise(rng, 2)...), 5+rng.NormFloat64())
			intercept, _ := k.Intercept()
			want, before := intercept+floats.Dot(k.point(), f.Features.Values), k.status()
			r, err := k.Predict(&learner.Feedback{Features: f.Features}, &k.w)
			k.must(err)
			if after := k.status(); after.Round != before.Round || !slices.Equal(after.Point.Values, before.Point.Values) {
				t.Fatalf("%s: a prediction moved the key", model)
			}
			if stepped := k.step(f); math.Abs(r.Prediction-want) > 1e-9 || stepped.Prediction != r.Prediction {
				t.Fatalf("%s: predictions %g and %g, want %g", model, r.Prediction, stepped.Prediction, want)
			}
		}
	}
}

func TestAKeyWithNoSetGrowsUpToItsVocabulary(t *testing.T) {
	k := newKey(t, "vocabulary: 3, "+regression)
	k.step(example(object("a", 1), 2))
	k.step(example(object("b", 1), 4))
	k.restore()
	_, err := k.Predict(&learner.Feedback{Features: object("z", 1)}, &k.w)
	k.must(err)
	k.step(example(object("c d a", 1, 1, 1), 3))
	k.step(example(object("e b", 1, 1), 4))
	k.wantNames("a", "b", "c")
	k.wantPoint(0, 2, 3, 1)
	if s := k.status(); s.Ignored != 2 {
		t.Errorf("%d features ignored, want 2", s.Ignored)
	}
}

func TestCategoriesBecomeCoordinates(t *testing.T) {
	city := func(name string) learner.Category { return learner.Category{Name: "city", Value: name} }
	for _, model := range []string{"", "sparse: true, ", "coordinates: [x, city], ", "set: {type: ball, radius: 100}, "} {
		k := newKey(t, model+"categorical: [city, hour], "+regression)
		k.step(example(object("x", 1), 2, city("Oslo")))
		k.step(example(object("hour", 7), 4, city("Rome")))
		k.step(example(learner.Vector{}, 4, learner.Category{Name: "hour", Value: "7"}))
		k.wantNames("x", "city=Oslo", "hour=7", "city=Rome")
		k.wantPoint(0, 1, 1, 3, 2)
	}
}

func TestStatusCountsLossAndCoverage(t *testing.T) {
	k, rng := newKey(t, "set: {type: box, lower: 0, upper: 1}, loss: {type: pinball, quantile: 0.9}"), seeded(14)
	if s := k.status(); s.LossTotal != 0 || !math.IsNaN(s.LossMean) || !math.IsNaN(s.Coverage) || s.Round != 1 {
		t.Errorf("a new key has the status %+v", s)
	}
	total := 0.0
	for range 3000 {
		total += k.step(&learner.Feedback{Label: rng.Float64(), HasLabel: true}).Loss
	}
	k.restore()
	// At the true quantile the mean loss is τ(1 − τ)/2.
	s := k.status()
	if s.Steps != 3000 || s.LossTotal != total || s.LossMean != total/3000 || math.Abs(s.LossRecent-0.045) > 0.01 || math.Abs(s.Coverage-0.9) > 0.01 {
		t.Errorf("status %+v", s)
	}
}

func TestStepsAllocateNothing(t *testing.T) {
	forEachPairing(t, func(t *testing.T, p pairing) {
		k, rng := p.start(t), seeded(15)
		events := make([]*learner.Feedback, 20)
		for i := range events {
			events[i] = p.feedback(noise(rng, 3))
			events[i].Round = 1
		}
		if n := testing.AllocsPerRun(3, func() {
			for _, f := range events {
				k.step(f)
			}
		}); n > 0 {
			t.Errorf("%g allocations in %d steps", n, len(events))
		}
	})
	k := newKey(t, "categorical: [city, hour], loss: {type: squared}")
	f := example(object("hour x", 7, 1), 2, learner.Category{Name: "city", Value: "Oslo"})
	if n := testing.AllocsPerRun(10, func() { k.step(f) }); n > 0 {
		t.Errorf("%g allocations in a step with categories", n)
	}
}

func heapBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestSizeBytesIsSmallAndHonest(t *testing.T) {
	m, w, f := newModel(t, "set: {type: ball, radius: 1}"), new(learner.Scratch), gradient(noise(seeded(16), 16)...)
	keys := make([]*learner.Learner, 10_000)
	before := heapBytes()
	for i := range keys {
		keys[i] = m.New()
		if _, err := keys[i].Step(f, w); err != nil {
			t.Fatal(err)
		}
	}
	measured := (heapBytes() - before) / len(keys)
	if said := keys[0].SizeBytes(); measured > 600 || said < measured*95/100 || said > measured*110/100 {
		t.Errorf("a key takes %d bytes, and says %d", measured, said)
	}
}

func TestGoroutinesShareAModel(t *testing.T) {
	m := newModel(t, "set: {type: simplex}")
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			var w learner.Scratch
			for n := 1; n < 20; n++ {
				l := m.New()
				if _, err := l.Step(gradient(make([]float64, n)...), &w); err != nil || len(l.Point()) != n {
					t.Errorf("dimension %d: point %v, error %v", n, l.Point(), err)
				}
			}
		})
	}
	group.Wait()
}

func TestALabelAloneDoesNotShapeAKeyWithCategories(t *testing.T) {
	k := newKey(t, "categorical: [weekday], loss: {type: squared}")
	k.wantStepRefused(learner.CodeFeedback, "has no features", &learner.Feedback{Label: 1, HasLabel: true})
}
