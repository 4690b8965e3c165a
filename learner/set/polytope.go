package set

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"gonum.org/v1/gonum/floats"
)

// maxFaceDistance is how far from zero a face of a polytope may be. It leaves
// room to work at many times the size of the set.
const maxFaceDistance = 1e100

// polytope is an intersection of half-spaces. An equality is two of them.
type polytope struct {
	faces
	box   Box
	flat  []bool // the faces that come from equalities
	start []float64
	// These cost more than all else, and validation does not need them.
	around   func() Box
	diameter func() float64
}

// polytopeBuilder keeps where each face came from, for messages.
type polytopeBuilder struct {
	polytope
	space
	sources []source
}

// source is a row of a field, or a coordinate of a bound.
type source struct {
	field string
	index int
}

func newPolytope(s *Spec, sp space) (Set, error) {
	b := polytopeBuilder{space: sp}
	a, limits, err := b.system("a", s.A, "b", s.B)
	if err != nil {
		return nil, err
	}
	aEq, values, err := b.system("a_eq", s.AEq, "b_eq", s.BEq)
	if err != nil {
		return nil, err
	}
	if b.box, err = sp.bounds(s, -inf); err != nil {
		return nil, err
	}
	b.addBounds()
	for i, row := range a {
		b.addRow(source{"a", i}, row, limits[i], false)
	}
	for i, row := range aEq {
		b.addRow(source{"a_eq", i}, row, values[i], true)
		floats.Scale(-1, row)
		b.addRow(source{"a_eq", i}, row, -values[i], true)
	}
	return b.finish()
}

// system returns a matrix and its right-hand side.
func (b *polytopeBuilder) system(name string, rows []*Vector, sideName string, side *Vector) ([][]float64, []float64, error) {
	if given, _ := side.Shape(); (side == nil) != (len(rows) == 0) || side.is(object) || side.is(array) && given != len(rows) {
		blamed := sideName
		if side == nil {
			blamed = name
		}
		return nil, nil, b.errorf(blamed, "%s has %d rows, but %s has %d values; give an array with one for each row", name, len(rows), sideName, given)
	}
	values, err := side.Resolve(len(rows), nil, 0)
	if err != nil {
		return nil, nil, err
	}
	matrix, err := b.matrix(name, rows)
	return matrix, values, err
}

func (b *polytopeBuilder) add(from source, h halfSpace, flat bool) {
	b.list, b.flat, b.sources = append(b.list, h), append(b.flat, flat), append(b.sources, from)
}

func (b *polytopeBuilder) addBounds() {
	down, up := []float64{-1}, []float64{1}
	for i, lower := range b.box.Lower {
		upper := b.box.Upper[i]
		if lower > -inf {
			b.add(source{"lower", i}, halfSpace{i, down, -lower}, lower == upper)
		}
		if upper < inf {
			b.add(source{"upper", i}, halfSpace{i, up, upper}, lower == upper)
		}
	}
	b.faces.bounds = len(b.list)
}

func (b *polytopeBuilder) addRow(from source, row []float64, limit float64, flat bool) {
	length := norm(row)
	if length == 0 {
		if limit < 0 {
			b.add(from, halfSpace{limit: -1}, flat) // 0 ≤ −1, which finish reports
		}
		return
	}
	first, end := slices.IndexFunc(row, func(v float64) bool { return v != 0 }), len(row)
	for row[end-1] == 0 {
		end--
	}
	h := halfSpace{first: first, normal: make([]float64, end-first), limit: limit / length}
	for i, v := range row[first:end] {
		h.normal[i] = v / length
	}
	b.add(from, h, flat)
}

func (b *polytopeBuilder) finish() (Set, error) {
	for i, h := range b.list {
		if math.Abs(h.limit) > maxFaceDistance {
			return nil, b.errorf(b.sources[i].field, "%s is more than %g from zero; remove it, or change the units", b.describe(i), maxFaceDistance)
		}
	}
	p := b.polytope
	p.start = make([]float64, b.n)
	var solver activeSet
	if !solver.feasible(p.faces, p.start) {
		conflict, _ := solver.conflict()
		return nil, b.emptyError(conflict)
	}
	p.box.Project(p.start, nil)
	p.around, p.diameter = sync.OnceValue(p.findBox), sync.OnceValue(p.measure)
	return &p, nil
}

func (b *polytopeBuilder) describe(face int) string {
	from := b.sources[face]
	if face < b.faces.bounds {
		return fmt.Sprintf("the %s bound of %s", from.field, b.coordinate(from.index))
	}
	return fmt.Sprintf("row %d of %s", from.index+1, from.field)
}

func (b *polytopeBuilder) emptyError(conflict []int) error {
	const shown = 6
	// Rows say more than bounds, so they go first.
	slices.Sort(conflict)
	rows, _ := slices.BinarySearch(conflict, b.faces.bounds)
	conflict = slices.Concat(conflict[rows:], conflict[:rows])
	var parts []string
	for _, face := range conflict[:min(len(conflict), shown)] {
		parts = append(parts, b.describe(face))
	}
	if len(conflict) > shown {
		parts = append(parts, fmt.Sprintf("%d more", len(conflict)-shown))
	}
	return b.errorf(b.sources[conflict[0]].field, "is empty: no point meets %s", strings.Join(parts, " and "))
}

func (p *polytope) Project(x []float64, w *Scratch) {
	unit := shrinkHuge(x)
	w.active.project(p.faces, x, unit)
	restoreHuge(x, unit)
	p.box.Project(x, w)
}

// Minimum projects a point far out against the direction. Beyond some distance
// that lands exactly on a minimum (Mangasarian and Meyer, 1979), and the faces
// that it lands on prove it. If they do not, it goes further out.
func (p *polytope) Minimum(direction, origin []float64, w *Scratch) float64 {
	if largest(direction) == 0 {
		return 0
	}
	const stride = 0x1p20
	n := len(direction)
	work := w.vector(2 * n)
	downhill, x := work[:n], work[n:]
	floats.ScaleTo(downhill, -unitFor(largest(direction)), direction)
	floats.Scale(1/norm(downhill), downhill)
	near, far := p.distances()
	for distance := near * stride; distance <= far*stride*stride*stride*stride; distance *= stride {
		floats.AddScaledTo(x, p.start, distance, downhill)
		w.active.project(p.faces, x, 1)
		if w.active.blocks(downhill) {
			return dotFrom(direction, x, origin)
		}
	}
	return -inf
}

// distances returns two lengths between which the size of the set is likely
// to be.
func (p *polytope) distances() (near, far float64) {
	near = inf
	for _, h := range p.list {
		if distance := math.Abs(h.limit); distance > 0 {
			near, far = min(near, distance), max(far, distance)
		}
	}
	if far == 0 {
		return 1, 1
	}
	return clamp(largest(p.start), near, far), far
}

func (p *polytope) Diameter() float64 { return p.diameter() }

func (p *polytope) Start(x []float64, _ *Scratch) { copy(x, p.start) }
