package rule

import "math"

// adaptive is descent with η = D/√(2Q), where Q sums the squared norms of the
// gradients so far. It needs no tuning, ignores the gradients' scale, and has
// regret at most D√(2Q), plus D times whatever was clipped off wild gradients.
type adaptive struct {
	Problem
	diameter float64
}

// The head of adaptive.
const (
	adaptiveSpent = scaleSize + iota // the bound, less its term D²/(2η)
	adaptiveHead
)

func newAdaptive(_ *Spec, p Problem) (Rule, error) { return &adaptive{p, p.Set.Diameter()}, nil }

func (r *adaptive) Layout() Layout { return Layout{Head: adaptiveHead} }

func (r *adaptive) Begin(s *State, _ *Scratch) { s.Head[adaptiveSpent] = 0 }

func (r *adaptive) Step(s *State, f *Feedback, w *Scratch) {
	if f.Norm == 0 {
		return
	}
	q := scaleOf(s)
	excess, dropped := q.admit(f, wildRatio)
	// When Q drops the step size grows, which the proof does not allow. So the
	// rounds so far are settled as a run of their own.
	s.Head[adaptiveSpent] += r.diameter*excess + r.reach(dropped) + r.descend(s.Point, q.rate(r.diameter), f, w)
}

func (r *adaptive) Bound(s *State) float64 {
	return r.reach(s.Head[scaleRoot]) + s.Head[adaptiveSpent]
}

// reach returns the term D²/(2η) of the bound, given √Q.
func (r *adaptive) reach(root float64) float64 { return r.diameter * root * (1 / math.Sqrt2) }
