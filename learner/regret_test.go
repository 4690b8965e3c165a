package learner_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/rule"
	"github.com/ogd/ogd/learner/set"
)

// An adversary chooses a round's gradient after seeing the point, as an offset
// from the start, and the sum of the gradients so far.
type adversary func(rng *rand.Rand, round int, offset, sum []float64) []float64

func unit(v []float64) []float64 {
	if norm := floats.Norm(v, 2); norm > 0 {
		return times(1/norm, v)
	}
	return []float64{1, 0, 0}
}

// bounded adversaries keep to gradients of norm 1.
var boundedAdversaries = map[string]adversary{
	"punishes the move": func(_ *rand.Rand, _ int, offset, _ []float64) []float64 { return unit(offset) },
	"punishes the leader": func(rng *rand.Rand, _ int, _, sum []float64) []float64 {
		return unit(minus(times(0.1, noise(rng, 3)), sum))
	},
	"punishes the largest": func(_ *rand.Rand, _ int, offset, _ []float64) []float64 {
		g := make([]float64, 3)
		g[floats.MaxIdx(offset)] = 1
		return g
	},
	"turns its coat": func(_ *rand.Rand, round int, _, _ []float64) []float64 {
		return unit(times(math.Copysign(1, float64(30-round)), []float64{1, -2, 0.5}))
	},
}

var wildAdversaries = map[string]adversary{
	"spikes": func(rng *rand.Rand, round int, offset, _ []float64) []float64 {
		if round%17 == 5 || round > 60 && round < 66 {
			return times(1e9, unit(offset))
		}
		return noise(rng, 3)
	},
	"wild first": func(rng *rand.Rand, round int, offset, _ []float64) []float64 {
		if round == 0 {
			return times(1e3, noise(rng, 3))
		}
		return unit(offset)
	},
	"any scale": func(rng *rand.Rand, _ int, _, _ []float64) []float64 {
		return times([]float64{0, 1e-200, 1e-9, 1, 1, 1e6}[rng.IntN(6)], noise(rng, 3))
	},
	"tiny": func(_ *rand.Rand, _ int, offset, _ []float64) []float64 { return times(1e-200, unit(offset)) },
}

func TestTheoremAndItsOneRoundInequality(t *testing.T) {
	const horizon = 200
	for _, s := range sets {
		p, ok := pair(fmt.Sprintf("type: fixed_horizon, horizon: %d, gradient_bound: 1", horizon), s.spec, "dimension: 3")
		if !ok || p.set.Diameter() == 0 {
			continue
		}
		for name, choose := range boundedAdversaries {
			k, rng, d := p.start(t), seeded(1), p.set.Diameter()
			start, sum, paid, eta := k.point(), make([]float64, 3), 0.0, d/math.Sqrt(horizon)
			for round := range horizon {
				x := k.point()
				g := choose(rng, round, minus(x, start), sum)
				k.push(g...)
				floats.Add(sum, g)
				paid += floats.Dot(g, minus(x, start))
				u := p.project(minus(start, times(d, noise(rng, 3))))
				left := floats.Dot(g, minus(x, u))
				if right := (squaredDistance(x, u)-squaredDistance(k.point(), u))/(2*eta) + eta/2; left > right+1e-7 {
					t.Fatalf("%s, %s, round %d: g·(x − u) = %g, above %g", s.name, name, round, left, right)
				}
			}
			regret := paid - p.set.Minimum(sum, start, new(set.Scratch))
			if _, bound := k.Regret(&k.w); regret > bound || bound > d*math.Sqrt(horizon)*(1+1e-12) {
				t.Errorf("%s, %s: regret %g, bound %g, DG√T %g", s.name, name, regret, bound, d*math.Sqrt(horizon))
			}
		}
	}
}

func hasTheorem(p pairing) bool {
	none := []string{"arms", "auto", "balance", "bandit", "coin", "ftrl", "tracking"}
	return p.rule.Type == "strongly_convex" || !slices.Contains(none, p.rule.Type) && !math.IsInf(p.set.Diameter(), 1)
}

