package loss

import "github.com/ogd/ogd/learner/field"

// pinball is max(τ(y − p), (τ − 1)(y − p)), which the τ quantile of the labels
// minimises.
type pinball struct {
	regression
	quantile float64
}

func newPinball(s *Spec) (Loss, error) {
	if s.Quantile > 0 && s.Quantile < 1 {
		return pinball{quantile: s.Quantile}, nil
	}
	return nil, field.Errorf("quantile", "the pinball loss needs a quantile between 0 and 1, such as 0.95 for the 95th percentile")
}

func (l pinball) At(p, y float64) (value, slope float64) {
	switch {
	case p < y:
		slope = -l.quantile
	case p > y:
		slope = 1 - l.quantile
	}
	return slope * (p - y), slope
}

func (l pinball) Value(p, y float64) float64 {
	value, _ := l.At(p, y)
	return value
}

func (l pinball) Traits() Traits { return Traits{Family: Residual, Quantile: l.quantile} }
