package learner

import (
	"slices"

	"github.com/ogd/ogd/learner/field"
	"github.com/ogd/ogd/learner/internal/vec"
	"github.com/ogd/ogd/learner/rule"
)

// Common is what the keys of a model with [Spec.Shared] learn together: one more
// learner that is given the examples of them all, and the rule's pooled numbers. Pass
// it to [Proposal.LeanOn] with each of their events. It is not safe for concurrent use.
//
// A key leans on it from the key's start, and then has the same coordinates. A key
// that was given a point, or has learnt without this Common, stands alone: it teaches
// the Common, but takes nothing from it.
type Common struct {
	learner Learner
	pooled  []float64 // empty until the learner has a shape

	w     Scratch
	pool  rule.Pool
	draft []float64 // a proposal's copy of pooled
}

func (s *Spec) validateShared() error {
	switch {
	case !s.Shared:
	case s.Sparse:
		return field.Errorf("shared", "a sparse model cannot be shared, since each key's point must hold every common weight; remove shared or sparse")
	case s.MaxMove != nil:
		return field.Errorf("shared", "a shared model moves a key's point between its steps, which max_move could not limit; remove one of them")
	case s.Loss == nil || s.Set != nil || s.Rule != nil && s.Rule.Type != "auto":
		return field.Errorf("shared", "a shared model needs rule auto; give it a loss that takes labels, and no set or other rule")
	}
	return nil
}

// Shared returns [Spec.Shared].
func (m *Model) Shared() bool { return m.spec.Shared }

// NewCommon returns a Common that has learnt nothing, for a model that is shared.
func (m *Model) NewCommon() *Common { return &Common{learner: *m.New()} }

// Move makes c the Common of another shared model, as [Learner.Move] does for a key.
// If what it has learnt would mean something else there, it starts again.
func (c *Common) Move(m *Model) {
	if old := c.learner.plan; m.Follows(old.model) != nil || *old.model.spec.Loss != *m.spec.Loss {
		*c = *m.NewCommon()
		return
	}
	c.learner.Move(m, &c.w)
}

// AppendBinary appends the state to b, for [Model.RestoreCommon]. It never fails.
func (c *Common) AppendBinary(b []byte) ([]byte, error) {
	return c.learner.AppendBinary(appendNumbers(appendCounts(b, int64(len(c.pooled))), c.pooled...))
}

// RestoreCommon returns the Common that wrote data under a model with the spec of m.
func (m *Model) RestoreCommon(data []byte) (*Common, error) {
	d := &decoder{rest: data}
	pooled := make([]float64, d.count(int64(len(data)/8)))
	d.numbers(pooled)
	l, err := m.Restore(d.rest)
	if err != nil {
		return nil, err
	}
	if r, ok := l.plan.rule.(rule.Leaner); len(pooled) > 0 && (!ok || len(pooled) != r.PoolSize()) {
		return nil, errCorrupt
	}
	return &Common{learner: *l, pooled: pooled}, nil
}

// poolOf returns the pool with the given state of the common learner.
func (c *Common) poolOf(common *Learner, r rule.Leaner) *rule.Pool {
	if len(c.draft) == 0 {
		c.draft = append(c.draft, make([]float64, r.PoolSize())...)
	}
	if c.pool = (rule.Pool{Blend: c.draft}); common.plan.rule != nil {
		c.pool.Common = *common.view(&c.w)
	}
	return &c.pool
}

// LeanOn begins a proposal for a key of a shared model. It brings the key's point up
// to date with c, and makes the proposal's event one that c learns from too. c changes
// only when the proposal is committed. A frozen key neither follows c nor teaches it.
func (p *Proposal) LeanOn(c *Common) {
	p.common = c
	c.draft = append(c.draft[:0], c.pooled...)
	p.follow(&c.learner, &c.learner)
}

// follow gives the next key the coordinates of shaped and a point that agrees with
// common, if it leans. It returns the pool, or nil for a key that stands alone.
func (p *Proposal) follow(common, shaped *Learner) *rule.Pool {
	l, w := &p.next, p.w
	if l.frozen || l.plan.inForce.Rule.Type != shaped.plan.inForce.Rule.Type || shaped.plan.rule == nil {
		return nil
	}
	r := shaped.plan.rule.(rule.Leaner)
	if l.plan.rule != nil && !r.Leans(l.view(w), l.intercept == 0 && slices.Equal(l.Point(), l.plan.start)) {
		return nil
	}
	p.copyNumbers()
	pool := p.common.poolOf(common, r)
	if l.plan.rule != nil && !r.Recognises(l.view(w), pool) {
		r.StandAlone(&w.state, &w.rule)
		return nil
	}
	if !l.takeCoordinates(shaped.plan, w) {
		return nil
	}
	r.Lean(l.view(w), pool, &w.rule)
	l.noteIntercept(w)
	return pool
}

// takeCoordinates gives the key those of another plan, unless its own settings forbid it.
func (l *Learner) takeCoordinates(of *plan, w *Scratch) bool {
	if l.plan == of || l.plan.equal(of.shape) {
		return true
	}
	next := of
	if l.plan.own != (overrides{}) {
		var err error
		if next, err = l.plan.reshaped(of.shape); err != nil {
			return false
		}
	}
	if l.plan.rule == nil {
		l.begin(next, Vector{}, 0, w)
	} else {
		l.carry(next, true, w)
	}
	return true
}

// withCommon proposes a step or a prediction to the common learner and then to the key.
func (p *Proposal) withCommon(f *Feedback, learning bool) error {
	c, l, w := p.common, &p.next, p.w
	lesson := *f
	lesson.Round, lesson.Predicted = 0, nil
	if 0 < f.Round && f.Round < l.round {
		// For each round of the key's delay, other keys have had about so many.
		delay := float64(l.round-f.Round) * float64(c.learner.round) / float64(l.round)
		lesson.Round = c.learner.round - int64(min(delay, float64(c.learner.round-1)))
	}
	taught := c.learner.Propose(&c.w)
	c.w.feedback.Pooled = true
	var refusal error
	if learning {
		refusal = taught.Step(&lesson)
	} else {
		refusal = taught.Predict(&lesson)
	}
	shaped := taught.Next()
	if refusal != nil {
		shaped = &c.learner
	}
	pool := p.follow(&c.learner, shaped)

	var err error
	if learning {
		w.feedback.Pool = pool
		err = l.step(f, &p.Result, w)
		w.feedback.Pool = nil
	} else {
		err = l.predict(f, &p.Result, w)
	}
	switch {
	case err != nil:
		return err
	case refusal != nil && pool != nil:
		return refusal
	case refusal != nil: // A key that stands alone may have other features than the rest.
		return nil
	}
	if p.taught = taught; learning && p.follow(shaped, shaped) != nil && (!vec.Finite(l.numbers) || !vec.Finite(c.draft)) {
		return errOverflow()
	}
	return nil
}

// commit makes the Common what was proposed along with a key.
func (c *Common) commit(taught *Proposal) {
	taught.Commit()
	c.pooled = append(c.pooled[:0], c.draft...)
}
