package learner_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ogd/ogd/learner"
)

// play lets the key choose for some rounds, and returns each option's part of the choices.
func (k *key) play(rounds int, reward func(option int) float64) []float64 {
	parts := make([]float64, len(k.Point()))
	for range rounds {
		chosen := k.decide(new(learner.Feedback), uint64(k.Round())).Chosen
		parts[chosen.Position] += 1 / float64(rounds)
		k.step(rewarded(chosen, reward(chosen.Position)))
	}
	return parts
}

func wantMostly(t *testing.T, parts []float64, option int) {
	t.Helper()
	if parts[option] < 0.85 {
		t.Errorf("the choices were %.3f, want nearly all for option %d", parts, option)
	}
}

func chance(rng *rand.Rand, p float64) float64 {
	if rng.Float64() < p {
		return 1
	}
	return 0
}

// outcomeKinds draw a reward whose mean rises with quality, which is from 0 to 1.
var outcomeKinds = map[string]func(rng *rand.Rand, quality float64) float64{
	"clicks":  func(rng *rand.Rand, q float64) float64 { return chance(rng, 0.05+0.3*q) },
	"latency": func(rng *rand.Rand, q float64) float64 { return (100*q - 200) * math.Exp(0.4*rng.NormFloat64()) },
	"revenue": func(rng *rand.Rand, q float64) float64 {
		return chance(rng, 0.2) * (10 + 90*q*q) * math.Exp(0.8*rng.NormFloat64())
	},
	"exact": func(_ *rand.Rand, q float64) float64 { return q },
}

func forEachOutcomeKind(t *testing.T, test func(t *testing.T, draw func(quality float64) float64)) {
	for name, draw := range outcomeKinds {
		t.Run(name, func(t *testing.T) {
			rng := seeded(30)
			test(t, func(quality float64) float64 { return draw(rng, quality) })
		})
	}
}

func TestArmsOutlivesWildOutcomes(t *testing.T) {
	forEachOutcomeKind(t, func(t *testing.T, draw func(float64) float64) {
		for _, wild := range []float64{1e5, -1e5, 1e99, -1e99} {
			for _, after := range []int{0, 1, 5, 1000} {
				for option := range 3 {
					k, reward := newKey(t, abc), func(i int) float64 { return draw(float64(i) / 2) }
					k.play(after, reward)
					k.step(rewarded(learner.OptionAt(option), wild))
					k.play(1500, reward)
					if parts := k.play(500, reward); parts[2] < 0.7 {
						t.Errorf("with %g for option %d after %d rounds, the choices were %.3f", wild, option, after, parts)
					}
				}
			}
		}
	})
}

func TestArmsFollowsChanges(t *testing.T) {
	forEachOutcomeKind(t, func(t *testing.T, draw func(float64) float64) {
		k := newKey(t, abc)
		for _, phase := range []struct {
			quality []float64
			unit    float64
		}{{[]float64{0, 0.5, 1}, 1}, {[]float64{1, 0.5, 0}, 1}, {[]float64{0, 1, 0.5}, 1e-3}, {[]float64{0.5, 0, 1}, 1e6}} {
			reward := func(i int) float64 { return phase.unit * draw(phase.quality[i]) }
			k.play(4000, reward)
			wantMostly(t, k.play(1000, reward), slices.Index(phase.quality, 1))
		}
	})
}

func TestArmsFindsTheRareLargeReward(t *testing.T) {
	k, rng := newKey(t, "dimension: 2, set: {type: simplex, lower: 0.05}, rule: {type: arms}"), seeded(31)
	reward := func(i int) float64 { return []float64{chance(rng, 0.5), 100 * chance(rng, 0.03)}[i] }
	k.play(10000, reward)
	wantMostly(t, k.play(1000, reward), 1)
}

