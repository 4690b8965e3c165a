package set

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Ranges returns how far each of the n coordinates of a bounded set can vary. For a
// polytope too large to measure exactly, it returns less than that, never more.
func Ranges(s Set, n int) []float64 {
	switch s := s.(type) {
	case *Box:
		return s.sides()
	case *Simplex:
		around := s.around()
		return around.sides()
	case *budget:
		around := s.reach()
		return around.sides()
	case *ellipsoid:
		return s.ranges()
	case *polytope:
		return s.ranges()
	}
	return filled(n, s.Diameter()) // a ball of either kind
}

func (e *ellipsoid) ranges() []float64 {
	ranges := make([]float64, len(e.center))
	for k, axis := range e.axes {
		for i, v := range axis {
			ranges[i] = math.Hypot(ranges[i], 2*e.longest*e.lengths[k]*v)
		}
	}
	return ranges
}

func (p *polytope) ranges() []float64 {
	if !p.isSmall() {
		return p.chords()
	}
	around := p.around()
	ranges := around.sides()
	for i, side := range ranges {
		if side <= 64*roundoff*(largest(p.start)+p.Diameter()) {
			ranges[i] = 0 // The constraints fix this coordinate, and the rest is rounding.
		}
	}
	return ranges
}

// chords returns how far each coordinate varies along one line through the centre:
// the line nearest to that coordinate's axis that the equalities allow.
func (p *polytope) chords() []float64 {
	in, _ := p.Interior()
	room := make([]float64, len(p.list))
	for j, h := range p.list {
		room[j] = max(h.limit-h.dot(in.Center), 0)
	}
	ranges, line := make([]float64, len(p.start)), make([]float64, len(p.start))
	for i := range ranges {
		if in.Radii[i] == 0 {
			continue
		}
		clear(line)
		line[i] = 1
		in.Tangent(line)
		floats.Scale(1/norm(line), line)
		forward, back := inf, inf
		for j, h := range p.list {
			const parallel = 1e-9
			if speed := h.dot(line); speed > parallel {
				forward = min(forward, room[j]/speed)
			} else if speed < -parallel {
				back = min(back, -room[j]/speed)
			}
		}
		ranges[i] = (forward + back) * line[i]
	}
	return ranges
}
