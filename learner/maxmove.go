package learner

import (
	"math"
	"slices"

	"github.com/ogd/ogd/learner/field"
	"github.com/ogd/ogd/learner/rule"
	"github.com/ogd/ogd/learner/set"
)

// maxMove is a checked [Spec.MaxMove]. It works the same way for every rule: the rule
// steps as it likes, and the point is then pulled back towards where it was. The
// key stores nothing for it, so it can come and go with a change of model.
type maxMove struct {
	values []float64
	byName map[string]float64 // nil unless the limits are given by name
	least  float64
}

// newMaxMove returns nil if the spec sets no limit.
func newMaxMove(spec *Spec) (*maxMove, error) {
	if spec.MaxMove == nil {
		return nil, nil
	}
	n, names := spec.MaxMove.Shape()
	values, err := spec.MaxMove.Resolve(max(n, 1), names, 0)
	if err != nil || !(slices.Min(values) > 0) {
		return nil, field.Errorf("max_move", "max_move must hold numbers above 0; to hold a coordinate still, give the set equal bounds for it")
	}
	if spec.Sparse && n > 0 && names == nil {
		return nil, field.Errorf("max_move", "the max_move of a sparse model is one number, or is given by name")
	}
	m := &maxMove{values: values, least: slices.Min(values)}
	if names != nil {
		m.byName = make(map[string]float64, n)
		for i, name := range names {
			m.byName[name] = values[i]
		}
	}
	return m, nil
}

// appendLimits appends the limit of each coordinate. A key that an earlier model
// left in a shape which the limits do not fit gets the least of them everywhere.
func (m *maxMove) appendLimits(limits []float64, s shape) []float64 {
	for i := range s.n {
		limit := m.least
		if m.byName != nil && s.names != nil {
			if limit = m.byName[s.names[i]]; limit == 0 {
				limit = math.Inf(1)
			}
		} else if m.byName == nil && len(m.values) == s.n {
			limit = m.values[i]
		}
		limits = append(limits, limit)
	}
	return limits
}

// checkMaxMove refuses limits that do not fit the coordinates of a new key. They may
// name a coordinate that can join later.
func (p *plan) checkMaxMove() error {
	v := p.model.spec.MaxMove
	if v == nil || p.n == 0 {
		return nil
	}
	if _, names := v.Shape(); names != nil && p.names != nil {
		required := map[string]float64{}
		for _, name := range names {
			if !p.admits(name) {
				required[name] = 1
			}
		}
		v = set.Named(required)
	}
	if _, err := v.Resolve(p.n, p.names, 0); err != nil {
		return field.Errorf("max_move", "max_move %w", err)
	}
	return nil
}

// stepRule lets the rule step the state in w, within the model's max_move.
func (l *Learner) stepRule(w *Scratch) {
	p, s := l.plan, &w.state
	if p.model.maxMove == nil {
		p.rule.Step(s, &w.feedback, &w.rule)
		return
	}
	w.before = append(w.before[:0], s.Point...)
	p.rule.Step(s, &w.feedback, &w.rule)
	w.wanted = append(w.wanted[:0], s.Point...)

	limits := p.problem.MaxMove
	if p.sparse {
		w.limits = p.model.maxMove.appendLimits(w.limits[:0], shape{len(s.Point), w.names})
		limits = w.limits
	}
	var charged *rule.Feedback
	if p.bounder != nil {
		charged = &w.feedback
	}
	cost, shortened := p.problem.Shorten(s.Point, w.before, limits, charged)
	if !shortened {
		return
	}
	p.restrain(s, w.wanted)
	if math.IsInf(cost, 1) {
		l.regret.unknown = true // The set is unbounded.
	} else {
		l.regret.slack += cost
	}
}

// holdStill runs a change of the rule's state that is not a step. Under max_move the
// point stays where it is, although the rule may want it elsewhere.
func (p *plan) holdStill(s *rule.State, change func()) {
	if p.model.maxMove == nil {
		change()
		return
	}
	before := slices.Clone(s.Point)
	if change(); !slices.Equal(s.Point, before) {
		wanted := slices.Clone(s.Point)
		copy(s.Point, before)
		p.restrain(s, wanted)
	}
}

func (p *plan) restrain(s *rule.State, wanted []float64) {
	if r, ok := p.rule.(rule.Restrainable); ok {
		r.Restrain(s, wanted)
	}
}
