package arms

import "math"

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
	if tie := 1e-6 * k.reach; o.mean > (k.level+k.runnerUp)/2+tie {
		return k.runnerUp - P[Down]*k.margin - o.mean
	}
	return k.level + k.margin - o.mean
}

// noise returns the variance to assume of an option's outcomes. Its own is not enough,
// as an option that has had no click yet would seem certain never to have one.
func (k key) noise(o *option) float64 { return max(k.variance, o.variance, 1e-300) }

// weighChange multiplies the odds of a change by an outcome's likelihood ratio. That is
// eˣ for normal noise. The first three terms of eˣ keep one outlier from deciding.
func (k key) weighChange(o *option, reward, weight float64) {
	shift := k.shift(o)
	x := shift * (reward - o.mean - shift/2) / k.noise(o) * weight
	size := min(math.Abs(x), 1e6)
	if ratio := 1 + size + size*size/2; x > 0 {
		o.odds *= ratio
	} else {
		o.odds /= ratio
	}
	o.since.add(reward, weight)
}

// suspect adds to the odds that an option has just moved by shift.
func (s *suspicion) suspect(odds, shift float64) {
	if s.odds*shift < 0 {
		s.odds = 0
	}
	before := math.Abs(s.odds)
	s.since.weight *= before / (before + odds)
	s.odds = math.Copysign(before+odds, shift)
}

// pass lets some events' worth of time go by: means grow less sure, and a change more likely.
func (k key) pass(events float64) {
	perAge := 1 / (min(k.age, maxAge) + P[Offset])
	kept := 1 / (1 + P[Fade]*events*perAge)
	for i := range k.options {
		o := &k.options[i]
		o.weight *= kept
		shift, hazard := k.shift(o), P[Doubt]*perAge
		if shift >= 0 {
			hazard = P[Hope] * perAge / float64(len(k.options))
		}
		o.suspect(events*hazard, shift)
	}
}

const maxAge = 1e6

// believeChange restarts an option from the outcomes since it changed. What changed one
// option may have changed others, and may happen again.
func (k key) believeChange(changed *option, since sample) {
	moved := since.mean - changed.mean
	size := min(moved*moved/k.noise(changed), 1)
	for i := range k.options {
		o := &k.options[i]
		o.suspect(P[Spill]/float64(len(k.options)), 1)
		o.weight /= 1 + P[Shrink] + P[Blur]*o.weight*size
		if changed.odds < 0 {
			o.mean += P[Common] * moved
		}
	}
	changed.restart(since)
	k.age = max(1, k.age*P[Youth])
}
