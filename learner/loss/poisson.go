package loss

import (
	"fmt"
	"math"
)

// poisson is the deviance 2(y·log(y/μ) − y + μ) of a count y whose mean is
// predicted as μ = e^p. It is 0 at μ = y, and the mean of the labels minimises it.
type poisson struct{ regression }

// maxLogMean is where the loss turns from exponential to linear. A key that has
// overshot so far still has a finite loss and slope, and so can come back.
const maxLogMean = 100

func (l poisson) At(p, y float64) (value, slope float64) {
	mean := l.Prediction(p)
	value = mean*(1+max(0, p-maxLogMean)) - y
	if y > 0 {
		value += y * (math.Log(y) - p)
	}
	return 2 * max(value, 0), 2 * (mean - y)
}

func (l poisson) Value(p, y float64) float64 {
	value, _ := l.At(p, y)
	return value
}

// Prediction returns the expected count.
func (poisson) Prediction(p float64) float64 { return math.Exp(min(p, maxLogMean)) }

// Label takes fractions too, since a count over an exposure is a rate.
func (l poisson) Label(label float64) (float64, error) {
	if label < 0 || label > l.Prediction(maxLogMean) {
		return 0, fmt.Errorf("label %v is not a count; send 0 or more, up to 1e43, or use the squared loss", label)
	}
	return l.regression.Label(label)
}

func (poisson) Traits() Traits { return Traits{Family: LogMean} }
