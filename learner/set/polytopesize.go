package set

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// maxMeasuringWork limits coordinates³ × faces for finding the tightest box
// around a polytope, which then takes a fraction of a second.
const maxMeasuringWork = 1 << 24

// measure returns the less of two bounds on the diameter. The exact value is
// NP-hard to find.
func (p *polytope) measure() float64 {
	around := p.around()
	return min(norm(around.sides()), p.slackBound(new(Scratch)))
}

// isSmall reports whether the tightest box around the polytope is quick to find.
func (p *polytope) isSmall() bool {
	n := int64(len(p.start))
	return n*n*n*int64(len(p.list)) <= maxMeasuringWork
}

// findBox returns a box around the polytope, which is the tightest if that is small.
func (p *polytope) findBox() Box {
	if p.isSmall() {
		return boxAround(p, p.start, new(Scratch))
	}
	return p.roughBox()
}

// roughBox returns the bounds, narrowed by each row in turn.
func (p *polytope) roughBox() Box {
	k := knapsack{box: p.box, weights: make([]float64, len(p.start))}
	for _, h := range p.list[p.bounds:] {
		clear(k.weights)
		copy(k.weights[h.first:], h.normal)
		k.total = h.limit
		k.box = k.reach()
	}
	return k.box
}

// slackBound maps each point to its distances from the faces. These are never
// negative and add up to at most some S, so they lie in a simplex √2·S wide.
// The map stretches every length by at least the least singular value of the
// normals. The bound is finite for every bounded set, and exact for a simplex.
func (p *polytope) slackBound(w *Scratch) float64 {
	n := len(p.start)
	if n == 0 {
		return 0
	}
	var slack float64
	normals, gram := make([]float64, n), make([]float64, n*n)
	for _, h := range p.list {
		width := len(h.normal)
		slack += h.limit - h.dot(p.start)
		floats.Add(normals[h.first:][:width], h.normal)
		gonum.Implementation{}.Dsyr(blas.Upper, width, 1, h.normal, 1, gram[h.first*(n+1):], n)
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(n, gram), false) {
		return inf
	}
	values := eigen.Values(nil)
	least := values[0] - float64(n)*roundoff*values[n-1]
	if least <= 0 {
		return inf
	}
	slack -= p.Minimum(normals, p.start, w)
	return math.Sqrt2 * max(slack, 0) / math.Sqrt(least)
}

// Interior looks for the largest ball. It moves every face in by a radius; if
// nothing is left, the faces in conflict show how much room there is between
// them, and that is the next radius to try. Faces with no room between them are an
// equality in disguise.
func (p *polytope) Interior() (Interior, bool) {
	if math.IsInf(p.Diameter(), 0) {
		return Interior{}, false
	}
	n := len(p.start)
	in := Interior{Center: slices.Clone(p.start), Radii: make([]float64, n)}
	flat := slices.Clone(p.flat)
	hull, exposure := p.hull(flat)
	inner := faces{list: slices.Clone(p.list)}
	var solver activeSet
	for radius := p.Diameter() / 2; hull.size < n && radius > 0; {
		for i, h := range p.list {
			inner.list[i].limit = h.limit - radius*exposure[i]
		}
		x := slices.Clone(p.start)
		if solver.feasible(inner, x) {
			return p.ball(x, radius, hull), true
		}
		conflict, weights := solver.conflict()
		var room, noise, need float64
		for j, face := range conflict {
			room += weights[j] * p.list[face].limit
			noise += weights[j] * 16 * roundoff * (math.Abs(p.list[face].limit) + largest(p.start))
			need += weights[j] * exposure[face]
		}
		switch {
		case need == 0:
			radius /= 2
		case room > noise:
			radius = 0.99 * min(radius, room/need)
		default:
			for _, face := range conflict {
				flat[face] = true
			}
			hull, exposure = p.hull(flat)
		}
	}
	return in, true
}

// hull returns a basis for the normals of the flat faces, and for each face how
// far a unit step that stays on those can go towards it.
func (p *polytope) hull(flat []bool) (hull *basis, exposure []float64) {
	hull = new(basis)
	hull.reset(len(p.start))
	for i := range p.list {
		if flat[i] && hull.exposure(&p.list[i]) > 0 {
			hull.push()
		}
	}
	for i := range p.list {
		exposure = append(exposure, hull.exposure(&p.list[i]))
	}
	return hull, exposure
}

// exposure returns the length of the part of h's normal outside the basis, or 0
// if that is only rounding.
func (b *basis) exposure(h *halfSpace) float64 {
	if b.split(h); b.restLength > 1e-12 {
		return b.restLength
	}
	return 0
}

// ball returns the ball around center that is at right angles to hull.
func (p *polytope) ball(center []float64, radius float64, hull *basis) Interior {
	p.box.Project(center, nil)
	in := Interior{Center: center, Radii: filled(len(center), radius)}
	for i := range hull.size {
		in.normals = append(in.normals, slices.Clone(hull.q(i)))
	}
	for i := range in.Radii {
		if hull.exposure(&halfSpace{first: i, normal: []float64{1}}) == 0 {
			in.Radii[i] = 0
		}
	}
	return in
}
