package learner_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/field"
	"github.com/ogd/ogd/learner/rule"
	"github.com/ogd/ogd/learner/set"
)

func TestResetProjectsItsPointAndStartsAgain(t *testing.T) {
	k, fresh := newKey(t, routing), newKey(t, routing)
	k.push(5, -5)
	k.must(k.Reset(object("us eu", 0.75, 0.5), &k.w))
	k.wantPoint(0, 0.375, 0.625)
	k.wantRefusal(learner.CodeCoordinate, "leaves out", func() error { return k.Reset(object("us", 1), &k.w) })
	k.wantRefusal(learner.CodeNumber, "NaN", func() error { return k.Reset(array(1, math.NaN()), &k.w) })
	k.must(k.Reset(learner.Vector{}, &k.w))
	k.push(0.001, 0)
	fresh.push(0.001, 0)
	k.wantPoint(0, fresh.point()...)
	if s := k.status(); s.Round != 5 || s.Steps != 2 || s.Bound != fresh.status().Bound {
		t.Errorf("status %+v", s)
	}
}

func TestConfigureGivesOneKeyItsOwnSetAndRule(t *testing.T) {
	k := newKey(t, routing)
	k.push(1, 0)
	k.configure("type: simplex, upper: {us: 0.25}")
	k.wantPoint(0, 0.75, 0.25)
	k.must(k.Configure(nil, &rule.Spec{Type: "constant", Rate: new(0.25)}, &k.w))
	k.restore()
	if s := k.status(); s.Round != 4 || s.Rule != "constant" || s.Regret != 0 || s.Bound != 0 {
		t.Errorf("status %+v", s)
	}
	k.push(0, 1)
	k.wantPoint(0, 0.875, 0.125)
	if got := k.model.New().Point(); !slices.Equal(got, []float64{0.5, 0.5}) {
		t.Errorf("another key starts at %v", got)
	}
	for phrase, call := range map[string]func() error{
		"a set, a rule or both": func() error { return k.Configure(nil, nil, &k.w) },
		"needs a box":           func() error { return k.Configure(nil, &rule.Spec{Type: "adagrad"}, &k.w) },
		"radius":                func() error { return k.Configure(&set.Spec{Type: "ball", Radius: math.NaN()}, nil, &k.w) },
		"upper":                 func() error { return k.Configure(&set.Spec{Type: "box", Upper: set.Array(1, 2, 3)}, nil, &k.w) },
	} {
		k.wantRefusal(learner.CodeModel, phrase, call)
	}
}

func TestAKeyMayBeConfiguredBeforeItHasAShape(t *testing.T) {
	k := newKey(t, "")
	k.configure("type: simplex, total: 6")
	k.restore()
	k.push(0, 0, 0)
	k.wantPoint(0, 2, 2, 2)

	k = newKey(t, "")
	k.configure("type: box, lower: [0, 0], upper: [2, 4]")
	k.wantPoint(0, 1, 2)
}

func TestEveryRuleKeepsItsPointThroughAChangeOfSet(t *testing.T) {
	forEachPairing(t, func(t *testing.T, p pairing) {
		if p.setSpec == "" {
			return
		}
		k, rng := p.start(t), seeded(19)
		for range 30 {
			k.step(p.feedback(noise(rng, 3)))
		}
		before := k.point()
		k.configure(p.setSpec)
		if p.rule.Type == "arms" {
			k.wantPoint(1e-6, before...) // It computes its shares again, from the boundary that the last step moved.
		} else {
			k.wantPoint(1e-9, before...)
		}
		k.step(p.feedback(noise(rng, 3)))
		p.wantFeasible(k)
	})
}

func TestMoveAddsAndRemovesNamedCoordinates(t *testing.T) {
	k := newKey(t, routing)
	k.must(k.Reset(array(0.25, 0.75), &k.w))
	k.move("coordinates: [asia, us, eu], set: {type: simplex}")
	k.wantPoint(0, 0, 0.75, 0.25)
	k.move("coordinates: [asia, eu], set: {type: simplex}")
	k.wantPoint(0, 0.375, 0.625)
	k.move("coordinates: [eu, uk], set: {type: box, lower: 0, upper: 8}")
	k.wantPoint(0, 0.625, 4)
	if k.Round() != 2 {
		t.Errorf("round %d, want 2", k.Round())
	}
}