func TestArmsFillsCapsInOrderOfMerit(t *testing.T) {
	k, rng := newKey(t, "dimension: 4, set: {type: simplex, total: 100, lower: 5, upper: [100, 100, 30, 40]}, rule: {type: arms}"), seeded(32)
	k.play(3000, func(i int) float64 { return float64(i) + rng.NormFloat64() })
	k.wantPoint(0.02, 5, 25, 30, 40)
}

func TestArmsTriesAnAddedOptionAndRemembersADrainedOne(t *testing.T) {
	k, rng := newKey(t, abc), seeded(33)
	reward := func(i int) float64 { return float64(i) + rng.NormFloat64() }
	k.play(1000, reward)
	k.configure("type: simplex, upper: {c: 0}")
	for range 100 {
		k.step(rewarded(called("c"), -1e6))
	}
	wantMostly(t, k.play(300, reward), 1)
	k.configure("type: simplex")
	wantMostly(t, k.point(), 2)

	k.move("coordinates: [a, b, c, d]" + armsRule)
	if p := k.point(); p[3] < 0.2 || p[2] < 0.2 || p[0]+p[1] > 0.1 {
		t.Errorf("with a new option the shares are %.3f", p)
	}
	wantMostly(t, k.play(500, reward), 3)
}

func TestArmsTakesAWeightForThatManyOutcomes(t *testing.T) {
	k, rng := newKey(t, abc), seeded(34)
	for range 20 {
		for i, share := range k.point() {
			if n := math.Round(1000 * share); n > 0 {
				f := rewarded(learner.OptionAt(i), 0.1*float64(i)+rng.NormFloat64()/math.Sqrt(n))
				f.Weight = n
				k.step(f)
			}
		}
	}
	wantMostly(t, k.point(), 2)
}

func TestArmsIsNotSureAfterAFewLargeEvents(t *testing.T) {
	k := newKey(t, abc)
	for i, rate := range []float64{0.030, 0.031, 0.032} {
		f := rewarded(learner.OptionAt(i), rate)
		f.Weight = 1000
		k.step(f)
	}
	k.wantPoint(0.15, 0.33, 0.33, 0.33)
}

func TestArmsSeldomStarvesTheBestOptionInBatches(t *testing.T) {
	const runs, batch = 200, 60
	rng, starved := seeded(38), 0
	for range runs {
		k := newKey(t, abc)
		for range 333 {
			var visitors, clicks [3]float64
			for range batch {
				i, _ := learner.Draw(k.Point(), rng.Float64())
				visitors[i]++
				clicks[i] += chance(rng, 0.03+0.01*float64(i))
			}
			for i, n := range visitors {
				if n > 0 {
					f := rewarded(learner.OptionAt(i), clicks[i]/n)
					f.Weight = n
					k.step(f)
				}
			}
		}
		if k.Point()[2] < 0.05 {
			starved++
		}
	}
	if starved > runs*7/100 { // Single outcomes starve it in some 3% of runs.
		t.Errorf("the best option has under 5%% in %d of %d runs", starved, runs)
	}
}

// latencies returns rewards for options that take about 40, 50, 60… ms. With the
// chance that rates gives for an option, it reports the wild latency instead.
func latencies(rng *rand.Rand, wild float64, rates ...float64) func(option int) float64 {
	return func(i int) float64 {
		if rng.Float64() < rates[i] {
			return -wild
		}
		return -float64(40+10*i) * (0.8 + 0.4*rng.Float64())
	}
}

func TestArmsCountsWildOutcomesOnlyIfSomeOptionHasFewer(t *testing.T) {
	for name, c := range map[string]struct {
		wild  float64
		rates []float64
		best  int
	}{
		"short timeouts":    {1000, []float64{0.02, 0, 0}, 1},
		"long timeouts":     {30000, []float64{0.02, 0, 0}, 1},
		"two time out":      {30000, []float64{0.03, 0.03, 0}, 2},
		"jackpots":          {-30000, []float64{0, 0, 0.1}, 2},
		"rare garbage":      {1e9, []float64{0.001, 0.001, 0.001}, 0},
		"garbage":           {1e9, []float64{0.01, 0.01, 0.01}, 0},
		"promising garbage": {-1e9, []float64{0.01, 0.01, 0.01}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			k := newKey(t, "dimension: 3, set: {type: simplex, lower: 0.02}, rule: {type: arms}")
			reward := latencies(seeded(39), c.wild, c.rates...)
			k.play(10000, reward)
			wantMostly(t, k.play(2000, reward), c.best)
		})
	}
}

