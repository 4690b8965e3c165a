package arms

import "math"

// valueRange learns how far apart ordinary outcomes can be, so that a wild one can be
// clipped. It looks at jumps: the differences between one outcome and the next that are
// not 0. A standard deviation would not do, since a click or a sale is many of those
// from the mean, and is no outlier.
type valueRange struct {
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

// scaleOf returns about how many times closer together two means with these weights lie than
// two single outcomes do. The range is that of single outcomes, so that a click in a small
// batch does not seem wild beside the means of large ones.
func scaleOf(weight, other float64) float64 { return math.Sqrt(max(1, min(weight, other))) }

// clip limits an outcome's distance from the mean of an option with the given variance.
func (r *valueRange) clip(miss, variance, scale float64) float64 {
	fence := fenceReaches * r.reach / scale
	if r.jumps < firstBlock || math.Abs(miss) <= fence {
		return miss
	}
	return math.Copysign(min(math.Abs(miss), fence+fenceSigmas*math.Sqrt(variance)/scale), miss)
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
func (r *valueRange) widen() {
	r.reach = min(r.reach*growth*growth, maxReach)
	r.blockReach = r.reach
}

const maxReach = 1e101 // above any jump

// follow takes in the next value, and reports whether the range has collapsed.
func (r *valueRange) follow(value, scale float64) (collapsed bool) {
	jump := math.Abs(value-r.previous) * scale
	if jump == 0 {
		return false
	}
	r.previous = value
	if r.jumps++; r.jumps > firstBlock {
		if jump > absurd*r.reach {
			return false
		}
		jump = min(jump, growth*r.reach)
	}
	r.reach, r.blockReach = max(r.reach, jump), max(r.blockReach, jump)
	if r.jumps < max(r.blockEnd, firstBlock) {
		return false
	}
	if collapsed = r.reach > collapse*r.blockReach; collapsed {
		r.reach = r.blockReach
	}
	r.reach = min(r.reach, growth*growth*r.blockReach)
	r.blockEnd, r.blockReach = r.jumps+min(r.jumps+firstBlock, longestBlock), 0
	return collapsed
}

// watchRange follows an outcome, and reports whether the range has collapsed. It then drops
// the variances that were measured on a far larger scale. An option that had one starts
// again, unless it may simply be an option of that scale: it is so much worse, or the range
// had grown to take in its timeouts.
func (k key) watchRange(reward, weight float64) (collapsed bool) {
	scale := scaleOf(weight, k.latest)
	if k.latest = weight; !k.follow(reward, scale) {
		return false
	}
	k.variance, k.pooled = min(k.variance, k.reach*k.reach/16), 1
	for i := range k.options {
		o := &k.options[i]
		surelyWorse := (reward-o.mean)*math.Sqrt(o.weight) > 2*math.Sqrt(o.variance)
		keptFailing := o.wild.net < -1.5 // twice, less what has faded
		if k.dwarfedBy(o.variance) && !surelyWorse && !keptFailing {
			k.believeChange(o, sample{0, reward})
		}
	}
	return true
}

// dwarfedBy reports whether a variance is too large to have come from values in the range.
func (r *valueRange) dwarfedBy(variance float64) bool { return variance > 4*r.reach*r.reach }

// moments is the running mean and variance of a quantity that may have wild values.
type moments struct {
	valueRange
	count, mean, variance float64
}

// add takes in a value, with a memory of about that many. It returns the value as it was
// clipped, and whether those before it have turned out wild and been dropped.
func (m *moments) add(value, memory float64) (clipped float64, restarted bool) {
	if m.count == 0 {
		m.previous, m.mean = value, value
	}
	miss := m.clip(value-m.mean, m.variance, 1)
	if clipped = value; miss != value-m.mean {
		clipped = m.mean + miss
	}
	if m.follow(value, 1) && m.dwarfedBy(m.variance) {
		m.count, m.mean, m.variance = 1, value, 0
		return value, true
	}
	m.count++
	gain := 1 / min(m.count, memory)
	m.mean += gain * miss
	m.variance = (1 - gain) * (m.variance + gain*miss*miss)
	return clipped, false
}
