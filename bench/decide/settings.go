package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/rule"
	"github.com/ogd/ogd/learner/set"
)

// response gives the mean reward at a point of the unit cube and, if r is not nil, a draw
// of it. taste, from 0 to 1, moves the best point.
type response func(x []float64, taste float64, r *rand.Rand) (mean, draw float64)

// settingsWorld is a job for bandit: a few continuous settings, and a noisy reward.
type settingsWorld struct {
	name string
	response
	settings, rounds, delay int
	change                  change // swap: the best point jumps half way; cycle: all rewards swell and shrink by 30%
}

var settingsWorlds = []settingsWorld{
	{"A price", shop(10, 50), 1, 2000, 0, steady},
	{"A price, 200 rounds", shop(10, 50), 1, 200, 0, steady},
	{"A price, most of whose range sells nothing", shop(1, 200), 1, 2000, 0, steady},
	{"A price, best at its cap", shop(4, 14), 1, 2000, 0, steady},
	{"A price, 50 rounds late", shop(10, 50), 1, 2000, 50, steady},
	{"A price, best one jumps", shop(10, 50), 1, 4000, 0, swap},
	{"A price, a common cycle", shop(10, 50), 1, 2000, 0, cycle},
	{"A price, one visitor a round", visitor, 1, 20_000, 0, steady},
	{"A timeout", timeout, 1, 2000, 0, steady},
	{"3 prices", shop(10, 50), 3, 5000, 0, steady},
	{"3 prices, a common cycle", shop(10, 50), 3, 5000, 0, cycle},
	{"5 prices", shop(10, 50), 5, 10_000, 0, steady},
	{"2 coupled settings", valley(0.1), 2, 3000, 0, steady},
	{"5 coupled settings", valley(0.3), 5, 10_000, 0, steady},
	{"5 coupled settings, little noise", valley(0.01), 5, 2000, 0, steady},
}

// shop sells each product in Poisson numbers. A dearer neighbour helps it a little.
func shop(low, high float64) response {
	return func(x []float64, taste float64, r *rand.Rand) (mean, draw float64) {
		for i, v := range x {
			price, best := low+v*(high-low), 16+20*math.Mod(taste+0.37*float64(i), 1)
			rate := 30 * math.Exp(-price*price/(2*best*best))
			if len(x) > 1 {
				rate *= 0.85 + 0.3*x[(i+1)%len(x)]
			}
			if mean += price * rate; r != nil {
				for left := rate - r.ExpFloat64(); left > 0; left -= r.ExpFloat64() {
					draw += price
				}
			}
		}
		return mean, draw
	}
}

// visitor buys or not, at a price from 10 to 50. At the best price about 15% do.
func visitor(x []float64, taste float64, r *rand.Rand) (mean, draw float64) {
	price := 10 + 40*x[0]
	chance := 0.2 * sigmoid((20+20*taste-price)/5)
	if r != nil {
		draw = price * click(r, chance)
	}
	return price * chance, draw
}

// timeout has a steep wall on one side, a gentle slope on the other, and skewed noise.
func timeout(x []float64, taste float64, r *rand.Rand) (mean, draw float64) {
	if mean = -(0.3 + x[0] + 3*math.Exp(-x[0]/(0.04+0.1*taste))); r != nil {
		draw = mean * lognormal(r, 0.3)
	}
	return mean, draw
}

// valley has coupled settings of unequal importance, and is not quadratic far from its bottom.
func valley(noise float64) response {
	return func(x []float64, taste float64, r *rand.Rand) (mean, draw float64) {
		before := 0.0
		for i, v := range x {
			gap := v - 0.15 - 0.7*math.Mod(taste+0.37*float64(i), 1)
			mean, before = mean+1-math.Hypot(1, (gap-0.8*before)*4/float64(1+i)), gap
		}
		if r != nil {
			draw = mean + noise*r.NormFloat64()
		}
		return mean, draw
	}
}

// tuner plays points of the unit cube, and hears their rewards in the same order.
type tuner interface {
	play() []float64 // a slice that the caller may keep
	learn(x []float64, reward float64)
}

