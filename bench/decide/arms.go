package main

import (
	"cmp"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/rule"
	"github.com/ogd/ogd/learner/set"
)

// outcomes is a kind of reward. The options' means are evenly spaced from worst to best.
type outcomes struct {
	worst, best float64
	deviation   float64 // what Thompson sampling is told; 0 for clicks
	draw        func(r *rand.Rand, mean float64) float64
}

func click(r *rand.Rand, mean float64) float64 {
	if r.Float64() < mean {
		return 1
	}
	return 0
}

// lognormal has the mean 1.
func lognormal(r *rand.Rand, sigma float64) float64 {
	return math.Exp(sigma*r.NormFloat64() - sigma*sigma/2)
}

var (
	clicks     = outcomes{0.02, 0.05, 0, click}
	rareClicks = outcomes{0.0005, 0.002, 0, click}
	latency    = outcomes{-130, -100, 30, func(r *rand.Rand, mean float64) float64 { return mean + 30*r.NormFloat64() }}
	skewed     = outcomes{-130, -100, 55, func(r *rand.Rand, mean float64) float64 { return mean * lognormal(r, 0.47) }}
	revenue    = outcomes{1, 2, 17, func(r *rand.Rand, mean float64) float64 { return click(r, 0.03) * mean / 0.03 * lognormal(r, 1.2) }}
)

// change is what happens to the options' means during a run.
type change int

const (
	steady change = iota
	swap          // the best and the worst trade places
	rise          // the worst becomes the best, and the leader shows no sign of it
	walk          // each takes a random walk
	cycle         // all rise and fall together, five times
)

type armsWorld struct {
	name string
	outcomes
	options, rounds int
	change          change
	delay, batch    int     // outcomes come so many rounds late, and so many at a time
	floor, ceiling  float64 // of each share
	wild            float64 // the part of ogd's outcomes, the first among them, that are a billion times too large
}

var armsWorlds = []armsWorld{
	{name: "Clicks, 2 options", outcomes: clicks, options: 2, rounds: 50_000},
	{name: "Clicks", outcomes: clicks, options: 5, rounds: 50_000},
	{name: "Clicks, 100 options", outcomes: clicks, options: 100, rounds: 50_000},
	{name: "Clicks at 0.05% to 0.2%", outcomes: rareClicks, options: 4, rounds: 200_000},
	{name: "Clicks, 1,000 rounds late", outcomes: clicks, options: 5, rounds: 50_000, delay: 1000},
	{name: "Clicks in batches of 1,000", outcomes: clicks, options: 5, rounds: 50_000, batch: 1000},
	{name: "Clicks, shares from 2% to 50%", outcomes: clicks, options: 5, rounds: 50_000, floor: 0.02, ceiling: 0.5},
	{name: "Clicks, best and worst swap", outcomes: clicks, options: 5, rounds: 50_000, change: swap},
	{name: "Revenue, 97% zeros", outcomes: revenue, options: 5, rounds: 50_000},
	{name: "Latency", outcomes: latency, options: 5, rounds: 10_000},
	{name: "Skewed latency, 0.2% wild", outcomes: skewed, options: 5, rounds: 10_000, wild: 0.002},
	{name: "Latency, best and worst swap", outcomes: latency, options: 5, rounds: 10_000, change: swap},
	{name: "Latency, the worst becomes best", outcomes: latency, options: 5, rounds: 10_000, change: rise},
	{name: "The same, with floors of 2%", outcomes: latency, options: 5, rounds: 10_000, change: rise, floor: 0.02},
	{name: "Latency, random walks", outcomes: latency, options: 5, rounds: 10_000, change: walk},
	{name: "Latency, a common cycle", outcomes: latency, options: 5, rounds: 10_000, change: cycle},
}

func armsTrials() (trials []trial) {
	for _, w := range armsWorlds {
		w.ceiling = cmp.Or(w.ceiling, 1)
		t := trial{world: w.name, ogd: method{"ogd", func(seed int) float64 { return w.run(newKey(w.options, w.floor, w.ceiling), seed) }}}
		for _, m := range thompsonMemories {
			if m.perRun == 0 || w.change != steady {
				t.others = append(t.others, method{m.name, func(seed int) float64 { return w.run(newThompson(&w, m.perRun, random(seed, 1)), seed) }})
			}
		}
		trials = append(trials, t)
	}
	return trials
}