func TestArmsEstimatesTimeoutsUntilTheyStop(t *testing.T) {
	for _, features := range []learner.Vector{{}, array(1)} {
		k, rng := newKey(t, "dimension: 2"+armsRule), seeded(40)
		for _, phase := range []struct {
			rate, mean float64
			best       int
		}{{0.02, 639, 1}, {0, 40, 0}} {
			reward := latencies(rng, 30000, phase.rate, 0)
			for round := range 4000 {
				f := rewarded(learner.OptionAt(round%2), reward(round%2))
				f.Features = features
				k.step(f)
			}
			wantMostly(t, k.point(), phase.best)
			if got := math.Abs(k.status().Options[0].Estimate); math.Abs(got/phase.mean-1) > 0.4 {
				t.Errorf("with timeouts at a rate of %g the estimate is %g, want about %g", phase.rate, got, phase.mean)
			}
		}
	}
}

func TestArmsLeavesAnUnevenStartAsEvidenceComes(t *testing.T) {
	forEachOutcomeKind(t, func(t *testing.T, draw func(float64) float64) {
		for _, best := range []int{0, 2} {
			reward := func(i int) float64 { return draw(merit(i == best)) }
			started, reset := newKey(t, abc+", start: [0.01, 0.01, 0.98]"), newKey(t, abc)
			reset.play(100, reward)
			reset.must(reset.Reset(array(0, 0, 1), nil))
			for _, k := range []*key{started, reset} {
				k.play(5, reward)
				wantMostly(t, k.point(), 2)
				k.restore()
				k.play(1500, reward)
				wantMostly(t, k.play(500, reward), best)
			}
		}
	})
}

func TestArmsHoldsItsStartWithFeaturesAndWithinANewSet(t *testing.T) {
	k, rng := newKey(t, abc+", categorical: [device], start: [0.01, 0.01, 0.98]"), seeded(41)
	k.playOccasions(10, rng, func(_, _ int) float64 { return rng.NormFloat64() })
	f, _ := occasion(rng)
	wantMostly(t, k.decide(f, 0).Shares, 2)
	k.configure("type: simplex, upper: {c: 0.5}")
	k.playOccasions(1, rng, func(_, _ int) float64 { return 0 })
	k.wantPoint(0.05, 0.25, 0.25, 0.5)
	if p := k.point(); p[2] > 0.5 || math.Abs(p[0]+p[1]+p[2]-1) > 1e-12 {
		t.Errorf("the shares %v are outside the set", p)
	}
}

// occasion returns raw features, one of them at times missing or wild, and which of
// the options a, b and c suits them.
func occasion(rng *rand.Rand) (f *learner.Feedback, best int) {
	age, device := 40+10*rng.NormFloat64(), []string{"phone", "desk", "tv"}[rng.IntN(3)]
	f = &learner.Feedback{Features: object("age time noise", age, 1.8e12+1e7*rng.Float64(), rng.NormFloat64())}
	f.Categories = []learner.Category{{Name: "device", Value: device}}
	if u := rng.Float64(); u < 0.2 {
		f.Features = object("age", age)
	} else if u < 0.202 {
		f.Features.Values[2] = 1e50
	}
	if device == "tv" {
		return f, 2
	}
	return f, int(chance(rng, math.Floor(age/40)))
}

