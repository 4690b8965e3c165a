package arms

import (
	"math"

	"github.com/ogd/ogd/learner/rule/step"
)

// context is a key's model of how rewards depend on features. Its inputs are a constant
// 1 and the standardised features. Each option has a filter that turns those into a
// score, and one link turns any option's score into a reward.
type context struct {
	*contextHead
	features []feature
	rows     []float64 // for each option, its misses and its filter
}

type contextHead struct {
	link   link
	events float64
	// Over the weights of all options, spread/determined estimates their prior variance:
	// the sum of their squares, over how many of them the outcomes have determined.
	spread, determined float64
}

// misses holds sums of an option's prediction errors, over about 16, 64, … 4096 outcomes.
type misses struct {
	windows [5]struct{ sum, variance float64 }
	turn    float64 // counts the outcomes, to take the weights' priors in turn
}

// ContextLayout implements rule.Contextual.
func (r *Rule) ContextLayout(features int) step.Layout { return contextLayout(features) }

func contextLayout(features int) step.Layout {
	return step.Layout{
		Head: step.FloatsIn[contextHead]() + features*step.FloatsIn[feature](),
		Row:  step.FloatsIn[misses]() + filterSize(1+features),
	}
}

func contextOf(s *step.State) context {
	head := contextLayout(s.Features).Head
	return context{&step.View[contextHead](s.Context)[0], step.View[feature](s.Context[step.FloatsIn[contextHead]():head]), s.Context[head:]}
}

func (c context) inputs() int { return 1 + len(c.features) }

func (c context) options() int { return len(c.rows) / contextLayout(len(c.features)).Row }

func (c context) option(i int) (*misses, filter) {
	size := contextLayout(len(c.features)).Row
	row := c.rows[i*size:][:size]
	return &step.View[misses](row)[0], row[step.FloatsIn[misses]():]
}

// Shares implements rule.Contextual.
func (r *Rule) Shares(shares []float64, s *step.State, f *step.Feedback, w *step.Scratch) {
	c := contextOf(s)
	if !c.link.ready() {
		copy(shares, s.Point)
		return
	}
	ws := workspaceOf(w, len(shares), c.inputs())
	c.standardise(ws.inputs, f)
	r.shareByScores(shares, keyOf(s), c, ws)
	r.holdBack(shares, keyOf(s))
}

const (
	scoreOptimism = 2   // standard deviations added to a score
	scoreHope     = 0.2 // divided by the events so far, so that no option is ever left out for good
)

// shareByScores writes the shares for the inputs in ws.
func (r *Rule) shareByScores(shares []float64, k key, c context, ws workspace) {
	p, hope := c.prior(), scoreHope/(min(c.events, maxAge)+100)
	_, slope := c.link.centre()
	for i := range ws.beliefs {
		_, f := c.option(i)
		mean, variance := f.predict(ws.inputs, &p)
		wild := &k.options[i].wild // The filters see clipped rewards too.
		ws.beliefs[i] = belief{mean + scoreOptimism*math.Sqrt(variance) + wild.counted/(slope+tiny), variance, hope + wild.hope}
	}
	r.shareOut(shares, ws, sharpness, 1)
}

// prior returns the belief about weights that nothing has been learnt of. At first one input
// is expected to move the reward by half its deviation, and the score by at most 1. That guess
// counts for four weights, and gives way as the outcomes determine the real ones.
func (c context) prior() prior {
	centre, slope := c.link.centre()
	first := min(max(c.link.rewards.variance/(4*slope*slope+tiny), 1e-9), 1)
	learnt := (c.spread + 4*first) / (c.determined + 4)
	return prior{centre, 4 * first, min(max(learnt, first/1000), first*10)}
}

// learn takes in an outcome with its features.
func (c context) learn(f *step.Feedback, w *step.Scratch) {
	c.observeFeatures(f)
	c.events++
	reward := c.observe(-f.Loss)
	if !c.link.ready() {
		return
	}
	n, p := c.inputs(), c.prior()
	numbers := w.Floats(2 * n)
	z, gain := c.standardise(numbers[:n], f), numbers[n:]
	recent, chosen := c.option(f.Chosen)
	chosen.start(n, &p)
	miss, variance := c.update(chosen, z, gain, reward, min(f.Weight, maxWeight))
	c.tunePrior(chosen, 1+int(recent.turn)%len(c.features), p.variance, gain)
	recent.turn++
	if recent.add(miss, variance, c.link.largestMiss(miss)) {
		for i := range c.options() {
			recent, f := c.option(i)
			f.forget(n, 0.5)
			clear(recent.windows[:])
		}
	}
}