func TestRegretStaysWithinItsBound(t *testing.T) {
	forEachPairing(t, func(t *testing.T, p pairing) {
		for _, adversaries := range []map[string]adversary{boundedAdversaries, wildAdversaries} {
			for name, choose := range adversaries {
				contest(t, p, name, choose, 0)
				if !p.sparse && !math.IsInf(p.set.Diameter(), 1) {
					contest(t, p, name+", late", choose, 5)
				}
			}
		}
	})
}

// contest checks a key after every event, against a regret that it sums for itself.
// Part way through, the set is edited, which keeps the step size and restarts the sums.
func contest(t *testing.T, p pairing, name string, choose adversary, maxDelay int) {
	const rounds, edit = 100, 75
	k, rng := p.start(t), seeded(2)
	start, sum := k.point(), make([]float64, 3)
	var history [][]float64
	var paid, scale float64
	for round := range rounds {
		if round == edit && !math.IsInf(p.set.Diameter(), 1) {
			k.configure(p.setSpec)
			history, paid, scale, sum = nil, 0, 0, make([]float64, 3)
		}
		history = append(history, k.point())
		delay := rng.IntN(min(maxDelay+1, len(history)))
		played := history[len(history)-1-delay]
		g := choose(rng, round, minus(played, start), sum)
		f := p.feedback(g)
		if delay > 0 {
			f.Round, f.Played = k.Round()-int64(delay), array(played...)
		}
		if _, err := k.Step(f, &k.w); err != nil {
			t.Fatalf("%s, round %d: %v", name, round, err)
		}
		p.wantFeasible(k)

		regret, bound := k.Regret(&k.w)
		if math.IsNaN(regret) == hasTheorem(p) || math.IsNaN(bound) == hasTheorem(p) {
			t.Fatalf("%s, round %d: regret %g and bound %g", name, round, regret, bound)
		}
		if !hasTheorem(p) {
			continue
		}
		floats.Add(sum, g)
		paid += floats.Dot(g, minus(played, start))
		scale += floats.Norm(g, 2)
		if regret > bound+1e-9*(scale+bound) {
			t.Fatalf("%s, round %d: regret %g is above its bound %g", name, round, regret, bound)
		}
		if want := paid - p.set.Minimum(sum, start, &set.Scratch{}); p.rule.Modulus == nil && math.Abs(regret-want) > 1e-9*scale {
			t.Fatalf("%s, round %d: regret %g, want %g", name, round, regret, want)
		}
	}
}

// The losses μ/2·‖x − target‖² have the projected mean target as their offline optimum.
func TestTrueRegretIsAtMostTheReportedFigure(t *testing.T) {
	const modulus = 0.5
	forEachPairing(t, func(t *testing.T, p pairing) {
		for _, delay := range []int{0, 3} {
			if !hasTheorem(p) || delay > 0 && (p.sparse || math.IsInf(p.set.Diameter(), 1)) {
				continue
			}
			k, rng := p.start(t), seeded(3)
			var history, targets [][]float64
			suffered, total := 0.0, make([]float64, 3)
			for round := range 60 {
				history = append(history, k.point())
				late := min(delay, round)
				played, target := history[round-late], minus(history[0], minus(noise(rng, 3), []float64{1, 0, -2}))
				k.step(&learner.Feedback{Gradient: array(times(modulus, minus(played, target))...), Round: k.Round() - int64(late), Played: playedUnless(p.sparse, played)})

				targets = append(targets, target)
				floats.Add(total, target)
				suffered += modulus / 2 * squaredDistance(played, target)
				truth, best := suffered, p.project(times(1/float64(len(targets)), total))
				for _, target := range targets {
					truth -= modulus / 2 * squaredDistance(best, target)
				}
				regret, bound := k.Regret(&k.w)
				exact := p.rule.Modulus != nil && delay == 0
				if !(truth <= regret+1e-6 && regret <= bound+1e-6) || exact && regret > truth+1e-6 {
					t.Fatalf("delay %d, round %d: true regret %g, reported %g, bound %g", delay, round, truth, regret, bound)
				}
			}
		}
	})
}

