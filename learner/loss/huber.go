package loss

import (
	"math"

	"github.com/ogd/ogd/learner/field"
)

// huber is ½(p − y)² while |p − y| ≤ δ, and δ(|p − y| − δ/2) beyond, so that
// an outlier pulls no harder than an error of δ.
type huber struct {
	regression
	delta float64
}

func newHuber(s *Spec) (Loss, error) {
	delta := s.Delta
	if !(delta > 0) || math.IsInf(delta, 0) {
		return nil, field.Errorf("delta", "the huber loss needs a finite delta above 0: the error, in the label's units, beyond which a label counts as an outlier")
	}
	return huber{delta: delta}, nil
}

func (l huber) At(p, y float64) (value, slope float64) {
	slope = max(-l.delta, min(l.delta, p-y))
	return slope * (p - y - slope/2), slope
}

func (l huber) Value(p, y float64) float64 {
	value, _ := l.At(p, y)
	return value
}

func (l huber) Traits() Traits { return Traits{Family: Residual, QuadraticWithin: l.delta} }
