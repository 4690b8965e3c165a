package rule

import (
	"math"

	"github.com/ogd/ogd/learner/internal/vec"
	"github.com/ogd/ogd/learner/set"
)

// Shorten pulls x back towards from, both points of the set, until no coordinate
// has moved by more than its limit. It reports whether it had to.
//
// The result is from + λ(x − from) for the largest λ ≤ 1 that will do, which is in
// the set because the set is convex. In a box each coordinate has a λ of its own,
// so that one does not hold the others back.
//
// If x was a projected step against f.Gradient, the shortened step keeps the
// descent inequality for λ·g, since the squared distance to any point is convex.
// The rest, (1 − λ)·g, adds at most (1 − λ)·D‖g‖ to regret. That is the cost returned,
// which is 0 if f is nil.
func (p *Problem) Shorten(x, from, limits []float64, f *Feedback) (cost float64, shortened bool) {
	from, limits = from[:len(x)], limits[:len(x)]
	share := 1.0
	for i, v := range x {
		if move := math.Abs(v - from[i]); move > limits[i] {
			share, shortened = min(share, limits[i]/move), true
		}
	}
	if !shortened || !vec.Finite(x) { // A step that overflowed must be seen to have.
		return 0, false
	}
	box, isBox := p.Set.(*set.Box)
	for i, v := range x {
		move := v - from[i]
		switch {
		case !isBox:
			x[i] = moveAtMost(from[i], float64(share*move), limits[i])
		case math.Abs(move) > limits[i]:
			x[i] = moveAtMost(from[i], move, limits[i])
			if f != nil && f.Gradient[i] != 0 {
				cost += (1 - limits[i]/math.Abs(move)) * math.Abs(f.Gradient[i]) * side(box, i)
			}
		}
	}
	if !isBox && f != nil && f.Norm > 0 {
		cost = (1 - share) * f.Norm * p.Set.Diameter()
	}
	return cost, true
}

// moveAtMost returns from + move, but no further from it than limit, even by rounding.
func moveAtMost(from, move, limit float64) float64 {
	to := from + min(max(move, -limit), limit)
	if math.Abs(to-from) > limit {
		return math.Nextafter(to, from)
	}
	return to
}
