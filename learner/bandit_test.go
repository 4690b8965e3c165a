package learner_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/learner"
)

const unitSquare = "dimension: 2, set: {type: box, lower: 0, upper: 1}, rule: {type: bandit}"

func lossOf(loss float64) *learner.Feedback { return &learner.Feedback{Loss: loss, HasLoss: true} }

// tune plays a noisy bowl for some rounds, and returns the mean squared distance from
// its bottom over the last quarter. If spoil is not nil, it changes each loss.
func (k *key) tune(bottom []float64, rounds int, spoil func(round int, loss float64) float64) (mean float64) {
	rng := seeded(uint64(k.Round()))
	for round := range rounds {
		square := squaredDistance(k.Point(), bottom)
		if round >= rounds-rounds/4 {
			mean += square / float64(rounds/4)
		}
		loss := 1 + square + 0.02*rng.NormFloat64()
		if spoil != nil {
			loss = spoil(round, loss)
		}
		k.step(lossOf(loss))
	}
	return mean
}

func TestBanditFindsAnOptimumFromLateNoisyLosses(t *testing.T) {
	for _, c := range []struct {
		set           string
		optimum, unit []float64
	}{
		{"type: box, lower: [0, 1000, -1], upper: [0.01, 5000, 1]", []float64{0.002, 4000, 0.3}, []float64{0.01, 4000, 2}},
		{"type: simplex, lower: 0.05", []float64{0.6, 0.1, 0.3}, []float64{1, 1, 1}},
		{"type: simplex, upper: [1, 1, 0.001]", []float64{0.8, 0.1995, 0.0005}, []float64{1, 1, 0.001}},
		{"type: budget, costs: [1, 100, 0.01], limit: 100", []float64{20, 0.3, 4500}, []float64{100, 1, 1e4}},
		{"type: polytope, a: [[1, 1000, 0]], b: [1000], lower: 0, upper: [2000, 2, 0.01]", []float64{600, 0.2, 0.003}, []float64{1000, 1, 0.01}},
		{"type: ellipsoid, center: [0, 5, 0], matrix: [[10000, 0, 20], [0, 0.01, 0], [20, 0, 1]]", []float64{0.004, 0, 0.1}, []float64{0.02, 20, 2}},
	} {
		for _, delay := range []int{0, 20} {
			p, _ := pair("type: bandit", c.set, "dimension: 3")
			k, rng := p.start(t), seeded(11)
			const rounds, last = 5000, 1000
			var history [][]float64
			mean := make([]float64, 3)
			for round := range rounds {
				p.wantFeasible(k)
				history = append(history, k.point())
				played := max(round-delay, 0)
				off := floats.DivTo(make([]float64, 3), minus(history[played], c.optimum), c.unit)
				loss := 100 + floats.Dot(off, off) + 0.05*rng.NormFloat64()
				if round == 0 || round == 500 {
					loss = 1e12
				}
				k.step(&learner.Feedback{Loss: loss, HasLoss: true, Round: int64(played + 1)})
				if round >= rounds-last {
					floats.AddScaled(mean, 1.0/last, off)
				}
			}
			if off := floats.Norm(mean, math.Inf(1)); off > 0.06 {
				t.Errorf("%s, delay %d: ended %.3f of the set's width from the optimum", c.set, delay, off)
			}
		}
	}
}

func TestBanditPlaysItsStartAndThenExploresByKey(t *testing.T) {
	m := newModel(t, unitSquare+", start: [0.2, 0.9]")
	second := func(name string) []float64 {
		k := &key{Learner: m.NewKey(name), t: t}
		k.wantPoint(0, 0.2, 0.9)
		k.step(lossOf(1))
		return k.point()
	}
	if !slices.Equal(second("a"), second("a")) || slices.Equal(second("a"), second("b")) {
		t.Errorf("keys a, a and b go on to %v, %v and %v", second("a"), second("a"), second("b"))
	}
}

