package rule

import (
	"math"

	"github.com/ogd/ogd/learner/internal/vec"
	"github.com/ogd/ogd/learner/set"
)

// descent is projected gradient descent (Zinkevich, 2003),
//
//	x ← Π(x − η_t·g),
//
// with a step size that depends only on the count of steps t and never grows.
// Its regret is at most D²/(2η_t) + Σ η_s‖g_s‖²/2.
type descent struct {
	Problem
	rate func(t float64) float64
}

// What descent keeps for a key, as indexes into State.Head.
const (
	descentSteps = iota // t
	descentSpent        // Σ η_s‖g_s‖²/2
	descentHead
)

// newFixedHorizon has η = D/(G√T), for which regret is at most DG√T.
func newFixedHorizon(s *Spec, p Problem) (Rule, error) {
	eta := p.Set.Diameter() / (*s.GradientBound * math.Sqrt(*s.Horizon))
	return &descent{p, func(float64) float64 { return eta }}, nil
}

// newConstant has the η that it is given.
func newConstant(s *Spec, p Problem) (Rule, error) {
	eta := *s.Rate
	return &descent{p, func(float64) float64 { return eta }}, nil
}

// newDecaying has η = D/(G√t), for which regret is at most 1.5·DG√t.
func newDecaying(s *Spec, p Problem) (Rule, error) {
	diameter, bound := p.Set.Diameter(), *s.GradientBound
	return &descent{p, func(t float64) float64 { return diameter / (bound * math.Sqrt(t)) }}, nil
}

func (r *descent) Layout() Layout { return Layout{Head: descentHead} }

func (r *descent) Begin(s *State, _ *Scratch) { s.Head[descentSpent] = 0 }

func (r *descent) Step(s *State, f *Feedback, w *Scratch) {
	s.Head[descentSteps]++
	s.Head[descentSpent] += r.descend(s.Point, r.rate(s.Head[descentSteps]), f, w)
}

func (r *descent) Bound(s *State) float64 {
	d := r.Set.Diameter()
	if r.Sparse {
		d *= math.Sqrt(float64(len(s.Point)))
	}
	if d == 0 {
		return 0
	}
	return d/r.rate(s.Head[descentSteps])*d/2 + s.Head[descentSpent]
}

// descend takes one projected step, and returns its share of the bound.
func (p *Problem) descend(x []float64, eta float64, f *Feedback, w *Scratch) float64 {
	for i, g := range f.Gradient[:len(x)] {
		// The conversion forbids a fused multiply-add, so every CPU agrees.
		x[i] -= float64(eta * g)
	}
	if !p.Sparse && eta*f.Norm < 1e200 {
		p.Set.Project(x, &w.Set) // too short a step to have overflowed
	} else {
		p.project(x, w)
	}
	return eta * f.Norm * f.Norm / 2
}

// project moves x to the nearest point of the set.
func (p *Problem) project(x []float64, w *Scratch) {
	if !vec.Finite(x) {
		return // the step overflowed, and will be discarded
	}
	if !p.Sparse {
		p.Set.Project(x, &w.Set)
		return
	}
	box := p.Set.(*set.Box)
	for i := range x {
		x[i] = confine(box, i, x[i])
	}
}
