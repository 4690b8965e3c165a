package loss

import "math"

// logistic is log(1 + e^(−yp)) for y = ±1: the log loss of the probability
// 1/(1 + e^(−p)). It takes only exponentials of negative numbers, which
// cannot overflow.
type logistic struct{ classification }

func (logistic) At(p, y float64) (value, slope float64) {
	odds := math.Exp(-math.Abs(p))
	if y*p < 0 {
		return math.Log1p(odds) - y*p, -y / (1 + odds)
	}
	return math.Log1p(odds), -y * odds / (1 + odds)
}

func (l logistic) Value(p, y float64) float64 {
	value, _ := l.At(p, y)
	return value
}

// Prediction returns the probability of the positive class.
func (logistic) Prediction(p float64) float64 {
	odds := math.Exp(-math.Abs(p))
	if p < 0 {
		return odds / (1 + odds)
	}
	return 1 / (1 + odds)
}

func (logistic) Traits() Traits { return Traits{Family: LogOdds} }
