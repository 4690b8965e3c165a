// Package arms is the rule that finds the best of several options, when each event
// shows only the outcome of the one that was used.
//
// It keeps each option's mean reward and how sure that mean is, and gives an option
// a share that falls with the evidence that it is worse than the leader (shares.go).
// Guards surround that. range.go clips wild outcomes, and wild.go counts them after all if
// one option keeps having them. change.go watches for an option that has become better or
// worse, and then lets it forget its past. start.go eases the shares away from an uneven start.
//
// Once outcomes come with features, the means give way to a regression for each option.
// context.go has its steps, feature.go its inputs, link.go its output and filter.go its algebra.
//
// The rule draws no random number, and only differences and ratios of outcomes enter
// it, so their unit and origin do not matter. Its constants were chosen on simulations
// like those of bench/decide. No theorem bounds its regret.
package arms

import (
	"math"

	"github.com/ogd/ogd/learner/rule/step"
	"github.com/ogd/ogd/learner/set"
)

// Rule is the rule for one simplex, whose total is positive and whose lower bounds are not negative.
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
	strikes  float64 // how many outcomes in a row may have been wild: too high if positive, else too low
	suspicion
	wild  wildRecord
	share float64 // as last computed; the point may lag behind it under max_move
	start float64 // its share when the key began or was reset
}

// value returns the reward to expect of an option.
func (o *option) value() float64 { return o.mean + o.wild.counted }

// restart makes an option forget all but the given outcomes.
func (o *option) restart(kept sample) {
	*o = option{count: o.count, sample: kept, share: o.share, start: o.start}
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
	batched  float64 // their mean 1 − 1/weight: 0 for single outcomes, and near 1 for means of many
	latest   float64 // the weight of the latest event
	swing    float64 // how far outcomes have lately been above their options' means
	age      float64 // counts outcomes, and is cut back by each change that is found
	delay    float64 // by how many outcomes events have lately been late
	waiting  float64 // outcomes since the shares were computed
	boundary
	anchor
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
	r.placeStart(s, w)
	if keyOf(s).age > 0 {
		r.share(s, w)
	}
}

// Estimate implements rule.Estimator.
func (r *Rule) Estimate(s *step.State, i int) (count, loss float64) {
	o := &keyOf(s).options[i]
	return o.count, 0 - o.value()
}

// The shares cost more than all the rest of a step, and one outcome among many hardly
// moves them. So a key computes them after every event only while it is young.
const (
	maxWait    = 8  // events
	agePerWait = 32 // the age at which a key may wait for one more event
)

const (
	delayMemory = 16  // events
	maxElapsed  = 100 // outcomes by which one event can age a key, so that a huge weight does not wipe out its past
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
	elapsed := min(max(f.Weight, 1), maxElapsed)
	k.age += elapsed
	k.waiting += elapsed
	k.loosen(f.Weight)
	k.delay += (float64(f.Delay)*elapsed - k.delay) / min(k.age/elapsed, delayMemory)
	surprised := k.learn(o, f, o.share/r.set.Total)
	if s.Context != nil {
		contextOf(s).learn(f, w)
	}
	if surprised || f.Weight > 1 || k.waiting >= min(maxWait, k.age/agePerWait) {
		k.pass(k.waiting)
		k.waiting = 0
		r.share(s, w)
		return
	}
	for i := range s.Point {
		s.Point[i] = k.options[i].share
	}
}

// learn adds an outcome to its option, which now gets a part of all requests. It reports
// whether the shares should follow at once.
func (k key) learn(o *option, f *step.Feedback, part float64) (surprised bool) {
	reward := -f.Loss
	k.batched += (1 - 1/max(f.Weight, 1) - k.batched) / (k.pooled + 1)
	if o.weight == 0 {
		k.learnFirst(o, reward, f.Weight)
		return true
	}
	scale := scaleOf(f.Weight, o.weight)
	miss := k.clip(reward-o.mean, o.variance, scale)
	o.wild.add(reward-o.mean-miss, f.Weight)
	switch {
	case miss == reward-o.mean:
		surprised, o.strikes = o.strikes != 0, 0
	case o.strike(miss):
		k.widen()
		k.believeChange(o, sample{f.Weight, reward})
		k.previous, k.latest, o.strikes = reward, f.Weight, 1
		return true
	default:
		reward, f.Clipped, surprised = o.mean+miss, true, true
	}
	// The miss has the variance σ²/weight of the outcome, plus σ²/o.weight of the mean.
	precision := f.Weight * (o.weight / (o.weight + f.Weight))
	k.pool(k.clip(miss, 0, scale), precision) // One option that is far noisier than the rest must not speak for them.
	reward -= k.followSwing(o, miss, f.Weight) * (1 - part)
	k.weighChange(o, reward, f.Weight)
	o.add(reward, f.Weight)
	o.variance += (miss*miss*precision - o.variance) * (f.Weight / o.weight)
	if math.Abs(o.odds) > convincingOdds {
		k.believeChange(o, o.since)
		surprised = true
	}
	return k.watchRange(-f.Loss, f.Weight) || surprised
}

// learnFirst takes an option's first outcome as its mean, however far off that is. All
// that can be said of its noise is how far it is from the outcome before, of another option.
func (k key) learnFirst(o *option, reward, weight float64) {
	if k.pooled == 0 {
		k.previous = reward
	}
	scale := scaleOf(weight, k.latest)
	jump := k.clip(reward-k.previous, 0, scale)
	k.pool(jump, min(weight, scale*scale)/2)
	o.restart(sample{weight, reward})
	if jump != reward-k.previous || k.jumps < firstBlock {
		o.strikes = 1
	}
	k.watchRange(reward, weight)
}

// pool adds a miss to the pooled variance, in which later events count for more.
func (k key) pool(miss, precision float64) {
	k.pooled++
	k.variance += (miss*miss*precision - k.variance) * (2 / (k.pooled + 1))
}

// noise returns the variance to assume of an option's outcomes. Its own is not enough,
// as an option that has had no click yet would seem certain never to have one.
//
// An event shows the noise once, however many outcomes it is the mean of. So a few large events
// can make the means seem sure on a variance that is small by chance, and it is raised for them.
func (k key) noise(o *option) float64 {
	few := fewEvents / (k.pooled + 1)
	return max(k.variance, o.variance) * (1 + k.batched*few*few)
}

const fewEvents = 25 // after which the variance of large events is still doubled

// tiny keeps a division by a variance of 0 from giving NaN.
const tiny = 1e-300
