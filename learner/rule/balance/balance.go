// Package balance is the rule that spreads load over options which get worse as they
// get more, from the cost of single requests.
//
// An option's share is in proportion to cost^(−power) (shares.go). The cost is a slow
// running mean that rises faster than it falls (this file), and its memory is several
// times the delay of the outcomes (delay.go), so that the shares do not swing. The power
// is high while nothing queues, and falls when requests begin to wait for each other.
//
// The rule draws no random number, and only ratios of costs enter it, so their unit
// does not matter. No theorem bounds its regret.
package balance

import (
	"math"
	"slices"

	"github.com/ogd/ogd/learner/internal/vec"
	"github.com/ogd/ogd/learner/rule/step"
	"github.com/ogd/ogd/learner/set"
)

// Rule is the rule for one simplex, whose lower bounds are not negative.
type Rule struct {
	set    *set.Simplex
	floors []float64 // the lower bounds, raised so that every option is still tried
}

// probeShare is the least that an option gets, as a part of its share in an even split.
const probeShare = 0.02

// New returns the rule for a simplex.
func New(s *set.Simplex) *Rule {
	floors := make([]float64, len(s.Lower))
	vec.Apportion(floors, slices.Repeat([]float64{1}, len(floors)), s.Lower, s.Upper, s.Total)
	for i, even := range floors {
		floors[i] = max(s.Lower[i], probeShare*even)
	}
	return &Rule{s, floors}
}

// option is the row of one coordinate.
type option struct {
	count float64 // the weight of all its outcomes

	estimate mean // of its costs, for the status
	recent   mean // of its last few costs

	// These are logarithms of costs.
	weight   float64 // of the outcomes that the next two remember
	slow     float64 // follows recent, and decides the share
	typical  float64 // their plain mean
	previous float64 // the latest
	lead     float64 // how far recent is above slow

	share  float64 // as last computed; the point may lag behind it under max_move
	lagged [lags]float64
}

// mean is a weighted mean whose weight fades.
type mean struct{ value, weight float64 }

func (m *mean) add(cost, weight float64) {
	m.weight += weight
	m.value += float64((cost - m.value) * (weight / m.weight))
}

// head is what a key keeps for all of its options together.
type head struct {
	age     float64 // outcomes that were learnt from
	begun   float64 // outcomes since Begin
	waiting float64 // outcomes since the shares were computed

	// level is a running mean of the logarithms of all positive costs. It starts from the
	// median of the first three, since one may be wild.
	level, second, positives float64
	usualWeight              float64

	queueing
	delay
}

// key is the state of one key, by name.
type key struct {
	*head
	options []option
}

func keyOf(s *step.State) key { return key{step.Head[head](s), step.View[option](s.Rows)} }

// Layout implements rule.Rule.
func (r *Rule) Layout() step.Layout {
	return step.Layout{Head: step.FloatsIn[head](), Row: step.FloatsIn[option]()}
}

// Begin leaves the point as it is. The shares ease away from it as outcomes come, so
// a new option starts slowly.
func (r *Rule) Begin(s *step.State, _ *step.Scratch) {
	k := keyOf(s)
	k.begun, k.waiting = 0, 0
	for i, share := range s.Point {
		k.options[i].share = share
	}
	if k.age == 0 {
		k.startDelay(s.Point, r.set.Total)
	}
}

// Estimate implements rule.Estimator.
func (r *Rule) Estimate(s *step.State, i int) (count, loss float64) {
	o := &keyOf(s).options[i]
	return o.count, o.estimate.value
}

// Step implements rule.Rule. The cost in f.Loss is not negative.
func (r *Rule) Step(s *step.State, f *step.Feedback, w *step.Scratch) {
	k := keyOf(s)
	o := &k.options[f.Chosen]
	o.count += f.Weight
	// An option is often drained because it broke, so its last outcomes say little of its return.
	if k.hasLevel(f.Loss) && r.set.Upper[f.Chosen] > 0 {
		k.age++
		k.begun++
		k.waiting++
		k.noteDelay(o, f)
		k.learn(o, f)
	} else if o.weight == 0 {
		o.estimate.add(f.Loss, 1)
	}
	// The shares cost more than all the rest of a step, and one outcome hardly moves them.
	if k.waiting > 0 && k.waiting >= min(k.age/16, float64(4+len(k.options)/4)) {
		r.share(s.Point, k, w)
	}
	for i := range s.Point {
		s.Point[i] = k.options[i].share
	}
}

