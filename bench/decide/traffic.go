package main

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/rule"
	"github.com/ogd/ogd/learner/set"
)

const (
	backendWorkers = 4
	leastShare     = 0.02
	runSeconds     = 300
	timeoutSeconds = 2
	reportSeconds  = 0.5 // from a request's end until its outcome is heard
)

// trafficWorld is a job for balance: backends that queue. Callers read the shares once a second.
type trafficWorld struct {
	name           string
	serviceSeconds []float64 // the mean of each backend's exponential service time
	perSecond      float64
	slowdown       float64 // of the first backend, in the middle third of the run
	noRounds       bool    // whether ogd is left to infer the delay
}

var fiveBackends = []float64{0.02, 0.025, 0.033, 0.04, 0.05}

var trafficWorlds = []trafficWorld{
	{"5 backends, 23% load, one slows 3-fold", fiveBackends, 150, 3, false},
	{"5 backends, 64% load, one slows 3-fold", fiveBackends, 420, 3, false},
	{"The same, with no `round`", fiveBackends, 420, 3, true},
	{"5 backends, 79% load", fiveBackends, 520, 1, false},
	{"5 backends, 45% load, one slows 10-fold", fiveBackends, 300, 10, false},
	{"3 equal backends, one slows 2-fold", []float64{0.03, 0.03, 0.03}, 250, 2, false},
	{"4 equal backends, 84% load, one slows by half", []float64{0.03, 0.03, 0.03, 0.03}, 450, 1.5, false},
	{"2 backends, one 10 times as fast", []float64{0.01, 0.1}, 300, 1.2, false},
	{"10 backends, one slows 5-fold", []float64{0.02, 0.02, 0.03, 0.03, 0.04, 0.05, 0.05, 0.08, 0.1, 0.2}, 600, 5, false},
}

// report is what the caller of one request knows.
type report struct {
	due, ms float64
	backend int
	round   int64
}

type balancer interface {
	shares() (shares []float64, round int64) // called once a second
	learn(report)
}

func trafficTrials() (trials []trial) {
	for _, w := range trafficWorlds {
		n := len(w.serviceSeconds)
		t := trial{world: w.name, ogd: method{"ogd", func(seed int) float64 { return w.run(newBalanceKey(n, w.noRounds), random(seed, 0)) }}}
		for _, c := range []struct{ power, pace float64 }{{1, 0.2}, {1, 0.5}, {2, 0.1}, {2, 0.2}} {
			t.others = append(t.others, method{fmt.Sprintf("Power %g, pace %g", c.power, c.pace), func(seed int) float64 {
				return w.run(newInverseLatency(n, c.power, c.pace), random(seed, 0))
			}})
		}
		trials = append(trials, t)
	}
	return trials
}

// run returns the mean latency in ms, in which a timeout counts in full.
func (w trafficWorld) run(b balancer, r *rand.Rand) float64 {
	freeAt := make([][backendWorkers]float64, len(w.serviceSeconds))
	var (
		pending              []report
		shares               []float64
		round                int64
		total, count, second float64
	)
	for now := 0.0; now < runSeconds; now += r.ExpFloat64() / w.perSecond {
		if now >= second {
			slices.SortFunc(pending, func(a, b report) int { return cmp.Compare(a.due, b.due) })
			for ; len(pending) > 0 && pending[0].due < now; pending = pending[1:] {
				b.learn(pending[0])
			}
			shares, round = b.shares()
			second++
		}
		backend := 0
		for u := r.Float64() - shares[0]; u >= 0 && backend < len(shares)-1; u -= shares[backend] {
			backend++
		}
		service, latency := w.serviceSeconds[backend], float64(timeoutSeconds)
		if backend == 0 && now > runSeconds/3 && now < 2*runSeconds/3 {
			service *= w.slowdown
		}
		workers := freeAt[backend][:]
		worker := &workers[slices.Index(workers, slices.Min(workers))]
		if start := max(now, *worker); start-now < timeoutSeconds {
			*worker = start + service*r.ExpFloat64()
			latency = min(latency, *worker-now)
		}
		pending = append(pending, report{now + latency + reportSeconds, 1000 * latency, backend, round})
		total, count = total+1000*latency, count+1
	}
	return total / count
}

// balanceKey sends each report as it is.
type balanceKey struct {
	learner  *learner.Learner
	scratch  learner.Scratch
	noRounds bool
}

func newBalanceKey(backends int, noRounds bool) *balanceKey {
	simplex := &set.Spec{Type: "simplex", Lower: set.Number(leastShare)}
	model := must(learner.NewModel(learner.Spec{Dimension: backends, Set: simplex, Rule: &rule.Spec{Type: "balance"}}))
	return &balanceKey{learner: model.New(), noRounds: noRounds}
}

func (k *balanceKey) shares() ([]float64, int64) {
	if k.noRounds {
		return k.learner.Point(), 0
	}
	return k.learner.Point(), k.learner.Round()
}

func (k *balanceKey) learn(r report) {
	must(k.learner.Step(&learner.Feedback{Chosen: learner.OptionAt(r.backend), Loss: r.ms, HasLoss: true, Round: r.round}, &k.scratch))
}

// inverseLatency is the usual hand-written controller. Each second, its shares move a part
// of the way to those in inverse proportion to a power of that second's mean latencies.
type inverseLatency struct {
	power, pace                  float64
	split, sums, counts, weights []float64
}

func newInverseLatency(backends int, power, pace float64) *inverseLatency {
	all := func(v float64) []float64 { return slices.Repeat([]float64{v}, backends) }
	return &inverseLatency{power, pace, all(1 / float64(backends)), all(0), all(0), all(math.Pow(30, -power))}
}

func (c *inverseLatency) learn(r report) {
	c.sums[r.backend] += r.ms
	c.counts[r.backend]++
}

func (c *inverseLatency) shares() ([]float64, int64) {
	total := 0.0
	for i, count := range c.counts {
		if count > 0 {
			c.weights[i], c.sums[i], c.counts[i] = math.Pow(c.sums[i]/count, -c.power), 0, 0
		}
		total += c.weights[i]
	}
	for i, weight := range c.weights {
		c.split[i] += c.pace * (leastShare + (1-leastShare*float64(len(c.split)))*weight/total - c.split[i])
	}
	return c.split, 0
}
