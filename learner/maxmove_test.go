package learner_test

import (
	"bytes"
	"errors"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/field"
)

// wantMoveWithin checks that no coordinate has moved from before by more than its limit.
func (k *key) wantMoveWithin(before []float64, limits ...float64) {
	for i, x := range before {
		if moved := math.Abs(k.Point()[i] - x); moved > limits[i] {
			k.t.Helper()
			k.t.Fatalf("round %d: coordinate %d moved by %g, above %g", k.Round(), i, moved, limits[i])
		}
	}
}

func TestMaxMoveHoldsEveryRuleThroughRestoresAndChanges(t *testing.T) {
	forEachPairing(t, func(t *testing.T, p pairing) {
		k, twin, rng := p.start(t), p.start(t), seeded(30)
		for _, stage := range []struct {
			setting string
			limits  []float64
		}{
			{", max_move: 0.02", []float64{0.02, 0.02, 0.02}},
			{"", nil},
			{", max_move: [0.1, 0.001, .inf]", []float64{0.1, 0.001, math.Inf(1)}},
		} {
			if p.sparse {
				stage.setting = strings.Replace(stage.setting, "[0.1, 0.001, .inf]", `{"0": 0.1, "1": 0.001}`, 1)
			}
			before := k.point()
			k.move(p.model + stage.setting)
			twin.Move(k.model, &twin.w)
			k.wantPoint(0, before...)
			for range 20 {
				before, f := k.point(), p.feedback(noise(rng, 3))
				k.step(f)
				twin.step(f)
				k.restore()
				p.wantFeasible(k)
				k.wantMoveWithin(before[:len(stage.limits)], stage.limits...)
			}
		}
		if !bytes.Equal(k.stored(), twin.stored()) {
			t.Errorf("the key that was restored after each event differs from its twin")
		}
	})
}

func TestRegretStaysWithinItsBoundUnderMaxMove(t *testing.T) {
	forEachPairing(t, func(t *testing.T, p pairing) {
		if !hasTheorem(p) || math.IsInf(p.set.Diameter(), 1) {
			return
		}
		p.model += ", max_move: 0.003"
		for _, name := range []string{"punishes the move", "turns its coat"} {
			contest(t, p, name, boundedAdversaries[name], 0)
		}
		contest(t, p, "spikes", wildAdversaries["spikes"], 0)
	})
}

func TestMaxMoveStopsAddingToTheBoundOnceStepsAreShort(t *testing.T) {
	const model = "dimension: 3, set: {type: simplex}, rule: {type: adaptive}"
	free, held, rng := newKey(t, model), newKey(t, model+", max_move: 0.1"), seeded(31)
	for range 20_000 {
		g := noise(rng, 3)
		free.push(g...)
		held.push(g...)
	}
	if got, plain := held.status().Bound, free.status().Bound; !(got < 1.3*plain) {
		t.Errorf("bound %g, against %g with no limit", got, plain)
	}
}

func TestRulesStillSettleUnderMaxMove(t *testing.T) {
	target := []float64{0.1, 0.7, 0.2}
	for _, model := range []string{
		"", "rule: {type: ftrl}", "set: {type: simplex}", "set: {type: simplex}, rule: {type: tracking}",
		"set: {type: simplex}, rule: {type: exponentiated}", "set: {type: ball, radius: 1}, rule: {type: coin}",
	} {
		t.Run(model, func(t *testing.T) {
			k, rng := newKey(t, "dimension: 3, max_move: 0.005, "+model), seeded(32)
			for round := range 3000 {
				if k.push(minus(minus(k.point(), target), times(0.05, noise(rng, 3)))...); round > 2500 && !t.Failed() {
					k.wantPoint(0.06, target...)
				}
			}
		})
	}
}

func TestPointAndInterceptGiveThePredictionUnderMaxMove(t *testing.T) {
	k, rng := newKey(t, "loss: {type: squared}, max_move: {a: 0.01, b: 0.01}"), seeded(33)
	for round := range 600 {
		x := object("a", 1000+rng.NormFloat64())
		if round >= 50 { // The key grows while its first weight is still held back.
			x = object("a b", x.Values[0], 0)
		}
		before := k.point()
		intercept, _ := k.Intercept()
		r := k.step(example(x, 3*x.Values[0]))
		k.wantMoveWithin(before, 0.01, 0.01)
		if want := intercept + floats.Dot(before, x.Values[:len(before)]); math.Abs(r.Prediction-want) > 1e-9 {
			t.Fatalf("round %d: prediction %g, but the point and intercept gave %g", round, r.Prediction, want)
		}
		if round > 20 && r.Loss > 200 || round > 550 && r.Loss > 0.1 {
			t.Fatalf("round %d: loss %g", round, r.Loss)
		}
	}
}

func TestMaxMoveMustFitTheCoordinates(t *testing.T) {
	for model, phrase := range map[string]string{
		"max_move: 0":                           "above 0",
		"max_move: [1, -1]":                     "above 0",
		"max_move: [1, 1], dimension: 3":        "2 values",
		"max_move: {c: 1}, coordinates: [a, b]": `"c"`,
		"max_move: {c: 1}, dimension: 2":        "no names",
		"max_move: [1], sparse: true":           "by name",
	} {
		_, err := learner.NewModel(parse[learner.Spec](model))
		if e, ok := errors.AsType[*field.Error](err); !ok || e.Field() != "max_move" || !strings.Contains(e.Error(), phrase) {
			t.Errorf("%s: got %v, want %q", model, err, phrase)
		}
	}
	const box = "set: {type: box, lower: -9, upper: 9}"
	newKey(t, box+", max_move: [1, 0.5]").wantStepRefused(learner.CodeCoordinate, "max_move has 2 values", gradient(1, 1, 1))

	// A key that has its shape already gets the least of the limits.
	k := newKey(t, box)
	k.push(0, 0, 0)
	k.move(box + ", max_move: [1, 0.5]")
	k.push(1, 1, 1)
	k.wantPoint(0, -0.5, -0.5, -0.5)
}