func TestMoveKeepsADrainedCoordinateDrained(t *testing.T) {
	for _, upper := range []string{"[1, 0, 1]", "{us: 0, asia: 1}"} {
		k := newKey(t, "coordinates: [eu, us, asia], set: {type: simplex}")
		k.configure("type: simplex, upper: " + upper)
		k.move("coordinates: [us, uk, eu], set: {type: simplex}")
		k.push(-100, 0, 0)
		k.wantPoint(1e-12, 0, 0.25, 0.75)
	}
}

func TestMoveKeepsWhatItCan(t *testing.T) {
	const box, adaptive = "set: {type: box, lower: -1, upper: 1}", ", rule: {type: adaptive}"
	for _, c := range []struct {
		model            string
		stepSize, regret bool
	}{
		{box + adaptive + ", id_window: 5, dimension: 1, start: [0.5]", true, true},
		{"set: {type: box, lower: -1, upper: 1.01}" + adaptive, true, false},
		{box, true, true},
		{box + ", rule: {type: adagrad}", false, false},
	} {
		k := newKey(t, box+adaptive)
		for range 1000 {
			k.push(1)
		}
		k.move(c.model)
		k.wantPoint(0, -1)
		regret, _ := k.Regret(&k.w)
		k.push(-1)
		if small := k.point()[0] < -0.9; small != c.stepSize || (regret == 1) != c.regret {
			t.Errorf("%s: regret %g, and the next point is %v", c.model, regret, k.point())
		}
	}
}

func TestMoveLosesNothingToASetThatCannotHoldTheKey(t *testing.T) {
	for _, model := range []string{"set: {type: simplex}", ""} {
		k := newKey(t, model)
		k.must(k.Reset(array(0.5, 0.5, 0, 0), &k.w))
		k.move("set: {type: simplex, lower: 0.3}")
		k.wantPoint(0, 0.5, 0.5, 0, 0)
		k.move("set: {type: simplex, lower: 0.125}")
		k.wantPoint(0, 0.375, 0.375, 0.125, 0.125)
	}
}

func TestAWallAddedAfterARunawayHoldsCoin(t *testing.T) {
	k := newKey(t, "")
	for range 1000 {
		k.push(1)
	}
	k.configure("type: box, lower: 0")
	k.push(-1)
	k.wantPoint(1, 0)
}

func TestMoveKeepsAGrownKeysPredictions(t *testing.T) {
	const model = "categorical: [city], loss: {type: squared}"
	k, rng := newKey(t, model), seeded(20)
	f := example(object("x", 2), 0, learner.Category{Name: "city", Value: "Oslo"})
	for range 100 {
		k.step(example(object("x", rng.Float64()), 50+rng.Float64(), f.Categories...))
	}
	want, err := k.Predict(f, &k.w)
	k.must(err)
	for _, next := range []string{model + ", coordinates: [w, x]", "categorical: [city], loss: {type: absolute}"} {
		k.move(next)
		if got, err := k.Predict(f, &k.w); err != nil || math.Abs(got.Prediction-want.Prediction) > 1e-6 {
			t.Errorf("%s: prediction %g, %v; want %g", next, got.Prediction, err, want.Prediction)
		}
	}
}

func TestFollowsRefusesAChangedDimension(t *testing.T) {
	for _, c := range [][3]string{
		{"dimension: 2", "dimension: 3", "dimension"},
		{"dimension: 2", "coordinates: [a, b, c]", "dimension"},
		{"start: [1, 2]", "set: {type: box, upper: [1]}", "dimension"},
		{"", "sparse: true", "sparse"},
	} {
		err, _ := errors.AsType[*field.Error](newModel(t, c[1]).Follows(newModel(t, c[0])))
		if err == nil || err.Field() != c[2] {
			t.Errorf("from %s to %s: got %v", c[0], c[1], err)
		}
	}
}

func TestSeedGoesOnFromAPublishedPoint(t *testing.T) {
	for _, model := range []string{"loss: {type: squared}", "sparse: true, loss: {type: squared}", "coordinates: [a], categorical: [b], loss: {type: squared}"} {
		k := newKey(t, model)
		k.wantRefusal(learner.CodeRound, "round", func() error { return k.Seed(0, object("a", 1), 0, &k.w) })
		k.must(k.Seed(41, object("a b=1", 2, 3), 10, &k.w))
		k.restore()
		if r := k.step(example(object("a b=1", 1, 1), 15)); math.Abs(r.Prediction-15) > 1e-9 || k.Round() != 42 {
			t.Errorf("%s: prediction %g in round %d", model, r.Prediction, k.Round())
		}
	}
}

