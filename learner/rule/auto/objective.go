package auto

import (
	"math"

	"github.com/ogd/ogd/learner/loss"
)

// Every model in auto is a Kalman filter, which needs each loss as a parabola
// around the prediction. This file makes those parabolas.

// force is a loss near a prediction: its slope downhill, and its curvature. For
// a regression it is scaled so that pull is in the label's units, and curvature
// is 1 where a row says as much as it does under the squared loss.
type force struct{ pull, curvature float64 }

func (f force) times(weight float64) force { return force{f.pull * weight, f.curvature * weight} }

// against returns the Kalman update for a prediction of the given variance. With
// covariance P and features z, the weights gain pull·Pz and P loses
// curvature·Pz(Pz)ᵀ.
func (f force) against(variance float64) force { return f.times(1 / (1 + f.curvature*variance)) }

// objective is a loss, reduced to what auto needs of it.
type objective struct {
	classifier bool
	hinge      bool
	quantile   float64 // of pinball, and ½ for absolute; else 0
	delta      float64 // of huber, and +Inf for squared; else 0
}

func newObjective(l loss.Loss) objective {
	t := l.Traits()
	return objective{classifier: l.Classifier(), hinge: t.Family == loss.Margin, quantile: t.Quantile, delta: t.QuadraticWithin}
}

// update returns the Kalman update of a model that predicted p with the given
// variance. A classifier's models all learn the logistic loss, which tells them
// more than the hinge would; only the blend aims at the hinge.
func (o *objective) update(p, variance float64, row example) force {
	if o.classifier {
		return logisticUpdate(p, variance, row)
	}
	miss := row.label - p
	u := o.regressionForce(miss, row.spread).times(row.weight).against(variance)
	if math.Abs(u.pull)*variance > math.Abs(miss) {
		u.pull = miss / variance // a loss with a corner must not push past the label
	}
	return u
}

// regressionForce scales a loss's slope by the spread of the errors. A loss with
// corners has no curvature at a point, but on average over the errors it has one
// near 1/spread, and less towards the tails.
func (o *objective) regressionForce(miss, spread float64) force {
	tau := o.quantile
	switch {
	case tau == 0 && spread <= o.delta:
		return force{clamp(miss, o.delta), 1}
	case tau == 0:
		return force{clamp(miss, o.delta) / o.delta * spread, 1}
	case miss > 0:
		return force{2 * spread * tau, 4 * tau * (1 - tau)}
	case miss < 0:
		return force{2 * spread * (tau - 1), 4 * tau * (1 - tau)}
	}
	return force{0, 4 * tau * (1 - tau)}
}

// logisticForce has the true curvature, except on a confident mistake. There the
// loss is almost straight and a Newton step would fly off, so the curvature is
// that which stops the step just past the boundary.
func logisticForce(p, y float64) force {
	wrong := 1 / (1 + math.Exp(y*p))
	return force{y * wrong, wrong * max(1-wrong, 1/(2+math.Abs(p)))}
}

// logisticUpdate takes a second Newton step when the first was long enough to
// leave its parabola behind, as it is on features seldom seen.
func logisticUpdate(p, variance float64, row example) force {
	u := logisticForce(p, row.label).times(row.weight).against(variance)
	move := u.pull * variance
	if math.Abs(move) < 0.25 {
		return u
	}
	there := logisticForce(p+move, row.label).times(row.weight)
	there.pull += there.curvature * move
	return there.against(variance)
}

func hingeForce(p, y float64) force {
	if y*p >= 1 {
		return force{}
	}
	return force{y, 1 / (2 + math.Abs(p))}
}
