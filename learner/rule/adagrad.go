package rule

import (
	"math"

	"github.com/ogd/ogd/learner/set"
)

// adagrad runs adaptive on each coordinate of a box by itself, with
// η_i = D_i/√(2Q_i). Regret is at most √2·Σ D_i√Q_i.
//
// A gradient is judged wild as a whole: one coordinate is often ten times what
// it has been so far, by chance alone.
type adagrad struct{ box *set.Box }

// The head of adagrad.
const (
	adagradSpent = scaleSize + iota // the bound, less its terms D_i²/(2η_i)
	adagradEra                      // how often wild gradients were dropped from Q
	adagradHead
)

// A row of adagrad.
const (
	adagradRoot   = iota // √Q_i
	adagradRowEra        // the era of that sum; a sparse row learns of a new one late
	adagradRow
)

func newAdagrad(_ *Spec, p Problem) (Rule, error) { return &adagrad{p.Set.(*set.Box)}, nil }

func (r *adagrad) Layout() Layout { return Layout{Head: adagradHead, Row: adagradRow} }

func (r *adagrad) Begin(s *State, _ *Scratch) { s.Head[adagradSpent] = 0 }

func (r *adagrad) Step(s *State, f *Feedback, w *Scratch) {
	if f.Norm == 0 {
		return
	}
	whole := w.Floats(len(s.Point))
	copy(whole, f.Gradient)
	if _, dropped := scaleOf(s).admit(f, wildRatio); dropped > 0 {
		s.Head[adagradEra]++
	}
	era, lateness, spent := s.Head[adagradEra], math.Sqrt(float64(1+f.Delay)), 0.0
	for i, g := range f.Gradient {
		row, side := s.Rows[i*adagradRow:], side(r.box, i)
		spent += side * math.Abs(whole[i]-g)
		if g == 0 {
			continue
		}
		if row[adagradRowEra] != era {
			spent += side * row[adagradRoot] / math.Sqrt2
			row[adagradRoot], row[adagradRowEra] = 0, era
		}
		row[adagradRoot] = extend(row[adagradRoot], lateness*g)
		move := side / math.Sqrt2 * (g / row[adagradRoot])
		s.Point[i] = confine(r.box, i, s.Point[i]-move)
		spent += move * g / 2
	}
	s.Head[adagradSpent] += spent
}

func (r *adagrad) Bound(s *State) float64 {
	bound := s.Head[adagradSpent]
	for i := range s.Point {
		bound += side(r.box, i) * s.Rows[i*adagradRow+adagradRoot] / math.Sqrt2
	}
	return bound
}