func TestDefaultRules(t *testing.T) {
	for model, want := range map[string]string{
		"set: {type: simplex}, loss: {type: log_wealth}":                    "exponentiated",
		"set: {type: budget, costs: 1, limit: 1}, loss: {type: log_wealth}": "gradual",
		"set: {type: ball, radius: 1}, loss: {type: squared}":               "blend",
		"sparse: true, set: {type: box, lower: 0, upper: 1}":                "gradual",
		"loss: {type: hinge}":                               "auto",
		"set: {type: box, lower: 0}, loss: {type: squared}": "coin",
		"": "coin",
	} {
		if got := newKey(t, model).status().Rule; got != want {
			t.Errorf("%s: rule %s, want %s", model, got, want)
		}
	}
}

func TestBadSpecsNameTheirFieldAndTheFix(t *testing.T) {
	for _, c := range [][3]string{
		{"dimension: -1", "dimension", "give 1 to"},
		{"dimension: 3, coordinates: [a]", "dimension", "remove dimension"},
		{"coordinates: [a, a]", "coordinates", "twice"},
		{"coordinates: [a, '']", "coordinates", "empty"},
		{"dimension: 2, start: [1]", "start", "start"},
		{"start: [.inf]", "start", "finite"},
		{"start: .inf", "start", "finite"},
		{"id_window: -1", "id_window", "give 0 to"},
		{"vocabulary: 1000000", "vocabulary", "sparse"},
		{"categorical: [a]", "categorical", "need a loss"},
		{"categorical: [a], dimension: 2, loss: {type: squared}", "categorical", "named"},
		{"sparse: true, dimension: 2", "sparse", "remove dimension"},
		{"sparse: true, set: {type: simplex}", "set", "box"},
		{"sparse: true, rule: {type: strongly_convex, modulus: 1}", "rule.type", "use coin"},
		{"dimension: 3, set: {type: simplex, lower: 0.4}", "set.lower", "1.2"},
		{"loss: {type: pinball}", "loss.quantile", "quantile"},
		{"loss: {type: linear}", "loss.type", "bounded set"},
		{"loss: {type: log_wealth}", "loss.type", "simplex"},
		{"rule: {}", "rule.type", "choose one of"},
		{"rule: {type: adam}", "rule.type", "adaptive, "},
		{"rule: {type: adaptive}", "rule.type", "needs a bounded set; for this model use coin"},
		{"rule: {type: auto}", "rule.type", "use coin"},
		{"rule: {type: adagrad}, set: {type: simplex}", "rule.type", "use gradual"},
		{"rule: {type: exponentiated}, set: {type: simplex, lower: -1}, dimension: 2", "rule.type", "use gradual"},
		{"rule: {type: constant}", "rule.rate", "needs rate"},
		{"rule: {type: constant, rate: 0}", "rule.rate", "positive"},
		{"rule: {type: constant, rate: .nan}", "rule.rate", "positive"},
		{"rule: {type: coin, rate: 1}", "rule.rate", "does not use"},
		{"rule: {type: fixed_horizon, horizon: 1.5, gradient_bound: 1}", "rule.horizon", "whole number"},
	} {
		_, err := learner.NewModel(parse[learner.Spec](c[0]))
		if e, ok := errors.AsType[*field.Error](err); !ok || e.Field() != c[1] || !strings.Contains(e.Error(), c[2]) {
			t.Errorf("%s: got %#v (%v), want %q about %s", c[0], err, err, c[2], c[1])
		}
	}
}

func TestAKeysOwnMatrixIsLimited(t *testing.T) {
	const n = 128
	k, spec := newKey(t, "dimension: 128, set: {type: ball, radius: 1}"), &set.Spec{Type: "polytope", B: set.Number(1)}
	for range learner.MaxOwnMatrixCells/n + 1 {
		spec.A = append(spec.A, set.Array(make([]float64, n)...))
	}
	k.wantRefusal(learner.CodeModel, "513 rows of 128 coordinates", func() error { return k.Configure(spec, nil, &k.w) })
}
