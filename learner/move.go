package learner

import (
	"cmp"
	"math"
	"slices"

	"github.com/ogd/ogd/learner/set"
)

// Move makes the key one of m, for which [Model.Follows] must have passed. It
// takes no round. The key keeps its point, projected onto the new set, and its
// step size if the rule is of the same type. If neither its set, its rule nor its
// coordinates change, it keeps its regret too.
//
// A key keeps its own set and rule as far as m allows them. If it took its shape
// from an event, and the new set is empty or undefined in that shape, it stays in
// its old set until a model comes that fits. If m declares the dimension that the
// old model left open, a key of another is cut or padded to it.
func (l *Learner) Move(m *Model, w *Scratch) {
	old := l.plan
	if old.model == m {
		return
	}
	w = w.orNew()
	p := m.successor(old)
	if old.rule != nil && p.rule != nil && old.equal(p.shape) && old.sameRule(p) && old.inForceJSON == p.inForceJSON {
		l.plan = p
		return
	}
	if l.inherit(p, w) {
		return
	}
	if l.change(p, w); !l.finite() {
		l.begin(p, Vector{}, 0, w)
	}
}

var wholeSpace = &set.Spec{Type: "box"}

// successor returns the plan in m that keeps the most of old.
func (m *Model) successor(old *plan) *plan {
	kept, s := old.own.chosen(), m.shapeFor(old.shape)
	if kept.Set != nil && old.names != nil && s.names != nil && !old.equal(s) {
		kept.Set = renamed(*kept.Set, old.shape, s)
	}
	stranded := overrides{Set: cmp.Or(old.inForce.Set, wholeSpace), Rule: old.inForce.Rule, Stranded: true}
	for _, own := range []overrides{kept, {Set: kept.Set}, {Rule: kept.Rule}, {}, stranded, {Set: stranded.Set, Stranded: true}} {
		if p, err := m.planFor(s, own); err == nil {
			return p
		}
	}
	return m.first
}

// shapeFor returns the shape in m of a key that has had the shape s: the model's
// coordinates, and after them those of the key that it admits.
func (m *Model) shapeFor(s shape) shape {
	first := m.first
	if first.n == 0 {
		return s
	}
	if first.names == nil {
		return first.shape
	}
	names := slices.Clone(first.names)
	for _, name := range s.names {
		if _, declared := first.index[name]; !declared && first.admits(name) {
			names = append(names, name)
		}
	}
	return named(names)
}

// renamed rewrites a key's own set for other coordinates, so that a backend which
// was drained stays so when another is added or removed.
func renamed(spec set.Spec, from, to shape) *set.Spec {
	kept, _ := indexOf(to.names) // the names of plans are checked
	rewrite := func(v *set.Vector) *set.Vector {
		values, err := v.Resolve(from.n, from.names, math.NaN())
		if err != nil || isNumber(v) {
			return v
		}
		byName := map[string]float64{}
		for i, name := range from.names {
			if _, ok := kept[name]; ok && !math.IsNaN(values[i]) {
				byName[name] = values[i]
			}
		}
		if len(byName) == 0 {
			return nil
		}
		return set.Named(byName)
	}
	spec.Lower, spec.Upper, spec.Center, spec.Costs = rewrite(spec.Lower), rewrite(spec.Upper), rewrite(spec.Center), rewrite(spec.Costs)
	spec.A, spec.AEq = slices.Clone(spec.A), slices.Clone(spec.AEq)
	for _, rows := range [][]*set.Vector{spec.A, spec.AEq} {
		for i, row := range rows {
			rows[i] = rewrite(row)
		}
	}
	return &spec
}
