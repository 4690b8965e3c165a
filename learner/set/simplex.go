package set

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Simplex is the set Σx = Total, with Lower ≤ x ≤ Upper. Its fields must not
// be changed.
type Simplex struct {
	Total        float64
	Lower, Upper []float64

	knapsack knapsack
	// How far Total is above the sum of Lower, and below the sum of Upper.
	above, below float64
	diameter     float64
}

func newSimplex(spec *Spec, sp space) (Set, error) {
	box, err := sp.bounds(spec, 0)
	if err != nil {
		return nil, err
	}
	s := &Simplex{Total: 1, Lower: box.Lower, Upper: box.Upper}
	if spec.Total != nil {
		s.Total = *spec.Total
	}
	k := knapsack{box: box, weights: filled(sp.n, 1), total: s.Total, exact: true}
	s.above, s.below = k.slack(), k.mirrored().slack()
	switch {
	case s.above < 0:
		return nil, sp.errorf("lower", "lower bounds add up to %.12g, above total %v, so the set is empty", s.Total-s.above, s.Total)
	case s.below < 0:
		return nil, sp.errorf("upper", "upper bounds add up to %.12g, below total %v, so the set is empty", s.Total+s.below, s.Total)
	case s.above == 0:
		k.box.Upper = k.box.Lower
	case s.below == 0:
		k.box.Lower = k.box.Upper
	}
	s.knapsack = k
	s.diameter = s.measure()
	return s, nil
}

// measure returns a bound on the diameter, which is exact if there are no caps.
func (s *Simplex) measure() float64 {
	if mask, _ := s.knapsack.box.movable(); sumSquares(mask) < 2 {
		return 0
	}
	around := s.around()
	// Rounding must not make the diagonal win where the two are equal.
	return min(math.Sqrt2*min(s.above, s.below), norm(around.sides())*(1+4*epsilon))
}

// around returns the smallest box around the set.
func (s *Simplex) around() Box {
	k := s.knapsack
	k.box = k.reach()
	return k.mirrored().reach()
}

// Project implements [Set].
func (s *Simplex) Project(x []float64, w *Scratch) { s.knapsack.project(x, w) }

// Minimum implements [Set].
func (s *Simplex) Minimum(direction, origin []float64, w *Scratch) float64 {
	return s.knapsack.minimum(direction, origin, w)
}

// Diameter implements [Set].
func (s *Simplex) Diameter() float64 { return s.diameter }

// Start implements [Set].
func (s *Simplex) Start(x []float64, w *Scratch) { nearestToZero(s, x, w) }

// Interior implements [Set]. Among m coordinates that keep their sum, a unit
// direction moves each by at most √(1 − 1/m).
func (s *Simplex) Interior() (Interior, bool) {
	if math.IsInf(s.diameter, 0) {
		return Interior{}, false
	}
	in := Interior{Center: make([]float64, len(s.Lower)), Radii: make([]float64, len(s.Lower))}
	inner := s.knapsack
	if s.diameter > 0 {
		mask, halfSide := inner.box.movable()
		m := sumSquares(mask)
		margin := min(halfSide, s.above/m, s.below/m)
		inner.box = inner.box.shrunk(margin)
		floats.AddScaled(in.Radii, margin/math.Sqrt(1-1/m), mask)
		floats.Scale(1/math.Sqrt(m), mask)
		in.normals = [][]float64{mask}
	}
	inner.project(in.Center, new(Scratch))
	return in, true
}
