package learner_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ogd/ogd/learner"
)

const (
	armsRule = ", set: {type: simplex}, rule: {type: arms}"
	abc      = "coordinates: [a, b, c]" + armsRule
)

func rewarded(option learner.Option, reward float64) *learner.Feedback {
	return &learner.Feedback{Chosen: option, Loss: -reward, HasLoss: true, AsReward: true}
}

func called(name string) learner.Option { return learner.Option{Name: name} }

func (k *key) decide(f *learner.Feedback, seed uint64) learner.Result {
	r, err := k.Decide(f, seed, &k.w)
	k.must(err)
	if r.Shares == nil {
		r.Shares = k.Point()
	}
	r.Shares = slices.Clone(r.Shares)
	return r
}

func (k *key) wantCounts(want ...float64) {
	k.t.Helper()
	var got []float64
	for _, o := range k.status().Options {
		got = append(got, o.Count)
	}
	if !slices.Equal(got, want) {
		k.t.Errorf("counts %v, want %v", got, want)
	}
}

func TestOutcomesThatAreRefused(t *testing.T) {
	a := called("a")
	for _, c := range []struct {
		model, code, phrase string
		f                   *learner.Feedback
	}{
		{"coordinates: [a, b], set: {type: simplex}", learner.CodeFeedback, "names no rule", rewarded(a, 1)},
		{"dimension: 2, set: {type: simplex}, rule: {type: bandit}", learner.CodeFeedback, "use rule arms to find the best option, or balance", rewarded(a, 1)},
		{abc, learner.CodeFeedback, `send "chosen"`, gradient(1, 2, 3)},
		{abc, learner.CodeFeedback, "no outcome", &learner.Feedback{Chosen: a}},
		{abc, learner.CodeCoordinate, `"z", which is not among`, rewarded(called("z"), 1)},
		{abc, learner.CodeCoordinate, "positions 0 to 2", rewarded(learner.OptionAt(3), 1)},
		{abc, learner.CodeNumber, "probability is 25", &learner.Feedback{Chosen: a, Loss: 1, Probability: 25}},
		{abc, learner.CodeCoordinate, "twice", &learner.Feedback{Chosen: a, Loss: 1, Features: object("x x", 1, 2)}},
		{abc, learner.CodeCategory, "model.categorical", &learner.Feedback{Chosen: a, Loss: 1, Categories: []learner.Category{{Name: "town", Value: "Oslo"}}}},
		{abc, learner.CodeDimension, "room for 256", &learner.Feedback{Chosen: a, Loss: 1, Features: array(make([]float64, 257)...)}},
		{"dimension: 2" + armsRule, learner.CodeCoordinate, "have no names", rewarded(a, 1)},
		{armsRule[2:], learner.CodeDimension, "no options yet", rewarded(a, 1)},
	} {
		newKey(t, c.model).wantStepRefused(c.code, c.phrase, c.f)
	}
}

func TestStatusGivesEstimatesAsTheUserGaveOutcomes(t *testing.T) {
	k := newKey(t, abc)
	k.step(rewarded(called("a"), 10))
	k.step(&learner.Feedback{Chosen: learner.OptionAt(0), Loss: -20, AsReward: true, Weight: 3})
	k.restore()
	s := k.status()
	if a := s.Options[0]; !s.Rewards || a.Name != "a" || a.Count != 4 || math.Abs(a.Estimate-17.5) > 0.01 || !math.IsNaN(s.Options[1].Estimate) || !math.IsNaN(s.Bound) {
		t.Errorf("status %+v", s)
	}
	k.step(&learner.Feedback{Chosen: called("b"), Loss: 7})
	if s = k.status(); s.Rewards || s.Options[1].Estimate != 7 {
		t.Errorf("after a loss, status %+v", s)
	}
}

func TestDecisionsAreIndependentDrawsThatChangeNothing(t *testing.T) {
	k := newKey(t, "coordinates: [a, b, c], set: {type: simplex, total: 10}, start: [7, 0, 3]")
	stored, pairs, last := k.stored(), map[string]float64{}, "a"
	const draws = 20000
	for seed := range uint64(draws) {
		r := k.decide(new(learner.Feedback), seed)
		if want := r.Shares[r.Chosen.Position] / 10; r.Probability != want || r.Chosen.Name != k.Names()[r.Chosen.Position] {
			t.Fatalf("drew %+v", r)
		}
		pairs[last+r.Chosen.Name]++
		last = r.Chosen.Name
	}
	for pair, want := range map[string]float64{"aa": 0.49, "ac": 0.21, "ca": 0.21, "cc": 0.09} {
		if got := pairs[pair] / draws; math.Abs(got-want) > 0.015 || len(pairs) != 4 {
			t.Errorf("%s follow each other in %g of draws, want %g; all: %v", pair, got, want, pairs)
		}
	}
	if !slices.Equal(k.stored(), stored) {
		t.Error("the decisions changed the key")
	}
	for _, model := range []string{"dimension: 2, set: {type: ball, radius: 1}", "dimension: 2, set: {type: simplex, lower: -1}"} {
		k := newKey(t, model)
		k.wantRefusal(learner.CodeFeedback, "simplex", func() error { _, err := k.Decide(new(learner.Feedback), 1, nil); return err })
	}
}

