package rule

import (
	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/learner/internal/vec"
)

// fit is least squares within a set, over rows that fade. Each row adds the parabola
// that matches its loss at the fit's point, which for the squared loss is the loss
// itself. Their sum is kept as its slope at the point, and its curvature.
type fit struct {
	point, slope []float64
	curvature    []float64 // the lower triangle of a symmetric matrix, row by row
}

// fitForgetting is the share of its past that each fit forgets at each row.
var fitForgetting = [...]float64{1e-4, 0.01, 0.1, 0.5}

const (
	// fitIterations is the most steps of one improvement. What they leave undone stays
	// in the slope, and the next row goes on with it.
	fitIterations = 3
	// fitRidge is the share of a row's curvature that is added in every direction, so
	// that the point stays put in directions of which the rows say nothing.
	fitRidge = 1e-4
)

// fitSize returns how many numbers a fit keeps besides its point.
func fitSize(n int) int { return n + triangle(n) }

// triangle returns where row i of a lower triangle starts.
func triangle(i int) int { return i * (i + 1) / 2 }

// add fades the sum, and adds a row whose loss has a slope and a curvature in the score.
func (q fit) add(keep float64, features []float64, slope, curvature float64) {
	ridge := fitRidge * curvature * vec.Dot(features, features) / float64(len(features))
	for i, v := range features {
		q.slope[i] = keep*q.slope[i] + slope*v
		row := q.curvature[triangle(i):][:i+1]
		for j := range row {
			row[j] = keep*row[j] + curvature*v*features[j]
		}
		row[i] += ridge
	}
}

// improve moves the point towards the sum's minimum in the set, by projected gradient
// steps with an exact line search. Each step's size is the inverse of the curvature
// along the step before. work has room for two points.
func (q fit) improve(p *Problem, work []float64, w *Scratch) {
	n, trace := len(q.point), 0.0
	move, change := work[:n], work[n:2*n]
	for i := range n {
		trace += q.curvature[triangle(i)+i]
	}
	eta, gained := float64(n)/trace, 0.0
	for range fitIterations {
		floats.AddScaledTo(move, q.point, -eta, q.slope)
		p.project(move, w)
		floats.Sub(move, q.point)
		q.timesCurvature(change, move)
		fall, bend := -vec.Dot(q.slope, move), vec.Dot(move, change)
		if !(fall > 1e-4*gained && bend > 0) {
			return
		}
		share := min(fall/bend, 1)
		floats.AddScaled(q.point, share, move)
		floats.AddScaled(q.slope, share, change)
		eta, gained = vec.Dot(move, move)/bend, gained+share*fall
	}
}

// timesCurvature sets dst to the curvature times v.
func (q fit) timesCurvature(dst, v []float64) {
	for i, vi := range v {
		row := q.curvature[triangle(i):][:i+1]
		sum := row[i] * vi
		for j, a := range row[:i] {
			sum += a * v[j]
			dst[j] += a * vi
		}
		dst[i] = sum
	}
}

// rearrange copies the curvature of the coordinates that stay; see [Rearranger].
func (q fit) rearrange(from fit, source []int) {
	for i, a := range source {
		for j, b := range source[:i+1] {
			if a >= 0 && b >= 0 {
				q.curvature[triangle(i)+j] = from.curvature[triangle(max(a, b))+min(a, b)]
			}
		}
	}
}

// usualSize is a running mean of positive values, which shrugs off wild ones and
// still follows a change of units.
type usualSize struct {
	mean, count float64
	streak      float64 // values in a row that were far above the mean, or if negative far below
}

const (
	usualMemory = 100
	usualStreak = 8 // so many values in a row make a new size
)

// add takes a value, which is wild if above ratio times the mean. It returns the
// factor that brings the value down to that limit, and whether the mean has just
// fallen to a far smaller size.
func (u *usualSize) add(value, ratio float64) (trust float64, fell bool) {
	switch {
	case value == 0:
		return 1, false
	case value > ratio*u.mean:
		u.streak = max(u.streak, 0) + 1
	case value*ratio*ratio < u.mean:
		u.streak = min(u.streak, 0) - 1
	default:
		u.streak = 0
	}
	if fell = u.streak == -usualStreak; fell || u.streak == usualStreak || u.count == 0 {
		*u = usualSize{mean: value, count: 1}
		return 1, fell
	}
	trust = min(1, ratio*u.mean/value)
	u.count = min(u.count+1, usualMemory)
	u.mean += (trust*value - u.mean) / u.count
	return trust, false
}
