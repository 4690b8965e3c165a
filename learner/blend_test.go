package learner_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/learner"
)

const blendModel = "set: {type: simplex}, loss: {type: squared}"

// forecasts returns n forecasts of a series, each noisier than the one before, and its value.
func forecasts(rng *rand.Rand, round, n int) *learner.Feedback {
	truth, x := 100+10*math.Sin(float64(round)/30), noise(rng, n)
	for i := range x {
		x[i] = truth + float64(1+i%7)*x[i]
	}
	return example(array(x...), truth+0.5*rng.NormFloat64())
}

// lossOverAdaptive returns the default rule's loss over that of adaptive, on the rounds that count.
func lossOverAdaptive(t *testing.T, model string, event func(rng *rand.Rand, round int) (f *learner.Feedback, counts bool)) float64 {
	var losses [2]float64
	for i, named := range []string{"", ", rule: {type: adaptive}"} {
		k, rng := newKey(t, model+named), seeded(50)
		for round := range 1000 {
			f, counts := event(rng, round)
			if r := k.step(f); counts {
				losses[i] += r.Loss
			}
		}
	}
	return losses[0] / losses[1]
}

func TestBlendIsNoWorseThanAdaptive(t *testing.T) {
	for _, c := range []struct {
		model string
		n     int
	}{
		{"set: {type: box, lower: -2, upper: 2}, loss: {type: pinball, quantile: 0.9}", 5},
		{"set: {type: ball, radius: 3}, loss: {type: logistic}", 8},
		{"set: {type: ball, radius: 3}, loss: {type: hinge}", 8},
		{"set: {type: l1_ball, radius: 1}, loss: {type: huber, delta: 1}", 12},
		{"set: {type: ball, radius: 3}, loss: {type: squared}", 100},
	} {
		ratio := lossOverAdaptive(t, c.model, func(rng *rand.Rand, _ int) (*learner.Feedback, bool) {
			x := noise(rng, c.n)
			y := x[0] - x[1]/2 + rng.NormFloat64()
			if c.n == 8 {
				y = math.Copysign(1, y)
			}
			return example(array(x...), y), true
		})
		if !(ratio < 1) {
			t.Errorf("%s: %.3f times adaptive's loss", c.model, ratio)
		}
	}
}

func TestBlendOutlivesWildValuesWeightsAndUnits(t *testing.T) {
	rescale := func(f *learner.Feedback, factor float64) {
		floats.Scale(factor, f.Features.Values)
		f.Label *= factor
	}
	for name, spoil := range map[string]func(f *learner.Feedback){
		"label":    func(f *learner.Feedback) { f.Label = 1e12 },
		"forecast": func(f *learner.Feedback) { f.Features.Values[0] = 1e12 },
		"weight":   func(f *learner.Feedback) { f.Weight = 1e12 },
		"larger":   func(f *learner.Feedback) { rescale(f, 1e6) },
		"smaller":  func(f *learner.Feedback) { rescale(f, 1e-6) },
	} {
		for _, spoilt := range [][2]int{{0, 1}, {300, 301}, {0, 300}, {250, 300}} {
			k, clean, rng := newKey(t, blendModel), newKey(t, blendModel), seeded(51)
			var got, want float64
			for round := range 1100 {
				f := forecasts(rng, round, 4)
				cleanLoss := clean.step(f).Loss
				if round >= spoilt[0] && round < spoilt[1] {
					spoil(f)
				}
				if loss := k.step(f).Loss; round >= spoilt[1]+500 {
					got, want = got+loss, want+cleanLoss
				}
			}
			if !(got < 1.1*want) {
				t.Errorf("%s, in rounds %v: later loss %g, against %g", name, spoilt, got, want)
			}
		}
	}
}