func TestBanditFindsTheBestPointOfASlantedFace(t *testing.T) {
	k := newKey(t, "dimension: 3, set: {type: budget, costs: [1, 2, 1], limit: 1}, rule: {type: bandit}")
	best, outside := []float64{0.6, 0.1, 0.2}, []float64{0.8, 0.5, 0.4}
	if excess := k.tune(outside, 3000, nil) - squaredDistance(best, outside); excess > 0.005 {
		t.Errorf("the loss ends %g above the best in the set", excess)
	}
}

func TestBanditOutlivesWildLossesAndChangesOfUnit(t *testing.T) {
	between := func(from, to int, factor float64) func(int, float64) float64 {
		return func(round int, loss float64) float64 {
			if round >= from && round < to {
				return loss * factor
			}
			return loss
		}
	}
	for name, spoil := range map[string]func(int, float64) float64{
		"the first":        between(0, 1, 1e12),
		"the first few":    between(0, 5, -1e99),
		"a later one":      between(300, 301, 1e3),
		"a short run":      between(300, 303, 1e9),
		"a long run":       between(300, 500, 1e9),
		"zeros at first":   between(0, 200, 0),
		"smaller for good": between(300, 2000, 1e-3),
		"tiny throughout":  between(0, 2000, 1e-200),
		"one in fifty":     func(round int, loss float64) float64 { return between(7, 8, 1e9)(round%50, loss) },
	} {
		if off := newKey(t, unitSquare).tune([]float64{0.2, 0.7}, 2000, spoil); off > 0.004 {
			t.Errorf("%s: the mean squared distance is %g", name, off)
		}
	}
}

func TestBanditIsNotTrappedByRareRewards(t *testing.T) {
	m := newModel(t, "dimension: 1, set: {type: box, lower: 10, upper: 50}, rule: {type: bandit}")
	for seed := range 60 {
		k, rng, mean := &key{Learner: m.NewKey(fmt.Sprint(seed)), t: t}, seeded(uint64(seed)), 0.0
		for round := range 4000 {
			price, loss := k.Point()[0], 0.0
			if rng.Float64() < 0.1/(1+math.Exp((price-40)/5)) { // The best price is 32.
				loss = -price
			}
			if k.step(lossOf(loss)); round >= 3000 {
				mean += price / 1000
			}
		}
		if mean < 15 {
			t.Errorf("key %d stays at a price of %.1f", seed, mean)
		}
	}
}

func TestBanditFollowsAnOptimumThatJumps(t *testing.T) {
	k := newKey(t, unitSquare)
	k.tune([]float64{0.2, 0.7}, 3000, nil)
	if off := k.tune([]float64{0.8, 0.3}, 600, nil); off > 0.005 {
		t.Errorf("the mean squared distance is %g", off)
	}
}

func TestBanditCreditsALossToThePointThatEarnedIt(t *testing.T) {
	bottom := []float64{0.2, 0.7}
	for _, c := range []struct {
		delay, repeats int // the producer reads the point once in so many rounds
		byPoint        bool
		extra          string
	}{
		{300, 1, false, ""}, {300, 1, true, ""}, {0, 100, false, ""}, {70, 50, true, ""},
		{0, 1, false, ", max_move: 0.01"}, {40, 1, false, ", max_move: [0.01, 0.2]"},
	} {
		k, rng := newKey(t, unitSquare+c.extra), seeded(12)
		const rounds, last = 4000, 1000
		var points [][]float64
		off := 0.0
		for round := range rounds {
			points = append(points, k.point())
			played := max(0, round-c.delay) / c.repeats * c.repeats
			square := squaredDistance(points[played], bottom)
			f := lossOf(square + 0.02*rng.NormFloat64())
			if c.byPoint {
				f.Played = array(points[played]...)
			} else {
				f.Round = int64(played + 1)
			}
			if k.step(f); round >= rounds-last {
				off += square / last
			}
		}
		if off > 0.003 {
			t.Errorf("%+v: the mean squared distance is %g", c, off)
		}
	}
}

