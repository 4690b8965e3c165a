package rule

import (
	"math"

	"github.com/ogd/ogd/learner/rule/step"
	"github.com/ogd/ogd/learner/set"
)

// sparseGradual is to [gradual] what adagrad is to adaptive: each coordinate has its
// own R_i, and η_i = D_i/(√2·R_i). One [pace] watches the gradient as a whole, and
// when it cuts or restores its R, every R_i follows by the same factor.
type sparseGradual struct {
	Problem
	box *set.Box
}

type sparseGradualHead struct {
	gradualHead
	logFactor float64 // the logarithm of all those factors together
}

type sparseGradualRow struct {
	root      float64 // R_i
	logFactor float64 // the head's, when the coordinate last moved
}

func (r *sparseGradual) Layout() Layout {
	return Layout{Head: step.FloatsIn[sparseGradualHead](), Row: step.FloatsIn[sparseGradualRow]()}
}

func (r *sparseGradual) Begin(s *State, _ *Scratch) { step.Head[sparseGradualHead](s).begin() }

func (r *sparseGradual) Step(s *State, f *Feedback, _ *Scratch) {
	if f.Norm == 0 {
		return
	}
	h, rows := step.Head[sparseGradualHead](s), step.View[sparseGradualRow](s.Rows)
	width, lateness := side(r.box, 0), math.Sqrt(float64(1+f.Delay))
	excess, factor := h.admit(f)
	if factor != 1 {
		h.logFactor += math.Log(factor)
	}
	// What was cut off has at most √n times its norm as the sum of its sizes.
	spent := excess * math.Sqrt(float64(len(rows)))
	for i, g := range f.Gradient {
		if g == 0 {
			continue
		}
		row := &rows[i]
		if row.logFactor != h.logFactor && row.root > 0 {
			// A coordinate that was last seen before a cut must not outgrow the whole when that is taken back.
			root := min(row.root*math.Exp(h.logFactor-row.logFactor), max(row.root, h.root))
			spent += max(row.root-root, 0) / math.Sqrt2
			row.root = root
		}
		row.root, row.logFactor = max(extend(row.root, lateness*g), math.Sqrt(headStart)*math.Abs(g)), h.logFactor
		share := g / row.root / math.Sqrt2 // of the width
		s.Point[i] = confine(r.box, i, moveAtMost(s.Point[i], -float64(share*width), width/10))
		spent += share * g / 2
	}
	h.spent += width * spent
}

func (r *sparseGradual) Bound(s *State) float64 {
	roots := 0.0
	for _, row := range step.View[sparseGradualRow](s.Rows) {
		roots += row.root
	}
	return side(r.box, 0)*roots/math.Sqrt2 + step.Head[sparseGradualHead](s).spent
}

func (r *sparseGradual) Inherit(to, from *State, earlier string) bool {
	if earlier != "adagrad" {
		return false
	}
	h, rows := step.Head[sparseGradualHead](to), step.View[sparseGradualRow](to.Rows)
	h.inherit(scaleOf(from), from.Round)
	h.spent = from.Head[adagradSpent]
	for i := range rows {
		if old := from.Rows[i*adagradRow:]; old[adagradRowEra] == from.Head[adagradEra] {
			rows[i].root = old[adagradRoot]
		} else { // The sum holds wild gradients, and adagrad would have dropped it at its next use.
			h.spent += side(r.box, 0) * old[adagradRoot] / math.Sqrt2
		}
	}
	return true
}
