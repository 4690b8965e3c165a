package surface

import "math"

// guard keeps wild losses out of the fit, and notices when the losses have changed their
// scale for good. It judges each loss by its jump from the one before. Standard
// deviations would not do: a rare sale lies many of those from the zeros around it.
type guard struct {
	last   float64 // the latest loss that was not wild
	spread float64 // the largest jump so far, slowly forgotten
	jumps  float64 // how many jumps were not zero
	rare   float64 // how many jumps were cut down, but not wild
	streak float64 // losses in a row that were cut down
	calm   float64 // the evidence that the jumps have become far smaller than spread
}

const (
	trustedJumps = 4   // the first jumps set the scale, whatever their size
	maxGrowth    = 3   // a jump is cut to this many spreads, and raises the spread
	wildRatio    = 1e4 // a jump of this many spreads raises nothing, however often it recurs
	maxStreak    = 6   // this many losses cut down in a row are the new scale
	calmRatio    = 300 // jumps this many times below the spread suggest a smaller scale
)

// admit returns the loss to learn from, which is the given one unless that is too far
// out. It reports stale if the earlier losses no longer describe the present ones.
func (g *guard) admit(loss float64, f *fitHead) (admitted float64, stale bool) {
	jump := math.Abs(loss - g.last)
	if f.count == 0 || jump == 0 {
		// Equal losses wear the noise down, and the fit must go before that underflows.
		g.last, g.streak = loss, 0
		return loss, f.noise < 1e-6*g.spread
	}
	if g.jumps >= trustedJumps && jump > maxGrowth*g.spread {
		g.streak++
		limit := 3 * f.noise // enough to steer away from a cliff
		if jump < wildRatio*g.spread {
			g.spread *= maxGrowth
			g.rare++
			limit = g.spread
		}
		return g.last + clip(loss-g.last, limit), g.streak >= maxStreak
	}
	if fall := g.spread / (calmRatio * jump); fall > 1 {
		g.calm += math.Log(min(fall, 1e9))
	} else {
		g.calm = 0
	}
	g.last, g.streak, g.jumps = loss, 0, g.jumps+1
	g.spread = max(jump, g.spread*(1-0.5/(f.count+100)))
	return loss, g.calm > 20+min(f.count, 500)
}