func playedUnless(sparse bool, x []float64) learner.Vector {
	if sparse {
		return learner.Vector{}
	}
	return array(x...)
}

func TestBoundsAreNoLooserThanTheTextbook(t *testing.T) {
	const rounds, box, simplex = 400, "type: box, lower: 0, upper: [1, 2, 2]", "type: simplex"
	var q float64
	var each [3]float64
	var gradients [][]float64
	rng, harmonic := seeded(4), 0.0
	for round := range rounds {
		g := unit(noise(rng, 3))
		gradients, q, harmonic = append(gradients, g), q+1, harmonic+1/float64(round+1)
		for i, v := range g {
			each[i] += v * v
		}
	}
	for _, c := range []struct {
		set, rule string
		most      float64
	}{
		{box, "type: adaptive", 3 * math.Sqrt(2*q)},
		{box, "type: decaying, gradient_bound: 1", 1.5 * 3 * math.Sqrt(rounds)},
		{box, "type: strongly_convex, modulus: 2", harmonic / 4},
		{box, "type: adagrad", math.Sqrt2 * (math.Sqrt(each[0]) + 2*math.Sqrt(each[1]) + 2*math.Sqrt(each[2]))},
		// A unit gradient's elements span at most √2.
		{simplex, "type: exponentiated, rate: 0.1", math.Log(3)/0.1 + 0.1*2*rounds/8},
		{simplex, "type: exponentiated", math.Sqrt2 * (math.Sqrt(rounds*math.Log(3)) + 4*math.Log(3)/3 + 2)},
	} {
		k := newKey(t, fmt.Sprintf("set: {%s}, rule: {%s}", c.set, c.rule))
		for _, g := range gradients {
			k.push(g...)
		}
		if _, bound := k.Regret(&k.w); !(bound <= c.most*(1+1e-12)) {
			t.Errorf("%s: bound %g, want at most %g", c.rule, bound, c.most)
		}
	}
}

func TestLateFeedbackWithoutItsPointLeavesRegretUnknownUntilAReset(t *testing.T) {
	k := newKey(t, "set: {type: ball, radius: 1}")
	k.push(1, 0)
	if r := k.step(&learner.Feedback{Gradient: array(0, 1), Round: 1}); r.Delay != 1 || !r.HasDelay {
		t.Errorf("result %+v, want a delay of 1", r)
	}
	k.push(1, 1)
	k.restore()
	if s := k.status(); !math.IsNaN(s.Regret) || !math.IsNaN(s.Bound) || s.DelayMean != 1 {
		t.Errorf("status %+v, want no regret or bound, and a mean delay of 1", s)
	}
	k.must(k.Reset(learner.Vector{}, &k.w))
	if regret, bound := k.Regret(&k.w); regret != 0 || bound != 0 {
		t.Errorf("after a reset, regret %g and bound %g", regret, bound)
	}
}

func TestExponentiatedRevivesAShareOfZero(t *testing.T) {
	for _, spec := range ruleSpecs("exponentiated") {
		k := newKey(t, "dimension: 3, set: {type: simplex}")
		k.must(k.Configure(nil, new(parse[rule.Spec](spec)), &k.w))
		k.must(k.Reset(array(1, 0, 0), &k.w))
		k.wantPoint(0, 1, 0, 0)
		for range 200 {
			k.push(1, 0, 1)
			if regret, bound := k.Regret(&k.w); !(regret <= bound) {
				t.Fatalf("%s: regret %g, bound %g", spec, regret, bound)
			}
		}
		k.wantPoint(1e-3, 0, 1, 0)
	}
}
