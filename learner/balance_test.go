package learner_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/learner"
)

const threeBackends = "coordinates: [a, b, c], rule: {type: balance}, set: {type: simplex}"

func costOf(option int, cost float64) *learner.Feedback {
	return &learner.Feedback{Chosen: learner.OptionAt(option), Loss: cost, HasLoss: true}
}

// traffic sends requests by a key's shares, and reports their costs.
type traffic struct {
	cost      func(option int, share float64, rng *rand.Rand) float64
	delay     int
	withRound bool
}

// fixedCosts returns exponential costs whose means do not depend on the load.
func fixedCosts(means ...float64) traffic {
	return traffic{cost: func(i int, _ float64, rng *rand.Rand) float64 { return means[i] * rng.ExpFloat64() }}
}

// run returns each option's mean share over the second half of the rounds, and the
// widest range that any share covered in that time.
func (tr traffic) run(k *key, rounds int) (means []float64, swing float64) {
	rng, n := seeded(uint64(k.Round())), len(k.Point())
	means, low, high := make([]float64, n), slices.Repeat([]float64{math.Inf(1)}, n), make([]float64, n)
	var pending []*learner.Feedback
	for round := range rounds {
		shares, option := k.Point(), 0
		for u := rng.Float64()*floats.Sum(shares) - shares[0]; u >= 0 && option < n-1; u -= shares[option] {
			option++
		}
		f := costOf(option, tr.cost(option, shares[option], rng))
		if tr.withRound {
			f.Round = k.Round()
		}
		if pending = append(pending, f); len(pending) > tr.delay {
			k.step(pending[0])
			pending = pending[1:]
		}
		for i := 0; round >= rounds/2 && i < n; i++ {
			means[i] += k.Point()[i] / float64(rounds/2)
			low[i], high[i] = min(low[i], k.Point()[i]), max(high[i], k.Point()[i])
		}
	}
	return means, floats.Distance(low, high, math.Inf(1))
}

func wantShares(t *testing.T, got []float64, tolerance float64, want ...float64) {
	t.Helper()
	if floats.Distance(got, want, math.Inf(1)) > tolerance {
		t.Errorf("shares %.3f, want %.3f", got, want)
	}
}

func TestBalanceDoesNotStampedeOnATinyDifference(t *testing.T) {
	k := newKey(t, threeBackends)
	for round := range 3000 {
		k.step(costOf(round%3, 20+0.001*float64(round%3)))
		k.wantPoint(0.001, 1.0/3, 1.0/3, 1.0/3)
	}
	shares, swing := fixedCosts(20, 20, 20).run(newKey(t, threeBackends), 6000)
	if wantShares(t, shares, 0.05, 1.0/3, 1.0/3, 1.0/3); swing > 0.35 {
		t.Errorf("noise alone moved a share by %.2f", swing)
	}
}

func TestBalanceIsSteadyUnderDelayWithOrWithoutRounds(t *testing.T) {
	capacities := []float64{0.7, 0.4, 0.25}
	cost := func(i int, share float64, rng *rand.Rand) float64 {
		return math.Exp(0.3*rng.NormFloat64()) / max(capacities[i]-share, 0.005)
	}
	for _, delay := range []int{0, 100, 1500} {
		for _, withRound := range []bool{true, false} {
			t.Run(fmt.Sprint(delay, withRound), func(t *testing.T) {
				shares, swing := traffic{cost, delay, withRound}.run(newKey(t, threeBackends), 3000+30*delay)
				// The best split leaves spare capacities in proportion to the capacities' square roots.
				if wantShares(t, shares, 0.05, 0.551, 0.288, 0.161); swing > 0.2 {
					t.Errorf("a share swings by %.2f", swing)
				}
			})
		}
	}
}

func TestBalanceLeavesABrokenOptionAndNoticesItsRecovery(t *testing.T) {
	k := newKey(t, threeBackends)
	fixedCosts(20, 20, 20).run(k, 2000)
	if shares, _ := fixedCosts(20, 20, 2000).run(k, 600); shares[2] > 0.05 {
		t.Errorf("the broken option keeps %.3f", shares[2])
	}
	if shares, _ := fixedCosts(20, 20, 2000).run(k, 5000); shares[2] < 0.005 || shares[2] > 0.02 {
		t.Errorf("the broken option is probed with %.4f", shares[2])
	}
	shares, _ := fixedCosts(20, 20, 20).run(k, 4000)
	wantShares(t, shares, 0.08, 1.0/3, 1.0/3, 1.0/3)
}

