// Package auto is the rule of that name. It learns a linear predictor from raw
// features and labels, with nothing to tune and no regard to units, in two stages.
//
// First, a few linear models learn side by side, each at its own pace: see
// [Dense] and [Sparse]. They give a base prediction, and some signals that might
// correct it. Then a blend learns how much of each signal to add. A blend of
// linear models is linear, so the whole folds into one point and one intercept
// in the user's units.
package auto

import (
	"math"

	"github.com/ogd/ogd/learner/loss"
	"github.com/ogd/ogd/learner/rule/step"
)

// common is what the dense and sparse forms share.
type common struct{ objective }

const (
	// weightWindow is the number of rows over which weights are averaged.
	weightWindow = 1000
	// signalClip is the most, in mean errors, that one row counts as under a
	// loss that is robust to outliers.
	signalClip = 5.0
)

// commonHead is the start of either form's State.Head.
type commonHead struct {
	intercept  float64 // as published
	label      span    // its centre is the origin from which the models predict
	rows       float64 // how many have been learnt from
	meanWeight float64
	spread     spread  // of the base prediction's errors
	residual   float64 // the base prediction's last error
	bias       float64 // the signal of that name
	blend      blend
}

// example is a row that is fit to learn from.
type example struct {
	label  float64
	weight float64 // 1 for a row of average weight
	spread float64 // the usual size of an error; 1 for a classifier
}

// Learns reports whether the rule can minimise losses of a family.
func Learns(f loss.Family) bool { return f == loss.Residual || f == loss.LogOdds || f == loss.Margin }

// NewDense returns the rule for rows that give most of their features.
func NewDense(l loss.Loss) *Dense {
	if l.Classifier() {
		return &Dense{common{newObjective(l)}, classifierPace}
	}
	return &Dense{common{newObjective(l)}, regressionPace}
}

// NewSparse returns the rule for rows that give few of many features.
func NewSparse(l loss.Loss) *Sparse { return &Sparse{common{newObjective(l)}} }

func (*common) Intercept(s *step.State) float64 { return step.Head[commonHead](s).intercept }

func (*common) SetIntercept(s *step.State, intercept float64) {
	h := step.Head[commonHead](s)
	h.intercept, h.label.centre = intercept, intercept
}

// review judges a row by the base prediction's error and, if the row is fit to
// learn from, teaches the blend. It returns the row, and that error as a force.
func (r *common) review(h *commonHead, f *step.Feedback, base float64, in signals) (row example, residual force, ok bool) {
	miss := f.Label - base
	if !r.classifier {
		if h.label.opening() {
			h.label.open(h.label.centre + miss)
			return row, residual, false
		}
		if !h.label.admit(math.Abs(miss)) {
			f.Clipped = true
			return row, residual, false
		}
		h.label.peak *= 1 - 1/(h.rows+openingValues) // Early errors say little of later ones.
	}
	h.rows++
	h.meanWeight += (f.Weight - h.meanWeight) / min(h.rows, weightWindow)
	row = example{label: f.Label, weight: f.Weight / h.meanWeight, spread: 1}

	if r.classifier {
		residual, h.spread = logisticForce(base, f.Label), 1
	} else {
		row.spread = h.spread.add(miss, h, row.weight)
		residual = force{clamp(miss, max(signalClip*row.spread, r.delta)), 1}
	}
	in[lastResidual], in[bias] = h.residual, h.bias
	h.blend.learn(&r.objective, h, base, &in, row)
	h.residual += min(row.weight, 1) * (residual.pull - h.residual)
	if r.delta == 0 { // A mean is left alone: the base has it right.
		h.bias = row.spread
	}
	return row, residual.times(row.weight), true
}

// offset returns the part of the prediction that comes from no model.
func (h *commonHead) offset() float64 {
	b := &h.blend
	return h.label.centre + b.share[lastResidual]*h.residual + b.share[bias]*h.bias
}

// dot returns intercept + point·features, summed in that order.
func dot(intercept float64, point, features []float64) float64 {
	for i, x := range features {
		intercept += point[i] * x
	}
	return intercept
}

func clamp(x, limit float64) float64 {
	switch {
	case x > limit:
		return limit
	case x < -limit:
		return -limit
	}
	return x
}
