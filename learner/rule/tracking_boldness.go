package rule

import "math"

// boldness is how much of its drift and of its longest steps [tracking] may use.
//
// Tracking judges its offers as if a gradient did not depend on earlier points. A
// backend's queue does: it goes on growing after the load has turned. Long steps then
// overshoot, the overshoot looks like a moving optimum, and drift is rewarded for chasing
// it, until the load sloshes from one backend to the next. The offers' losses cannot
// show this, but the gradient's norm can. After a true jump it is largest at once, and
// falls as the point answers. In a surge it is large and goes on rising.
//
// So boldness starts at 0 and grows steadily. A surge takes it back to 0, and slows
// its growth.
type boldness struct {
	share     float64 // from 0 to 1
	extraRamp float64 // the steps that share needs to reach 1, beyond firstRamp

	usual, count float64 // the running mean of the norm, and how many are in it
	peak         float64 // the largest norm, which fades
	last         float64 // the latest norm
	rising       float64 // steps in a row in which the norm was large, and rose
}

const (
	firstRamp   = 150
	longestRamp = 100_000
	rampGrowth  = 3 // how many ramps a surge at full boldness adds

	// In a surge the norm rises by surgeRise in each of surgeSteps steps, and is above
	// both surgeRatio times its usual size and surgeFloor times √Q. The floor excuses
	// the ripples of a point that is following closely.
	surgeSteps = 3
	surgeRise  = 1.1
	surgeRatio = 2.5
	surgeFloor = 0.05

	// surgeMemory is the steps over which the usual norm is taken, and a surge is forgiven.
	surgeMemory = 1000
	// firstNormCount is how many norms the first counts as, lest a surge at the start pass for usual.
	firstNormCount = 20
)

// observe takes the norm of one more gradient, and √Q before it.
func (b *boldness) observe(norm, root float64) {
	if b.count == 0 {
		b.usual, b.count = norm, firstNormCount
	}
	if b.rising++; norm < max(surgeRise*b.last, surgeRatio*b.usual, surgeFloor*root) {
		b.rising = 0
	}
	b.count, b.last = min(b.count+1, surgeMemory), norm
	b.usual += (min(norm, surgeRatio*b.usual) - b.usual) / b.count

	switch ramp := firstRamp + b.extraRamp; {
	case b.rising >= surgeSteps:
		// The bolder the key was, the more it is to blame.
		b.share, b.extraRamp = 0, min(b.extraRamp+rampGrowth*b.share*ramp, longestRamp)
	case b.share < 1:
		b.share = min(b.share+1/ramp, 1)
	default:
		b.extraRamp -= b.extraRamp / surgeMemory
	}
}

// fastest returns the longest step size on offer over that of adaptive, given √Q. With
// no boldness it is that of [gradual].
func (b *boldness) fastest(root float64) float64 {
	peak := b.peak / root
	return (1 + (trackingFastest-1)*b.share*b.share) / math.Sqrt(1+(1-b.share)*headStart*peak*peak)
}
