package surface

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Radii are in widths of the set, for an exploration of 1, and scale with it.
const (
	maxRadius     = 0.22 // so a probe strays by at most 0.38 of the width
	minRadius     = 0.04 // times count^(−1/4), so that a key never stops looking
	edgeRadius    = 0.4  // takes the place of minRadius where rare rewards may be hiding
	reopenRadius  = 0.1  // after the losses have changed abruptly
	plateauRadius = 0.5  // the most, while all losses have been equal
)

const (
	probeCost   = 0.45 // what a probe may cost, in standard errors of the mean loss
	radiusPace  = 0.05 // the part of the way to the best radius that one loss goes
	stepPace    = 0.1  // the part of the Newton step, or of a radius, that one loss moves
	trustRadii  = 3    // how far the centre may get ahead of the point that a loss is about
	reachRounds = 4    // a radius is at most this many times max_move
)

// scouts holds the lowest losses among a key's first points, in rising order.
type scouts struct {
	left   float64 // how many more points must be tried before the centre moves
	tried  float64
	losses [bestScouts]float64
}

const bestScouts = 4

// scout notes the loss of one of the first points, which lay at k.offset. After the last,
// the centre jumps to the best few, since a quadratic may be a poor guide over so wide a region.
func (k *key) scout(loss float64) {
	d, s := len(k.axes), &k.scouts
	rank := min(int(s.tried), bestScouts)
	for rank > 0 && loss < s.losses[rank-1] {
		rank--
	}
	if s.tried++; rank < bestScouts {
		copy(s.losses[rank+1:], s.losses[rank:])
		copy(k.scouted[(rank+1)*d:], k.scouted[rank*d:])
		s.losses[rank] = loss
		copy(k.scouted[rank*d:], k.offset)
	}
	if k.fit.noise == 0 {
		for j, r := range k.radii {
			k.radii[j] = min(1.05*r, plateauRadius*k.exploration)
		}
		return
	}
	if s.left--; s.left > 0 {
		return
	}
	clear(k.move)
	total := 0.0
	for rank, loss := range s.losses {
		weight := s.losses[bestScouts-1] - loss
		floats.AddScaled(k.move, weight, k.scouted[rank*d:][:d])
		total += weight
	}
	if total > 0 {
		for j := range k.move {
			k.move[j] /= total
		}
		k.shift(k.centre, k.move, k.scratch)
		k.follow()
	}
}

// follow restates the fit around the centre, which has moved from k.here.
func (k *key) follow() {
	k.locate(k.move, k.centre)
	for j, y := range k.move {
		k.fit.recentre(j, y-k.here[j])
	}
}

// descend moves the centre a part of the way to the bottom of the fit. It needs the
// centre's position in k.here, and the latest loss's offset from that in k.offset.
func (k *key) descend() {
	k.newtonStep(k.move)
	copy(k.trial, k.centre)
	k.shift(k.trial, k.move, k.scratch)
	k.locate(k.reached, k.trial)

	share := 1.0
	for j, y := range k.reached {
		moved := y - k.here[j]
		// The part of the step that the set refused is the slope against its boundary.
		k.resize(j, math.Abs(1-moved/k.move[j]))
		// The fit holds near the losses that made it. If those are late, the centre waits for them.
		room := min(stepPace*k.radii[j], max(0, trustRadii*k.radii[j]+math.Copysign(1, moved)*k.offset[j]))
		if math.Abs(moved) > room {
			share = min(share, room/math.Abs(moved))
		}
	}
	for i, x := range k.trial {
		k.centre[i] += float64(share * (x - k.centre[i]))
	}
	k.follow()
}

// newtonStep writes a part of −g/H for each axis, with H raised by its uncertainty.
func (k *key) newtonStep(step []float64) {
	stiffness, mean := step, 0.0
	for j, a := range k.axes {
		curvature, doubt := k.fit.inNoise(k.terms.curvature(j))
		stiffness[j] = max(0, curvature) + 2*doubt
		mean += stiffness[j] / (a.width * a.width) / float64(len(k.axes))
	}
	for j, a := range k.axes {
		downhill := -k.fit.weights[k.terms.slope(j)] / k.fit.noise
		if k.isBox {
			step[j] = stepPace * clip(downhill/stiffness[j], k.radii[j])
		} else {
			// Projected steps along a slanted face end at the best point of it only if every
			// axis has the same step size, in the units in which the set projects.
			step[j] = stepPace * downhill / (mean * a.width * a.width)
		}
	}
}

// resize moves the radius r of axis j towards that at which a probe costs a part of the
// standard error of the mean loss: H·r² + wall·r = probeCost·noise/√count. The wall is
// the part of the slope that a boundary of the set blocks.
func (k *key) resize(j int, blocked float64) {
	// A curvature or a slope that may be mere noise must not narrow the probes that would measure it.
	curvature, doubt := k.fit.inNoise(k.terms.curvature(j))
	curvature = max(0, curvature-0.7*doubt) + 0.1*doubt
	wall := 0.0
	if blocked > 0.01 {
		// The older the key, the surer it must be that the best point is on the boundary.
		slope, doubt := k.fit.inNoise(k.terms.slope(j))
		if slope, doubt = math.Abs(slope), doubt*math.Log(k.fit.count)/5; slope > doubt {
			wall = min(blocked, 1) * (slope - doubt*doubt/slope)
		}
	}
	root := math.Sqrt(k.fit.count)
	budget := probeCost * k.exploration * k.exploration / root
	best, least := 2*budget/(wall+math.Sqrt(wall*wall+4*curvature*budget)), minRadius
	// A bid that costs in every round and seldom pays looks like a clean slope down to a
	// bid of zero, where it never pays. So a key with no noise, or with rare large losses,
	// keeps probing away from the boundary.
	if wall*k.radii[j] > 30 || wall > 0 && k.guard.rare > 0 {
		least = edgeRadius
	}
	best = k.limitRadius(j, max(best, least*k.exploration/math.Sqrt(root)))
	k.radii[j] += float64(radiusPace * (best - k.radii[j]))
}

// limitRadius holds a radius for axis j to what the settings allow.
func (k *key) limitRadius(j int, r float64) float64 {
	return max(min(r, maxRadius*k.exploration, reachRounds*k.axes[j].maxMove), 1e-9)
}