func TestBlendIsNotFlatteredByLateLabels(t *testing.T) {
	const delay = 30
	for _, givesRound := range []bool{true, false} {
		k, rng := newKey(t, blendModel), seeded(54)
		var waiting []*learner.Feedback
		var got, even float64
		errs := make([]float64, 3) // Each forecast's error lasts for a few rounds, but not for the delay.
		for round := range 2000 {
			errs = minus(times(0.8, errs), noise(rng, 3))
			f := example(array(errs...), 0)
			r, err := k.Predict(f, &k.w)
			if k.must(err); round > 500 {
				got, even = got+r.Prediction*r.Prediction, even+math.Pow(floats.Sum(errs)/3, 2)
			}
			if givesRound {
				f.Round = k.Round()
			}
			if waiting = append(waiting, f); round >= delay {
				k.step(waiting[round-delay])
			}
		}
		if !(got < 1.15*even) {
			t.Errorf("round given %v: loss %g, against %g for the best fixed blend", givesRound, got, even)
		}
	}
}

func TestBlendStaysWithinABoundLikeThatOfDescent(t *testing.T) {
	forEachPairing(t, func(t *testing.T, p pairing) {
		if p.rule.Type != "blend" {
			return
		}
		k, twin, rng, squares := p.start(t), p.start(t), seeded(52), 0.0
		start := k.point()
		for round := range 300 {
			// The label agrees with the key's last move for a while, and then punishes it.
			x := unit(minus(minus(k.point(), start), times(0.1, noise(rng, 3))))
			miss := math.Copysign(1, float64(round%7-2))
			f := example(array(x...), floats.Dot(k.point(), x)-miss)
			if round%40 == 39 {
				f = gradient(times(2, x)...)
			}
			k.step(f)
			twin.step(f)
			k.restore()
			p.wantFeasible(k)
			squares += 4
			if regret, bound := k.Regret(&k.w); !(regret <= bound+1e-6 && bound <= 3*p.set.Diameter()*math.Sqrt(2*(squares+200))) {
				t.Fatalf("round %d: regret %g, bound %g", round, regret, bound)
			}
		}
		if !bytes.Equal(k.stored(), twin.stored()) {
			t.Error("the key that was restored after each event differs from its twin")
		}
	})
}

func TestBlendKeepsItsPointAsCoordinatesComeAndGo(t *testing.T) {
	k, rng := newKey(t, blendModel+", categorical: [shop], coordinates: [a, b]"), seeded(53)
	for round := range 200 { // The key grows past the most coordinates that have fits.
		f := forecasts(rng, round, 2)
		f.Features.Names, f.Categories = []string{"a", "b"}, []learner.Category{{Name: "shop", Value: fmt.Sprint(round / 5)}}
		k.step(f)
	}
	a, b := k.Point()[0], k.Point()[1]
	k.move(blendModel + ", coordinates: [b, a]")
	k.wantPoint(1e-12, b+(1-a-b)/2, a+(1-a-b)/2)
	for round := range 300 {
		f := forecasts(rng, round, 2)
		f.Features.Names = []string{"a", "b"}
		k.step(f)
	}
	k.wantPoint(0.15, 0.2, 0.8)
}

func TestAMissingForecastIsLeftOutOfTheBlend(t *testing.T) {
	for _, model := range []string{
		blendModel,
		blendModel + ", rule: {type: exponentiated}",
		blendModel + ", rule: {type: constant, rate: 0.001}",
		"set: {type: polytope, lower: 0, a_eq: [[1, 1, 1]], b_eq: [1]}, loss: {type: absolute}",
	} {
		k := newKey(t, "coordinates: [a, b, c], "+model)
		predict := func(f *learner.Feedback, want float64) {
			if r, err := k.Predict(f, &k.w); err != nil || math.Abs(r.Prediction-want) > 1e-9 {
				t.Errorf("%s: prediction %g, %v; want %g", model, r.Prediction, err, want)
			}
		}
		k.must(k.Reset(array(1, 0, 0), &k.w))
		predict(example(object("b c", 100, 108), 0), 104)

		k.must(k.Reset(array(0.6, 0.3, 0.1), &k.w))
		f := example(object("b c", 100, 108), 103)
		predict(f, 102)
		if r := k.step(f); math.Abs(r.Loss-1) > 1e-9 {
			t.Errorf("%s: loss %g, want 1", model, r.Loss)
		}

		none := example(object(""), 103)
		k.wantStepRefused(learner.CodeFeedback, "every forecast is missing", none)
		k.wantRefusal(learner.CodeFeedback, "every forecast is missing", func() error { _, err := k.Predict(none, &k.w); return err })
	}
}
