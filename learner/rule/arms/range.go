package arms

import "math"

// outcomeRange learns how far apart ordinary outcomes can be, so that a wild one can be
// clipped. It looks at jumps: the differences between one outcome and the next that are
// not 0. A standard deviation would not do, since a click or a sale is many of those
// from the mean, and is no outlier.
type outcomeRange struct {
	previous float64 // the latest reward
	reach    float64 // about the largest ordinary jump
	jumps    float64 // how many there have been
	// Jumps are counted off in blocks, at whose ends the reach may shrink.
	blockEnd, blockReach float64
}

const (
	firstBlock   = 4 // jumps, before which nothing is clipped
	longestBlock = 256
	fenceReaches = 2   // an outcome may be this many reaches from its option's mean,
	fenceSigmas  = 4   // plus this many of the option's standard deviations
	growth       = 2   // the most that one jump multiplies the reach by
	absurd       = 200 // a jump of more reaches than this is no sign of a heavy tail
	collapse     = 30  // a reach this many times a whole block's was set by wild outcomes, or in another unit
	maxStrikes   = 3
)

// clip limits an outcome's distance from the mean of an option with the given variance.
func (r *outcomeRange) clip(miss, variance float64) float64 {
	fence := fenceReaches * r.reach
	if r.jumps < firstBlock || math.Abs(miss) <= fence {
		return miss
	}
	return math.Copysign(min(math.Abs(miss), fence+fenceSigmas*math.Sqrt(variance)), miss)
}

// strike counts a clipped outcome, and reports whether so many in a row have fallen on
// one side that it is the option's mean which is wrong.
func (o *option) strike(miss float64) bool {
	if o.strikes*miss < 0 {
		o.strikes = 0
	}
	o.strikes += math.Copysign(1, miss)
	return math.Abs(o.strikes) >= min(maxStrikes, o.weight)
}

// widen lets the range follow outcomes that have grown for good.
func (r *outcomeRange) widen() {
	r.reach = min(r.reach*growth*growth, maxReach)
	r.blockReach = r.reach
}

const maxReach = 1e101 // above any jump

// watchRange follows the jumps, and reports whether the range has collapsed.
func (k key) watchRange(reward float64) (collapsed bool) {
	jump := math.Abs(reward - k.previous)
	if jump == 0 {
		return false
	}
	k.previous = reward
	if k.jumps++; k.jumps > firstBlock {
		if jump > absurd*k.reach {
			return false
		}
		jump = min(jump, growth*k.reach)
	}
	k.reach, k.blockReach = max(k.reach, jump), max(k.blockReach, jump)
	if k.jumps < max(k.blockEnd, firstBlock) {
		return false
	}
	if collapsed = k.reach > collapse*k.blockReach; collapsed {
		k.shrinkTo(k.blockReach)
	}
	k.reach = min(k.reach, growth*growth*k.blockReach)
	k.blockEnd, k.blockReach = k.jumps+min(k.jumps+firstBlock, longestBlock), 0
	return collapsed
}

// shrinkTo drops the variances that were measured on a far larger scale than reach.
// The options that had them keep their means as a single outcome, which the next
// outcome replaces if it is far off.
func (k key) shrinkTo(reach float64) {
	k.reach, k.variance, k.pooled = reach, min(k.variance, reach*reach/16), 1
	for i := range k.options {
		if o := &k.options[i]; o.variance > 4*reach*reach {
			k.believeChange(o, sample{min(o.weight, 1), o.mean})
		}
	}
}
