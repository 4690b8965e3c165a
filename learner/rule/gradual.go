package rule

import (
	"math"
	"slices"

	"github.com/ogd/ogd/learner/rule/step"
	"github.com/ogd/ogd/learner/set"
)

// gradual is descent with η = D/(√2·R), where [pace] chooses R. It is adaptive made
// fit for live traffic: no step moves a coordinate by more than a tenth of its range,
// and a key whose gradients shrink for good gets its step size back.
type gradual struct {
	Problem
	diameter   float64
	tenths     []float64 // of each coordinate's range
	leastTenth float64
}

type gradualHead struct {
	pace
	spent float64 // the bound, less its term D²/(2η)
}

const (
	// On a simplex, a new key takes a full step only for differences of at least
	// this share of the gradient's common level.
	doubtShare = 0.01
	// That doubt halves in this many steps, because a difference that lasts is real.
	doubtHalfLife = 8
)

func newGradual(_ *Spec, p Problem) (Rule, error) {
	if p.Sparse {
		return &sparseGradual{p, p.Set.(*set.Box)}, nil
	}
	return newDenseGradual(p), nil
}

func newDenseGradual(p Problem) *gradual {
	tenths := set.Ranges(p.Set, p.Dimension)
	for i, width := range tenths {
		if tenths[i] = width / 10; width == 0 {
			tenths[i] = math.Inf(1) // Only rounding moves this coordinate, and that must not hold the others.
		}
	}
	return &gradual{p, p.Set.Diameter(), tenths, slices.Min(tenths)}
}

func (r *gradual) Layout() Layout { return Layout{Head: step.FloatsIn[gradualHead]()} }

func (r *gradual) Begin(s *State, _ *Scratch) { step.Head[gradualHead](s).begin() }

func (h *gradualHead) begin() {
	h.pace.begin()
	h.spent = 0
}

func (r *gradual) Step(s *State, f *Feedback, w *Scratch) {
	r.advance(step.Head[gradualHead](s), s.Point, f, w)
}

// advance takes one step from x. It may use w.Floats.
func (r *gradual) advance(h *gradualHead, x []float64, f *Feedback, w *Scratch) {
	if f.Norm == 0 {
		return
	}
	excess, _ := h.admit(f)
	if doubt := doubtShare * f.Level; f.Norm < doubt && h.age < 64*doubtHalfLife {
		doubt *= math.Exp2((1 - h.age) / doubtHalfLife)
		excess += f.Shrink(f.Norm * (f.Norm / doubt))
	}
	h.spent += r.diameter * excess
	eta := r.diameter / (math.Sqrt2 * h.root)
	// Projection makes no step longer, so most steps need no check.
	if eta*f.Norm < 0.99*r.leastTenth {
		h.spent += r.descend(x, eta, f, w)
		return
	}
	before := w.Floats(len(x))
	copy(before, x)
	h.spent += r.descend(x, eta, f, w)
	cost, _ := r.Shorten(x, before, r.tenths, f)
	h.spent += cost
}

func (r *gradual) Bound(s *State) float64 { return r.bound(step.Head[gradualHead](s)) }

func (r *gradual) bound(h *gradualHead) float64 {
	return r.diameter*h.peakRoot()*(1/math.Sqrt2) + h.spent
}

func (r *gradual) Inherit(to, from *State, earlier string) bool {
	if earlier != "adaptive" {
		return false
	}
	step.Head[gradualHead](to).inheritAdaptive(from)
	return true
}

func (h *gradualHead) inheritAdaptive(from *State) {
	h.inherit(scaleOf(from), from.Round)
	h.spent = from.Head[adaptiveSpent]
}