// settlingRewards is how many rewards it takes to tell their kind and size. What was learnt
// under a link that had to move before then is dropped.
const settlingRewards = 12

// observe shows a reward to the link, and returns it clipped. If the link moves, the
// filters follow, so that they predict as before near the mean reward.
func (c context) observe(reward float64) float64 {
	l := &c.link
	old := link{low: l.low, high: l.high}
	reward, restarted := l.observe(reward)
	if !restarted && (!l.ready() || l.low == old.low && l.high == old.high) {
		return reward
	}
	factor := 0.0
	if old.rewards.mean = l.rewards.mean; l.rewards.count > settlingRewards && old.low < l.rewards.mean && l.rewards.mean < old.high {
		oldCentre, oldSlope := old.centre()
		centre, slope := l.centre()
		if factor = oldSlope / slope; factor > 1e-3 && factor < 1e3 {
			for i := range c.options() {
				_, f := c.option(i)
				f.rescale(c.inputs(), centre-factor*oldCentre, factor)
			}
			shrink := (old.high - old.low) / (l.high - l.low)
			c.spread, l.misses, l.expected = c.spread*factor*factor, l.misses*shrink*shrink, l.expected*shrink/factor
			return reward
		}
	}
	clear(c.rows)
	c.spread, c.determined, l.misses, l.expected = 0, 0, 0, 0
	return reward
}

// update is the extended Kalman filter's step. It returns the error of the prediction and
// the variance that this was expected to have, with the link's range as the unit.
func (c context) update(f filter, z, gain []float64, reward, weight float64) (miss, variance float64) {
	l := &c.link
	score, doubt := f.project(gain, z)
	if !(doubt > 0) {
		return 0, 0
	}
	// Averaging the sigmoid over the doubt about the score flattens it by this factor.
	flat := 1 / math.Sqrt(1+math.Pi*doubt/8)
	p := min(max(sigmoid(flat*score), 1e-6), 1-1e-6)
	slope := flat * p * (1 - p)
	explained := slope * slope * doubt
	clickNoise := p*(1-p) - explained
	miss = min(max((reward-l.low)/(l.high-l.low)-p, -maxMiss), maxMiss)

	if l.expected == 0 {
		l.misses, l.expected = l.rewards.variance/(l.high-l.low)/(l.high-l.low), clickNoise
	}
	noise := l.dispersion() * clickNoise / weight
	variance = noise + explained
	limit := 4 / math.Sqrt(doubt) // No outcome moves the score by more than 4 deviations.
	f.update(gain, min(max(slope*miss/variance, -limit), limit), slope*slope/max(variance, explained*(1+1e-6)))

	// This is the noise's expected square, given the miss. While the score is in much
	// doubt a miss says little of the noise, and the dispersion stays as it is.
	part := noise / variance
	kept := 1 - 3/min(l.rewards.count+3, rewardMemory)
	l.misses = kept*l.misses + weight*part*(miss*miss*part+explained)
	l.expected = kept*l.expected + clickNoise
	return miss, variance
}

const (
	maxMiss   = 10  // times the link's range
	maxWeight = 1e6 // beyond which a covariance would be lost to rounding
)

// tunePrior counts weight j of a filter towards the estimate of the prior variance, by
// MacKay's rule, and moves that weight's own prior towards the current estimate.
func (c context) tunePrior(f filter, j int, variance float64, gain []float64) {
	record := f.record(j)
	// The sums remember each weight for about this many of its turns, and count it once in all.
	const turns = 4
	kept := 1 - 1/(turns*float64(c.options()*len(c.features)))
	c.spread = kept*c.spread + record[atWeight]*record[atWeight]/turns
	c.determined = kept*c.determined + max(0, 1-record[atCovariance+j]/record[atPrior])/turns
	if ratio := variance / record[atPrior]; ratio < 0.8 || ratio > 1.25 {
		f.setPrior(j, record[atPrior]*min(max(ratio, 0.25), 4), gain)
	}
}

const alarmNats = 10

// add counts an error, and reports whether those of some window add up, in its direction, to more
// than chance allows. The test is Bernstein's, for errors that can be as large as reach.
func (m *misses) add(miss, variance, reach float64) (changed bool) {
	lost := 1.0 / 16
	for i := range m.windows {
		w, kept := &m.windows[i], 1-lost
		w.sum, w.variance = kept*w.sum+miss, kept*kept*w.variance+variance
		changed = changed || w.sum*miss > 0 && w.sum*w.sum > alarmNats*(2*w.variance+reach*(0.4*math.Abs(w.sum)+reach))
		lost /= 4
	}
	return changed
}
