// Package arms is the rule that finds the best of several options, when each event
// shows only the outcome of the one that was used.
//
// It keeps each option's mean reward and how sure that mean is, and gives an option
// a share that falls with the evidence that it is worse than the leader (shares.go).
// Two guards surround that. range.go clips wild outcomes. change.go watches for an
// option that has become better or worse, and then lets it forget its past.
//
// The rule draws no random number, and only differences and ratios of outcomes enter
// it, so their unit and origin do not matter. No theorem bounds its regret.
package arms

import (
	"math"

	"github.com/ogd/ogd/learner/rule/step"
	"github.com/ogd/ogd/learner/set"
)

// Rule is the rule for one simplex, whose lower bounds are not negative.
type Rule struct {
	set   *set.Simplex
	spare float64 // the total, less every lower bound
}

// New returns the rule for a simplex.
func New(s *set.Simplex) *Rule {
	r := &Rule{set: s, spare: s.Total}
	for _, lower := range s.Lower {
		r.spare -= lower
	}
	return r
}

// option is the row of one coordinate. Rewards are negative losses.
type option struct {
	count    float64 // the weight of all its outcomes
	sample           // those outcomes, as far as they are not forgotten
	variance float64 // of one outcome
	strikes  float64 // how many outcomes in a row were clipped: above if positive, else below
	suspicion
	share float64 // as last computed; the point may lag behind it under max_move
}

// sample is a weighted mean of rewards.
type sample struct{ weight, mean float64 }

func (s *sample) add(reward, weight float64) {
	s.weight += weight
	s.mean += (reward - s.mean) * (weight / s.weight)
}

// head is what a key keeps for all of its options together.
type head struct {
	valueRange
	variance float64 // of one outcome about its option's mean, pooled
	pooled   float64 // how many events that variance rests on
	age      float64 // counts events, and is cut back by each change that is found
	delay    float64 // how many rounds late outcomes have lately been
	waiting  float64 // events since the shares were computed
	boundary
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

// Begin implements rule.Rule. A key that has learnt anything shares out the new set at once.
func (r *Rule) Begin(s *step.State, w *step.Scratch) {
	if keyOf(s).age > 0 {
		r.share(s, w)
	}
}

// Estimate implements rule.Estimator.
func (r *Rule) Estimate(s *step.State, i int) (count, loss float64) {
	o := &keyOf(s).options[i]
	return o.count, 0 - o.mean
}

// The shares cost more than all the rest of a step, and one outcome among many hardly
// moves them. So a key computes them after every event only while it is young.
const (
	maxWait     = 8
	agePerWait  = 32
	delayMemory = 16
)

// Step implements rule.Rule.
func (r *Rule) Step(s *step.State, f *step.Feedback, w *step.Scratch) {
	k := keyOf(s)
	o := &k.options[f.Chosen]
	o.count += f.Weight
	if r.set.Upper[f.Chosen] == 0 {
		// An option is often drained because it broke, so its last outcomes say little of its return.
		if o.weight == 0 {
			o.mean = -f.Loss
		}
		return
	}
	k.age++
	k.waiting++
	k.delay += (float64(f.Delay) - k.delay) / min(k.age, delayMemory)
	urgent := k.learn(o, f) || f.Weight > 1
	if s.Context != nil {
		contextOf(s).learn(f, w)
	}
	if urgent || k.waiting >= min(maxWait, k.age/agePerWait) {
		k.pass(k.waiting)
		k.waiting = 0
		r.share(s, w)
		return
	}
	for i := range s.Point {
		s.Point[i] = k.options[i].share
	}
}

// learn adds an outcome to its option, and reports whether the shares should follow at once.
func (k key) learn(o *option, f *step.Feedback) (urgent bool) {
	reward := -f.Loss
	if k.pooled == 0 {
		k.previous = reward
	}
	if o.weight == 0 {
		// All that can be said of a first outcome's noise is how far it is from another option's.
		jump := k.clip(reward-k.previous, 0)
		k.pool(jump, min(f.Weight, 1)/2)
		o.restart(sample{f.Weight, reward})
		if jump != reward-k.previous || k.jumps < firstBlock {
			o.strikes = 1 // It may be wild.
		}
		k.watchRange(reward)
		return true
	}
	miss := k.clip(reward-o.mean, o.variance)
	if f.Clipped = miss != reward-o.mean; !f.Clipped {
		o.strikes = 0
	} else if o.strike(miss) {
		k.widen()
		k.believeChange(o, sample{f.Weight, reward})
		k.previous, o.strikes, f.Clipped = reward, 1, false
		return true
	} else {
		reward = o.mean + miss
	}
	k.weighChange(o, reward, f.Weight)
	// The miss has the variance σ²/weight of the outcome, plus σ²/o.weight of the mean.
	precision := f.Weight * (o.weight / (o.weight + f.Weight))
	k.pool(miss, precision)
	o.add(reward, f.Weight)
	o.variance += (miss*miss*precision - o.variance) * (f.Weight / o.weight)
	if math.Abs(o.odds) > P[Believe] {
		k.believeChange(o, o.since)
		urgent = true
	}
	return k.watchRange(-f.Loss) || urgent
}

// pool adds a miss to the pooled variance, in which later events count for more.
func (k key) pool(miss, precision float64) {
	k.pooled++
	k.variance += (miss*miss*precision - k.variance) * (2 / (k.pooled + 1))
}

// restart makes an option forget all but the given outcomes.
func (o *option) restart(kept sample) { *o = option{count: o.count, sample: kept, share: o.share} }

const (
	Believe = iota
	Sharp
	Optimism
	Fade
	Hope
	Doubt
	Spill
	Youth
	Margin
	Late
	Tail
	Prior
	Offset
	Shrink
	Blur
	Common
	Down
)

// P holds the constants.
var P = [...]float64{100, 4, 0.25, 0.45, 0.012, 0.06, 0.35, 0.7, 1.1, 1.1, 3, 1, 700, 0, 2, 0, 1.2}