// playOccasions returns how often the key chose the option that suited.
func (k *key) playOccasions(rounds int, rng *rand.Rand, reward func(chosen, best int) float64) (right float64) {
	for range rounds {
		f, best := occasion(rng)
		f.Chosen = k.decide(f, uint64(k.Round())).Chosen
		f.Loss, f.HasLoss = -reward(f.Chosen.Position, best), true
		if k.step(f); f.Chosen.Position == best {
			right += 1 / float64(rounds)
		}
	}
	return right
}

func merit(suits bool) float64 { return map[bool]float64{true: 1}[suits] }

func TestArmsLearnsWhichOptionSuitsTheFeatures(t *testing.T) {
	forEachOutcomeKind(t, func(t *testing.T, draw func(float64) float64) {
		for _, first := range []float64{0, 1e30} {
			k, rng := newKey(t, abc+", categorical: [device]"), seeded(35)
			k.playOccasions(1, rng, func(_, _ int) float64 { return first })
			for shift := range 2 {
				reward := func(chosen, best int) float64 { return draw(merit(chosen == (best+shift)%3)) }
				k.playOccasions(4000, rng, reward)
				if right := k.playOccasions(500, rng, reward); shift == 0 && right < 0.8 || shift == 1 && right > 0.15 {
					t.Errorf("after a first reward of %g and %d changes, %.2f of the choices were those that suited at first", first, shift, right)
				}
			}
		}
	})
}

func TestArmsIgnoresTheUnitAndOriginOfOutcomes(t *testing.T) {
	forEachOutcomeKind(t, func(t *testing.T, draw func(float64) float64) {
		for _, featured := range []bool{false, true} {
			plain, other, rng := newKey(t, abc+", categorical: [device]"), newKey(t, abc+", categorical: [device]"), seeded(36)
			for range 300 {
				f, best := occasion(rng)
				if !featured {
					f = new(learner.Feedback)
				}
				r := plain.decide(f, rng.Uint64())
				if got := other.decide(f, 0).Shares; squaredDistance(got, r.Shares) > 1e-10 {
					t.Fatalf("round %d, features %t: shares %v, want %v", plain.Round(), featured, got, r.Shares)
				}
				f.Chosen, f.Loss, f.HasLoss = r.Chosen, -draw(merit(r.Chosen.Position == best)), true
				plain.step(f)
				f.Loss = 1e-6*f.Loss + 3e-5
				other.step(f)
			}
		}
	})
}

func TestArmsWithFeaturesStaysFeasibleAndResumesAtAnyEvent(t *testing.T) {
	const model = "coordinates: [%s], categorical: [device], set: {type: simplex, total: 2, lower: 0.1, upper: 1.5}, rule: {type: arms}"
	calm, stopped, rng := newKey(t, fmt.Sprintf(model, "a, b, c")), newKey(t, fmt.Sprintf(model, "a, b, c")), seeded(37)
	for round := range 300 {
		if round == 200 {
			calm.Move(newModel(t, fmt.Sprintf(model, "c, d, a")), nil)
			stopped.move(fmt.Sprintf(model, "c, d, a"))
		}
		f, best := occasion(rng)
		r := calm.decide(f, uint64(round))
		stopped.restore()
		if again := stopped.decide(f, uint64(round)); again.Chosen != r.Chosen || !slices.Equal(again.Shares, r.Shares) {
			t.Fatalf("round %d: the restored key decided %+v, want %+v", round, again, r)
		}
		if s := r.Shares; slices.Min(s) < 0.1 || slices.Max(s) > 1.5 || math.Abs(s[0]+s[1]+s[2]-2) > 1e-12 {
			t.Fatalf("round %d: shares %v", round, s)
		}
		f.Chosen, f.Loss = r.Chosen, rng.NormFloat64()-3*merit(r.Chosen.Position == best)
		calm.step(f)
		stopped.step(f)
	}
	f, _ := occasion(rng)
	f.Chosen, f.Loss = called("a"), 1
	if n := testing.AllocsPerRun(20, func() { calm.step(f); _, _ = calm.Decide(f, 1, &calm.w) }); n > 0 {
		t.Errorf("a step and a decision allocate %g times", n)
	}
}
