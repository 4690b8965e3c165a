package surface

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/learner/internal/vec"
	"github.com/ogd/ogd/learner/set"
)

// frame gives a set one axis for each direction in which it has room, so a simplex of
// three shares has two. A position along an axis is measured in the set's width along
// it, which makes a long thin set as easy as a cube.
type frame struct {
	set    set.Set
	even   set.Set // the set in units that make it about as wide in each coordinate
	units  []float64
	origin []float64
	axes   []axis
	isBox  bool // whether the set lets each axis move alone
}

type axis struct {
	direction []float64 // a unit vector, in the even set's units
	width     float64
	maxMove   float64 // in widths; +Inf if there is no limit
}

// maxAxes is the most axes that get a fit. A key then takes about 29 KB.
const maxAxes = 24

// newFrame reports false if the set has more than maxAxes directions.
func newFrame(p Problem) (frame, bool) {
	even, units, interior := p.Even, p.Units, p.Interior
	f := frame{set: p.Set, even: even, units: units, origin: interior.Center}
	_, f.isBox = p.Set.(*set.Box)
	var w set.Scratch
	// Gram–Schmidt, on what the set allows of each coordinate's own direction.
	for i, radius := range interior.Radii {
		if radius == 0 {
			continue
		}
		u := make([]float64, len(units))
		u[i] = 1
		interior.Tangent(u)
		for _, a := range f.axes {
			floats.AddScaled(u, -vec.Dot(a.direction, u), a.direction)
		}
		norm := math.Sqrt(vec.Dot(u, u))
		if norm < 1e-6 {
			continue // the earlier axes span it
		}
		if len(f.axes) == maxAxes {
			return frame{}, false
		}
		floats.Scale(-1/norm, u)
		width := -even.Minimum(u, f.origin, &w)
		floats.Scale(-1, u)
		width -= even.Minimum(u, f.origin, &w)
		a := axis{u, max(width, 2*radius), math.Inf(1)}
		for i, limit := range p.MaxMove {
			a.maxMove = min(a.maxMove, limit/math.Abs(a.width*u[i]*units[i]))
		}
		f.axes = append(f.axes, a)
	}
	return f, true
}

// locate writes to y the position of the point x along each axis.
func (f *frame) locate(y, x []float64) {
	for j, a := range f.axes {
		sum := 0.0
		for i, u := range a.direction {
			sum += float64(u * (x[i]/f.units[i] - f.origin[i]))
		}
		y[j] = sum / a.width
	}
}

// shift moves the point x by a distance along each axis, and projects it into the set.
func (f *frame) shift(x, by []float64, w *set.Scratch) {
	floats.Div(x, f.units)
	for j, a := range f.axes {
		for i, u := range a.direction {
			x[i] += float64(by[j] * a.width * u)
		}
	}
	if !vec.Finite(x) {
		return // the step overflowed, and will be discarded
	}
	f.even.Project(x, w)
	floats.Mul(x, f.units)
	if f.even != f.set {
		f.set.Project(x, w) // only rounding can have left the set
	}
}

// fingerprint tells whether two frames have axes of the same directions, whatever
// their widths. It also writes each axis's length in the set's own units.
func (f *frame) fingerprint(lengths []float64) (sum float64) {
	for j, a := range f.axes {
		norm, weighted := 0.0, 0.0
		for i, u := range a.direction {
			norm = math.Hypot(norm, u*f.units[i])
			weighted += u * f.units[i] * math.Sqrt(float64(2+i))
		}
		lengths[j] = norm * a.width
		sum += weighted / norm * math.Sqrt(float64(2+j))
	}
	return sum
}