func settingsTrials() (trials []trial) {
	for _, w := range settingsWorlds {
		with := func(name string, start func(*rand.Rand) tuner) method {
			return method{name, func(seed int) float64 { return w.run(start(random(seed, 1)), random(seed, 0)) }}
		}
		t := trial{world: w.name, ogd: with("ogd", func(r *rand.Rand) tuner { return newBanditKey(w.settings, r) })}
		for _, side := range map[int][]int{1: {5, 10, 20}, 2: {4, 7}, 3: {3, 4}, 5: {2}}[w.settings] {
			t.others = append(t.others, with(fmt.Sprint("UCB on a grid of ", side), func(*rand.Rand) tuner { return newGrid(w.settings, side) }))
		}
		_, _, deviation := w.survey(0.5)
		for _, gain := range []float64{0.03, 0.1, 0.3, 1} {
			for _, width := range []float64{0.05, 0.12, 0.3} {
				t.others = append(t.others, with(fmt.Sprintf("SPSA, a = %g, c = %g", gain, width), func(r *rand.Rand) tuner {
					return &spsa{r: r, gain: gain / deviation, width: width, x: slices.Repeat([]float64{0.5}, w.settings)}
				}))
			}
		}
		trials = append(trials, t)
	}
	return trials
}

// survey returns the best mean reward, by a random search that narrows, and the mean and
// the standard deviation of the rewards of random play.
func (w settingsWorld) survey(taste float64) (best, mean, deviation float64) {
	const blind, searches = 1000, 2000
	r, top, x, square := random(0, 9), make([]float64, w.settings), make([]float64, w.settings), 0.0
	best = math.Inf(-1)
	for n := range blind + searches {
		for i := range x {
			if x[i] = r.Float64(); n >= blind {
				x[i] = inUnit(top[i] + (x[i]-0.5)*math.Pow(0.997, float64(n-blind)))
			}
		}
		m, _ := w.response(x, taste, nil)
		if n < blind {
			_, draw := w.response(x, taste, r)
			mean, square = mean+m/blind, square+draw*draw/blind
		}
		if m > best {
			best = m
			copy(top, x)
		}
	}
	return best, mean, math.Sqrt(square - mean*mean)
}

// run returns a tuner's regret, as a percentage of that of playing at random.
func (w settingsWorld) run(t tuner, r *rand.Rand) float64 {
	taste, phase := r.Float64(), r.Float64()
	best, blind, _ := w.survey(taste)
	var regret, possible float64
	points, rewards := make([][]float64, w.rounds), make([]float64, w.rounds)
	for round := range w.rounds {
		if w.change == swap && round == w.rounds/2 {
			taste = math.Mod(taste+0.5, 1)
			best, blind, _ = w.survey(taste)
		}
		points[round] = t.play()
		mean, draw := w.response(points[round], taste, r)
		if rewards[round] = draw; w.change == cycle {
			rewards[round] *= 1 + 0.3*math.Sin(2*math.Pi*(phase+float64(round)/200))
		}
		regret, possible = regret+best-mean, possible+best-blind
		if heard := round - w.delay; heard >= 0 {
			t.learn(points[heard], rewards[heard])
		}
	}
	return 100 * regret / possible
}

func inUnit(x float64) float64 { return min(max(x, 0), 1) }

// banditKey reports each reward with its round.
type banditKey struct {
	learner *learner.Learner
	scratch learner.Scratch
	rounds  []int64 // of the points whose rewards are still to come
}

func newBanditKey(settings int, r *rand.Rand) *banditKey {
	cube := &set.Spec{Type: "box", Lower: set.Number(0), Upper: set.Number(1)}
	model := must(learner.NewModel(learner.Spec{Dimension: settings, Set: cube, Rule: &rule.Spec{Type: "bandit"}}))
	return &banditKey{learner: model.NewKey(fmt.Sprint(r.Uint32()))}
}

func (k *banditKey) play() []float64 {
	k.rounds = append(k.rounds, k.learner.Round())
	return slices.Clone(k.learner.Point())
}

func (k *banditKey) learn(_ []float64, reward float64) {
	must(k.learner.Step(&learner.Feedback{Loss: -reward, HasLoss: true, Round: k.rounds[0]}, &k.scratch))
	k.rounds = k.rounds[1:]
}