func TestBalanceOutlivesWildCostsAndZeros(t *testing.T) {
	plain := fixedCosts(10, 20, 20)
	want, _ := plain.run(newKey(t, threeBackends), 4000)
	for name, spoil := range map[string]func(round int) float64{
		"the first":      func(round int) float64 { return only(round == 0, 1e90) },
		"the first few":  func(round int) float64 { return only(round < 4, 1e9) },
		"a run":          func(round int) float64 { return only(round/10 == 30, 1e12) },
		"one in 200":     func(round int) float64 { return only(round%200 == 7, 1e12) },
		"zeros at first": func(round int) float64 { return only(round < 300, 0) },
		"zeros":          func(round int) float64 { return only(round%10 == 0, 0) },
		"a new unit":     func(round int) float64 { return only(round > 300, 1e-3) },
		"a tiny unit":    func(int) float64 { return 1e-200 },
	} {
		round := -1
		shares, _ := traffic{cost: func(i int, share float64, rng *rand.Rand) float64 {
			round++
			return spoil(round) * plain.cost(i, share, rng)
		}}.run(newKey(t, threeBackends), 4000)
		t.Run(name, func(t *testing.T) { wantShares(t, shares, 0.1, want...) })
	}
}

// only returns a factor if a condition holds, and else 1.
func only(condition bool, factor float64) float64 {
	if condition {
		return factor
	}
	return 1
}

func TestBalanceCountsTimeoutsAgainstAFastOption(t *testing.T) {
	shares, _ := traffic{cost: func(i int, _ float64, rng *rand.Rand) float64 {
		if i > 0 {
			return 20
		}
		return 10 * only(rng.Float64() < 0.1, 200)
	}}.run(newKey(t, threeBackends), 6000)
	if shares[0] > 0.25 {
		t.Errorf("the option that times out has %.2f", shares[0])
	}
}

func TestBalanceKeepsFloorsAndCapsAtAnyTotalAndUnderMaxMove(t *testing.T) {
	for _, extra := range []string{"", ", max_move: 0.05"} {
		k := newKey(t, "dimension: 4, rule: {type: balance}, set: {type: simplex, total: 100, lower: [0, 0, 0, 15], upper: [10, 100, 100, 100]}"+extra)
		shares, _ := traffic{cost: func(i int, _ float64, _ *rand.Rand) float64 { return []float64{0.01, 10, 20, 500}[i] }}.run(k, 4000)
		wantShares(t, shares, 3, 10, 66, 9, 15)
	}
}

func TestBalanceTakesOptionsBeingAddedAndDrained(t *testing.T) {
	k, costs := newKey(t, threeBackends), fixedCosts(20, 20, 20, 20)
	costs.run(k, 1000)
	k.move("coordinates: [a, b, c, d], rule: {type: balance}, set: {type: simplex}")
	if shares, _ := costs.run(k, 10); shares[3] > 0.05 {
		t.Errorf("the new option starts with %.2f", shares[3])
	}
	k.configure("type: simplex, upper: {a: 0}")
	k.step(costOf(0, 1e6))
	shares, _ := costs.run(k, 3000)
	if wantShares(t, shares, 0.08, 0, 1.0/3, 1.0/3, 1.0/3); shares[0] != 0 {
		t.Errorf("the drained option has %g", shares[0])
	}
	k.configure("type: simplex")
	shares, _ = costs.run(k, 3000)
	wantShares(t, shares, 0.08, 0.25, 0.25, 0.25, 0.25)
}

func TestBalanceShowsCountsAndMeanCostsAndRefusesRewards(t *testing.T) {
	k := newKey(t, threeBackends)
	for _, cost := range []float64{10, 20, 30} {
		k.step(costOf(0, cost))
	}
	k.step(costOf(1, 50))
	got := k.status().Options
	if got[0].Count != 3 || math.Abs(got[0].Estimate-20) > 1e-9 || got[1].Estimate != 50 || got[2].Count != 0 {
		t.Errorf("the options are %+v", got)
	}
	k.wantStepRefused(learner.CodeNumber, "use rule arms", costOf(0, -1))
}

func BenchmarkBalanceWithTenOptions(b *testing.B) {
	k, rng := newKey(b, "dimension: 10, rule: {type: balance}, set: {type: simplex, lower: 0.01}"), seeded(1)
	events := make([]*learner.Feedback, 1024)
	for i := range events {
		events[i] = costOf(i%10, float64(10+i%10)*rng.ExpFloat64())
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		k.step(events[i%len(events)])
	}
}