// hasLevel reports whether the key knows how large costs are, and otherwise notes a cost.
func (k key) hasLevel(cost float64) bool {
	if k.positives >= 3 || cost == 0 {
		return k.positives >= 3
	}
	switch k.positives++; k.positives {
	case 1:
		k.level = math.Log(cost)
	case 2:
		k.second = math.Log(cost)
	default:
		k.level = vec.Median(k.level, k.second, math.Log(cost))
		for i := range k.options {
			estimate := &k.options[i].estimate
			estimate.value = min(estimate.value, maxRatio*math.Exp(k.level))
		}
	}
	return k.positives == 3
}

const (
	// maxRatio is how many times an option's mean one cost may count for. Real timeouts
	// come again and raise the mean, and so the limit, within a few outcomes.
	maxRatio = 20
	// maxFromLevel bounds the logarithm of an option's cost over the level.
	maxFromLevel = 7
	// A fall in the logarithm of the cost counts as at most slowFall, or as fallShare of
	// itself. An option that gets its load back too quickly is overloaded again.
	slowFall, fallShare = 0.2, 0.45
	// maxFall is the fall that a run of zeros counts as.
	maxFall = 6
	// forgotten is the weight below which an option's outcomes count for nothing.
	forgotten = 0.05
)

// learn adds an outcome to its option.
func (k key) learn(o *option, f *step.Feedback) {
	// Zero counts as a very small cost, as do the smallest numbers, whose products would vanish.
	logCost := max(math.Log(f.Loss), k.level-2*maxFromLevel, -600)
	if f.Loss > 0 {
		k.level += clip(logCost-k.level, 3) / min(k.age+3, 32)
	}
	if o.weight < forgotten { // The option is new, or has been out of use for long.
		o.slow = k.level + clip(logCost-k.level, 3)
		o.weight, o.recent, o.typical, o.previous = 0, mean{value: math.Exp(o.slow)}, o.slow, o.slow
	}
	weight, cost := k.influence(f.Weight), f.Loss
	// The level is the yardstick for an option whose costs have all been about zero.
	if limit := maxRatio * max(o.recent.value, o.estimate.value); cost > limit {
		cost = min(cost, max(limit, math.Exp(k.level)))
	}
	f.Clipped = cost < f.Loss
	k.noteQueueing(clip(logCost-o.typical, 2), clip(o.previous-o.typical, 2), k.horizon())
	o.previous = logCost

	o.weight += weight
	o.typical += clip(logCost-o.typical, 5) * (weight / o.weight)
	o.estimate.add(cost, weight)
	o.recent.add(cost, weight)

	lead := max(math.Log(o.recent.value)-o.slow, -maxFall)
	move := max(lead, min(-slowFall, fallShare*lead)) * (weight / o.weight)
	if lead < 0 && o.slow > k.level+maxFromLevel {
		o.estimate = o.recent // All costs have fallen far, as when their unit changes.
	}
	o.slow = k.level + clip(o.slow+move-k.level, maxFromLevel)
	o.lead = lead - move
}

// influence returns an event's weight against the usual one, so that weights need no unit either.
func (k key) influence(weight float64) float64 {
	if k.usualWeight == 0 {
		k.usualWeight = weight
	}
	if weight == k.usualWeight {
		return 1
	}
	k.usualWeight *= math.Exp(clip(math.Log(weight/k.usualWeight), 5) / min(k.age, 32))
	return min(max(weight/k.usualWeight, 1e-9), 10)
}

func clip(v, limit float64) float64 { return min(max(v, -limit), limit) }
