package learner

import "github.com/ogd/ogd/learner/rule"

// change moves the key to another plan. It keeps its point as nearly as the new
// set allows, and its step size if it can; regret starts again.
func (l *Learner) change(p *plan, w *Scratch) {
	old := l.plan
	if old.rule == nil || p.rule == nil {
		l.begin(p, Vector{}, 0, w)
		return
	}
	intercept, _ := l.Intercept()
	same := old.sameRule(p)
	s := l.carry(p, same, w)
	p.project(s.Point, w)
	if !same && p.predictor != nil {
		p.predictor.SetIntercept(s, intercept)
	}
	p.holdStill(s, func() { p.rule.Begin(s, &w.rule) })
	l.noteIntercept(w)
}

// inherit moves the key to a plan that differs only in its rule, if the new rule can
// go on from the old. The key then keeps its step size, regret and bound.
func (l *Learner) inherit(p *plan, w *Scratch) bool {
	old := l.plan
	heir, ok := p.rule.(rule.Heir)
	if !ok || old.bounder == nil || !old.equal(p.shape) || canonical(old.inForce.Set) != canonical(p.inForce.Set) {
		return false
	}
	from := *l.view(w)
	next, sum := *l, w.sum
	to := next.carry(p, false, w)
	if !heir.Inherit(to, &from, old.inForce.Rule.Type) {
		return false
	}
	copy(w.sum, sum)
	next.regret = l.regret
	*l = next
	return true
}

// sameRule reports whether the state of p's rule means the same to that of next.
func (p *plan) sameRule(next *plan) bool {
	return p.inForce.Rule.Type == next.inForce.Rule.Type &&
		(p.predictor == nil || *p.model.spec.Loss == *next.model.spec.Loss)
}

// carry gives the key new numbers for a plan, with the point of the old ones, and
// their rule's state if keepRule. It points w.state at them.
func (l *Learner) carry(p *plan, keepRule bool, w *Scratch) *rule.State {
	old, from := *l, *l.view(w)
	l.reallocate(p)
	to := l.view(w)
	source := make([]int, len(to.Point))
	for i := range source {
		if source[i] = old.plan.position(p, i, len(from.Point)); source[i] >= 0 {
			to.Point[i] = from.Point[source[i]]
		} else {
			to.Point[i] = p.startOfNew(p.start, i)
		}
	}
	l.rememberOptions(old.plan)
	if !keepRule {
		return to
	}
	l.context = old.context.carriedTo(p, source)
	l.context.view(to)
	if r, ok := p.rule.(rule.Rearranger); ok {
		p.holdStill(to, func() { r.Rearrange(to, &from, source) })
		return to
	}
	copy(to.Head, from.Head)
	for i, j := range source {
		if row := p.layout.Row; j >= 0 {
			copy(to.Rows[i*row:], from.Rows[j*row:][:row])
		}
	}
	return to
}

// position returns which of p's n coordinates is coordinate i of next, or -1.
func (p *plan) position(next *plan, i, n int) int {
	if p.names != nil && next.names != nil {
		if j, ok := p.index[next.names[i]]; ok {
			return j
		}
	} else if i < n {
		return i
	}
	return -1
}