// chooser gives shares, and is later told what came of a choice.
type chooser interface {
	shares(features []float64) []float64
	learn(c *choice)
}

type choice struct {
	features []float64
	option   int
	round    int64   // of the shares that it was drawn from
	reward   float64 // as it was
	reported float64 // as ogd is told it
}

// run returns the expected reward lost against the best allowed shares of each round.
func (w *armsWorld) run(c chooser, seed int) (regret float64) {
	r := random(seed, 0)
	quality, order := make([]float64, w.options), r.Perm(w.options)
	for rank, i := range order {
		quality[i] = float64(rank) / float64(w.options-1)
	}
	worst, best := order[0], order[w.options-1]
	const held = 10 // rounds for which the means and the shares stay put
	when, phase := int(float64(w.rounds/held)*(0.3+0.4*r.Float64()))*held, r.Float64()
	means, ideal, shares := make([]float64, w.options), make([]float64, w.options), make([]float64, w.options)
	log, heard, round := make([]choice, w.rounds), 0, 0
	for t := range log {
		if t%held == 0 {
			common := 0.0
			switch {
			case w.change == swap && t == when:
				quality[worst], quality[best] = 1, 0
			case w.change == rise && t == when:
				quality[worst] = 1.5
			case w.change == cycle:
				common = 0.4 * math.Sin(2*math.Pi*(phase+5*float64(t)/float64(w.rounds)))
			}
			for i := range quality {
				if w.change == walk {
					quality[i] += 0.03 * r.NormFloat64()
				}
				means[i] = w.worst + (w.best-w.worst)*(quality[i]+common)
			}
			copy(shares, c.shares(nil))
			round = heard + 1
			regret += held * (floats.Dot(w.bestShares(ideal, means), means) - floats.Dot(shares, means))
		}
		option, _ := learner.Draw(shares, r.Float64())
		reward := w.draw(r, means[option])
		if log[t] = (choice{nil, option, int64(round), reward, reward}); w.wild > 0 && (t == 0 || r.Float64() < w.wild) {
			log[t].reported *= 1e9 * r.NormFloat64()
		}
		for ; heard <= t-w.delay && (t+1)%max(w.batch, 1) == 0; heard++ {
			c.learn(&log[heard])
		}
	}
	return regret
}

// bestShares writes the allowed shares that earn the most if the options have these means.
func (w *armsWorld) bestShares(shares, means []float64) []float64 {
	for i := range shares {
		shares[i] = w.floor
	}
	for left := 1 - w.floor*float64(w.options); left > 1e-12; {
		best := -1
		for i, mean := range means {
			if shares[i] == w.floor && (best < 0 || mean > means[best]) {
				best = i
			}
		}
		added := min(left, w.ceiling-w.floor)
		shares[best], left = shares[best]+added, left-added
	}
	return shares
}

// key is a key under the rule arms.
type key struct {
	learner *learner.Learner
	scratch learner.Scratch
}

func newKey(options int, floor, ceiling float64) *key {
	simplex := &set.Spec{Type: "simplex", Lower: set.Number(floor), Upper: set.Number(ceiling)}
	return &key{learner: must(learner.NewModel(learner.Spec{Dimension: options, Set: simplex, Rule: &rule.Spec{Type: "arms"}})).New()}
}

func (k *key) shares(features []float64) []float64 {
	if r := must(k.learner.Decide(&learner.Feedback{Features: learner.Vector{Values: features}}, 0, &k.scratch)); r.Shares != nil {
		return r.Shares
	}
	return k.learner.Point()
}

func (k *key) learn(c *choice) {
	f := learner.Feedback{Features: learner.Vector{Values: c.features}, Chosen: learner.OptionAt(c.option), Loss: -c.reported, HasLoss: true, Round: c.round}
	must(k.learner.Step(&f, &k.scratch))
}