func TestLateOutcomesOfRemovedOptionsAreAcceptedAndIgnored(t *testing.T) {
	k := newKey(t, abc)
	for _, name := range k.Names() {
		k.step(rewarded(called(name), 1))
	}
	k.move("coordinates: [b, c]" + armsRule)
	at := func(position int, round int64) *learner.Feedback {
		f := rewarded(learner.OptionAt(position), 1)
		f.Round = round
		return f
	}
	k.step(rewarded(called("a"), 1e9))
	k.step(at(0, 2)) // a, as the options stood in round 2
	k.step(at(1, 4)) // b or c: round 4 was published with both lists
	k.wantCounts(1, 1)
	k.step(at(1, 2))
	k.wantCounts(2, 1)
	k.step(at(2, 0)) // only the earlier list has this position
	k.step(at(1, 5))
	k.wantCounts(2, 3)

	k.move("coordinates: [c, d]" + armsRule)
	k.step(rewarded(called("a"), 1))
	k.step(rewarded(called("b"), 1))
	k.wantCounts(3, 0)
	k.wantStepRefused(learner.CodeCoordinate, "not among", rewarded(called("e"), 1))
}

func TestAFullContextIgnoresNewFeatures(t *testing.T) {
	k := newKey(t, "dimension: 1000"+armsRule)
	f := rewarded(learner.OptionAt(0), 1)
	for i := range 50 {
		f.Features.Names, f.Features.Values = append(f.Features.Names, fmt.Sprint(i)), append(f.Features.Values, 1)
	}
	k.step(f)
	if s := k.status(); s.Ignored != 50-42 || k.SizeBytes() > 9*learner.MaxContextNumbers {
		t.Errorf("%d features were ignored, and the key takes %d bytes", s.Ignored, k.SizeBytes())
	}
	k.move("dimension: 1000, vocabulary: 5" + armsRule)
}

func TestFeaturesKeepTheFormThatTheKeyLearntFrom(t *testing.T) {
	k, f := newKey(t, abc), rewarded(called("a"), 1)
	f.Features = array(1, 2)
	k.step(f)
	for phrase, features := range map[string]learner.Vector{"length 3": array(1, 2, 3), "by name": object("x", 1)} {
		f.Features = features
		k.wantStepRefused(learner.CodeDimension, phrase, f)
	}
	k.must(k.Reset(learner.Vector{}, nil))
	k.step(f)
}

func BenchmarkArms(b *testing.B) {
	for _, c := range []struct{ options, features int }{{10, 0}, {1000, 0}, {10, 8}, {10, 64}} {
		k, rng := newKey(b, fmt.Sprintf("dimension: %d%s", c.options, armsRule)), seeded(1)
		events := make([]*learner.Feedback, 4096)
		for i := range events {
			option := rng.IntN(c.options)
			if events[i] = rewarded(learner.OptionAt(option), float64(option)/20+rng.NormFloat64()); c.features > 0 {
				events[i].Features = array(noise(rng, c.features)...)
			}
			k.step(events[i])
		}
		name := strings.Trim(fmt.Sprintf("%+v", c), "{}")
		b.Run("step/"+name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				k.step(events[i%len(events)])
			}
		})
		b.Run("decide/"+name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				_, _ = k.Decide(events[i%len(events)], uint64(i), &k.w)
			}
		})
	}
}

func TestOutcomesFromBeforeAResetTeachNothing(t *testing.T) {
	for _, name := range []string{"arms", "balance"} {
		k := newKey(t, "coordinates: [a, b], set: {type: simplex}, rule: {type: "+name+"}")
		k.must(k.Reset(array(0.9, 0.1), &k.w))
		k.restore()
		for range 20 {
			k.step(&learner.Feedback{Chosen: called("a"), Loss: 1e9, Round: 1})
		}
		k.wantPoint(1e-12, 0.9, 0.1)
		if k.step(&learner.Feedback{Chosen: called("a"), Loss: 3, Round: 2}); k.status().Options[0].Estimate != 3 {
			t.Errorf("%s: got %+v", name, k.status().Options)
		}
	}
}
