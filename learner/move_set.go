package learner

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/learner/set"
)

// refit rewrites a key's own set for other coordinates, so that a backend which was
// drained stays so when another is added or removed. In its vectors, NaN stands for a
// value that is left out.
type refit struct {
	from, to shape
	source   []int // which old coordinate each new one is, or -1 if it is added
}

// ownSetsFor returns the forms that the key's own set may take in the shape s of m,
// best first. They differ in what they allow the added coordinates: what the model's set
// does if it is of the same type, then that with a lower bound of 0, then only 0.
func (m *Model) ownSetsFor(old *plan, s shape) []*set.Spec {
	own := old.own.chosen().Set
	if own == nil {
		return nil
	}
	if old.equal(s) {
		return []*set.Spec{own}
	}
	r, next := refit{from: old.shape, to: s}, &plan{shape: s}
	for i := range s.n {
		r.source = append(r.source, old.position(next, i, old.n))
	}
	like := &set.Spec{}
	if m.spec.Set != nil && m.spec.Set.Type == own.Type {
		like = m.spec.Set
	}
	best := r.spec(*own, like)
	if old.n == 0 || !slices.Contains(r.source, -1) || !slices.Contains([]string{"box", "simplex", "budget", "polytope"}, own.Type) {
		return []*set.Spec{&best}
	}
	fromZero := best
	fromZero.Lower = r.zeroIfAdded(best.Lower, lowerDefault(own))
	onlyZero := fromZero
	if onlyZero.Upper = r.zeroIfAdded(best.Upper, math.Inf(1)); own.Costs != nil {
		onlyZero.Costs = r.zeroIfAdded(best.Costs, math.NaN())
	}
	return []*set.Spec{&best, &fromZero, &onlyZero}
}

func lowerDefault(s *set.Spec) float64 {
	if s.Type == "simplex" || s.Type == "budget" {
		return 0
	}
	return math.Inf(-1)
}

func (r *refit) spec(s set.Spec, like *set.Spec) set.Spec {
	s.Lower = r.vector(s.Lower, like.Lower, lowerDefault(&s))
	s.Upper = r.vector(s.Upper, like.Upper, math.Inf(1))
	s.Center = r.vector(s.Center, like.Center, 0)
	s.Costs = r.vector(s.Costs, like.Costs, math.NaN())
	s.A, s.B = r.constraints(s.A, s.B)
	s.AEq, s.BEq = r.constraints(s.AEq, s.BEq)
	s.Matrix = r.matrix(s.Matrix)
	return s
}

// values returns v in the new coordinates. It reports false if v is one number for all,
// or does not fit the old ones.
func (r *refit) values(v *set.Vector) ([]float64, bool) {
	if isNumber(v) {
		return nil, false
	}
	if n, names := v.Shape(); r.from.n == 0 { // The key has no coordinates yet, besides those that v names.
		if names == nil || r.to.names == nil {
			return nil, false
		}
		given, _ := v.Resolve(n, names, 0)
		index, _ := indexOf(names)
		values := slices.Repeat([]float64{math.NaN()}, r.to.n)
		for i, name := range r.to.names {
			if j, ok := index[name]; ok {
				values[i] = given[j]
			}
		}
		return values, true
	}
	old, err := v.Resolve(r.from.n, r.from.names, math.NaN())
	if err != nil {
		return nil, false
	}
	values := slices.Repeat([]float64{math.NaN()}, r.to.n)
	for i, j := range r.source {
		if j >= 0 {
			values[i] = old[j]
		}
	}
	return values, true
}

// written returns values as a vector, or nil if all are left out. An array cannot
// leave a value out, so it holds the setting's default there.
func (r *refit) written(values []float64, fallback float64) *set.Vector {
	byName, given := map[string]float64{}, false
	for i, v := range values {
		if math.IsNaN(v) {
			values[i] = fallback
		} else if given = true; r.to.names != nil {
			byName[r.to.names[i]] = v
		}
	}
	switch {
	case !given:
		return nil
	case r.to.names == nil:
		return set.Array(values...)
	}
	return set.Named(byName)
}

// vector rewrites v. Added coordinates take their values from like.
func (r *refit) vector(v, like *set.Vector, fallback float64) *set.Vector {
	values, ok := r.values(v)
	if !ok {
		return v
	}
	added, _ := like.Resolve(r.to.n, r.to.names, math.NaN())
	for i := range added {
		if r.source[i] < 0 && r.from.n > 0 {
			values[i] = added[i]
		}
	}
	return r.written(values, fallback)
}

// zeroIfAdded returns a rewritten vector with 0 for each added coordinate.
func (r *refit) zeroIfAdded(v *set.Vector, fallback float64) *set.Vector {
	values, err := v.Resolve(r.to.n, r.to.names, math.NaN())
	if err != nil {
		return v
	}
	for i, j := range r.source {
		if j < 0 {
			values[i] = 0
		}
	}
	return r.written(values, fallback)
}

// constraints rewrites the rows of a polytope and their limits. A row that weighs all
// coordinates alike is a total, and takes in the added ones. A row that is left with no
// coordinate goes.
func (r *refit) constraints(rows []*set.Vector, limits *set.Vector) (kept []*set.Vector, keptLimits *set.Vector) {
	sides, err := limits.Resolve(len(rows), nil, 0)
	if err != nil {
		return rows, limits
	}
	var keptSides []float64
	for k, row := range rows {
		values, ok := r.values(row)
		if !ok {
			return rows, limits
		}
		if old, _ := row.Resolve(r.from.n, r.from.names, 0); len(old) > 1 && floats.Min(old) == floats.Max(old) {
			values = slices.Repeat(old[:1], r.to.n)
		}
		if slices.ContainsFunc(values, func(v float64) bool { return math.Abs(v) > 0 }) {
			kept, keptSides = append(kept, r.written(values, 0)), append(keptSides, sides[k])
		}
	}
	if kept == nil {
		return nil, nil
	}
	return kept, set.Array(keptSides...)
}

// matrix rewrites the matrix of an ellipsoid. An added coordinate gets as little room
// as the most confined of the old ones.
func (r *refit) matrix(rows []*set.Vector) []*set.Vector {
	if len(rows) == 0 || len(rows) != r.from.n {
		return rows
	}
	steepest := 0.0
	for j, row := range rows {
		old, err := row.Resolve(r.from.n, r.from.names, 0)
		if err != nil {
			return rows
		}
		steepest = max(steepest, old[j])
	}
	matrix := make([]*set.Vector, r.to.n)
	for i, j := range r.source {
		values := make([]float64, r.to.n)
		if values[i] = steepest; j >= 0 {
			values, _ = r.values(rows[j])
		}
		matrix[i] = r.written(values, 0)
	}
	return matrix
}