func TestBanditStraysLessWithLessExploration(t *testing.T) {
	stray := func(exploration float64) float64 {
		model := fmt.Sprintf("dimension: 2, set: {type: box, lower: 0, upper: 1}, rule: {type: bandit, exploration: %g}", exploration)
		return newKey(t, model).tune([]float64{0.5, 0.5}, 40, nil)
	}
	if little, much := stray(0.1), stray(0.9); little > much/4 {
		t.Errorf("the mean squared distance is %g at 0.1, and %g at 0.9", little, much)
	}
}

func TestBanditKeepsWhatItLearntThroughEditsOfTheSet(t *testing.T) {
	k, bottom := newKey(t, unitSquare), []float64{0.2, 0.7}
	for edit := range 200 {
		k.configure(fmt.Sprintf("type: box, lower: 0, upper: %d", 1+edit%2))
		k.tune(bottom, 5, nil)
	}
	if off := k.tune(bottom, 40, nil); off > 0.005 {
		t.Errorf("the mean squared distance is %g", off)
	}
}

func TestBanditServesManyDimensionsInLittleMemory(t *testing.T) {
	for _, n := range []int{10, 24, 25, 3000} {
		k := newKey(t, fmt.Sprintf("dimension: %d, set: {type: box, lower: 0, upper: 1}, rule: {type: bandit}", n))
		if size := k.SizeBytes(); size > 30_000+24*n {
			t.Errorf("%d dimensions take %d bytes", n, size)
		}
		bottom := slices.Repeat([]float64{0.2}, n)
		if start := squaredDistance(k.Point(), bottom); n < 100 && k.tune(bottom, 1000, nil) > start/4 {
			t.Errorf("%d dimensions: the key is still at %v", n, k.Point())
		}
	}
}

func TestBanditGoesOnWhenAnEditChangesItsMethod(t *testing.T) {
	const wide = "type: box, lower: 0, upper: 1"
	k, bottom := newKey(t, "dimension: 30, rule: {type: bandit}, set: {"+wide+"}"), make([]float64, 30)
	bottom[0] = 0.8
	k.tune(bottom, 50, nil)
	k.configure("type: box, lower: 0, upper: [1" + strings.Repeat(", 0", 29) + "]")
	k.restore()
	if off := k.tune(bottom, 300, nil); off > 0.005 {
		t.Errorf("with one free coordinate, the mean squared distance is %g", off)
	}
	k.configure(wide)
	k.restore()
	if off := k.tune(bottom, 4000, nil); off > 0.3 {
		t.Errorf("with all free again, the mean squared distance is %g", off)
	}
}

func TestABanditOfTheFirstLayoutGoesOnLearning(t *testing.T) {
	file, err := os.ReadFile(storedFile)
	if err != nil {
		t.Fatal(err)
	}
	found := 0
	for line := range bytes.Lines(file) {
		var s storedKey
		if err := json.Unmarshal(line, &s); err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(s.Model, "bandit") || s.Layout > 1 {
			continue
		}
		found++
		k := newKey(t, s.Model)
		k.Learner, err = k.model.Restore(s.State)
		k.must(err)
		if off := k.tune([]float64{0.6, 0.3, 0.1}, 500, nil); off > 0.005 {
			t.Errorf("%s: the mean squared distance is %g", s.Model, off)
		}
	}
	if found == 0 {
		t.Error("no such key is stored")
	}
}

func BenchmarkBandit(b *testing.B) {
	for _, n := range []int{1, 5, 24, 1000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			k := newKey(b, fmt.Sprintf("dimension: %d, set: {type: box, lower: 0, upper: 1}, rule: {type: bandit}", n))
			f, rng := lossOf(0), seeded(1)
			for b.Loop() {
				f.Loss = math.Pow(k.Point()[0]-0.3, 2) + 0.1*rng.NormFloat64()
				k.step(f)
			}
			b.ReportMetric(float64(k.SizeBytes()), "bytes/key")
		})
	}
}
