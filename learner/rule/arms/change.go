package arms

import "math"

// The chance of a change, and the fading of old outcomes, are in proportion to
// 1/(age + headStart). So a key that has seen no change for long explores less and less.
const (
	headStart = 500
	maxAge    = 1e6

	fade       = 0.45  // of an option's weight
	riseHazard = 0.014 // that a losing option becomes the best, shared among the options
	fallHazard = 0.04  // that a leader becomes a loser

	// convincingOdds are those at which a change is believed. A rise gets the option
	// traffic long before, so there is no hurry.
	convincingOdds = 1000
	spilledOdds    = 0.35 // that another option changed at the same time, shared among them
	blur           = 2.5  // the variance that a change adds to other means, over its square
	ageKept        = 0.7
)

// boundary is where the options that deserve a share part from those that do not.
// Only a change that takes an option across it matters.
type boundary struct {
	level    float64 // the mean of the worst option that deserves a share
	runnerUp float64 // and of the best one that does not
	margin   float64 // how far across the boundary a change is expected to go
}

// suspicion is Shiryaev's test of whether an option has crossed the boundary.
type suspicion struct {
	odds  float64 // that it has: positive for a rise, negative for a fall
	since sample  // its outcomes since then, averaged over when that may have been
}

// shift returns the change in an option's mean that its suspicion is about.
func (k key) shift(o *option) float64 {
	// Options with the same clicks tie, and rounding must not decide their side.
	if tie := 1e-6 * k.reach; o.value() > (k.level+k.runnerUp)/2+tie {
		return k.runnerUp - k.margin - o.value()
	}
	return k.level + k.margin - o.value()
}

// weighChange multiplies the odds of a change by an outcome's likelihood ratio. That is
// eˣ for normal noise. Taking only the first three terms of eˣ keeps one outlier from deciding.
func (k key) weighChange(o *option, reward, weight float64) {
	shift := k.shift(o)
	x := shift * (reward - o.mean - shift/2) / (k.noise(o) + tiny) * weight
	size := min(math.Abs(x), 1e6)
	if ratio := 1 + size + size*size/2; x > 0 {
		o.odds *= ratio
	} else {
		o.odds /= ratio
	}
	o.since.add(reward, weight)
}

// suspect adds to the odds that an option has just moved in the direction of shift.
func (s *suspicion) suspect(odds, shift float64) {
	if s.odds*shift < 0 {
		s.odds = 0
	}
	before := math.Abs(s.odds)
	s.since.weight *= before / (before + odds)
	s.odds = math.Copysign(before+odds, shift)
}

func (k key) perAge() float64 { return 1 / (min(k.age, maxAge) + headStart) }

// riseRate is the chance, at each event, that a given losing option becomes the best.
func (k key) riseRate() float64 { return riseHazard * k.perAge() / float64(len(k.options)+4) }

// pass lets some events' worth of time go by: means grow less sure, and a change more likely.
func (k key) pass(events float64) {
	kept, rise, fall := 1/(1+events*fade*k.perAge()), events*k.riseRate(), events*fallHazard*k.perAge()
	for i := range k.options {
		o := &k.options[i]
		o.weight *= kept
		o.wild.fade(kept)
		if k.shift(o) >= 0 {
			o.suspect(rise, 1)
		} else {
			o.suspect(fall, -1)
		}
	}
}

// hope returns the weight that an option deserves for the odds that it has risen.
//
// The hazard raises those odds and outcomes lower them, so their square settles near
// riseRate/evidence, where evidence is what one outcome tells, in nats. Odds above that
// come from a promising outcome. To follow it up slowly would save nothing, so the weight
// then grows much faster than the odds.
func (k key) hope(o *option, riseRate float64) float64 {
	if o.odds <= 0 {
		return 0
	}
	shift := k.shift(o)
	evidence := min(1, shift*shift/(2*k.noise(o)+tiny))
	return o.odds * (1 + o.odds*o.odds*evidence/(1.5*riseRate))
}

// believeChange restarts an option from the outcomes since it changed. What changed one
// option may have changed others, and may happen again.
func (k key) believeChange(changed *option, since sample) {
	moved := since.mean - changed.mean
	size := min(1, moved*moved/(k.noise(changed)+tiny))
	for i := range k.options {
		o := &k.options[i]
		o.suspect(spilledOdds/float64(len(k.options)), 1)
		o.weight /= 1 + blur*size*o.weight
	}
	changed.restart(since)
	k.age, k.swing = max(1, k.age*ageKept), 0
}

const (
	swingMemory = 40  // outcomes
	swingSigmas = 1.5 // of the swing are put down to chance
)

// followSwing counts a miss towards the swing, and returns how much of the swing before
// it was more than chance. Outcomes often rise and fall together, as over a day. The
// leader is measured all day and the others now and then, so their rewards are judged
// against how the leader is doing at the time.
func (k key) followSwing(o *option, miss, weight float64) (swing float64) {
	if square := swingSigmas * swingSigmas * k.variance / (2 * swingMemory); k.swing*k.swing > square {
		swing = k.swing - math.Copysign(math.Sqrt(square), k.swing)
	}
	if o.weight > swingMemory {
		k.swing += (miss - k.swing) * (weight / (weight + swingMemory))
	}
	return swing
}
