package learner

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/learner/set"
)

// blendsForecasts reports whether the key's prediction is a weighted mean of its
// features: its loss takes labels, and its set fixes the sum of the weights.
func (p *plan) blendsForecasts() bool {
	if l := p.model.loss; l == nil || !l.NeedsLabel() || p.inForce.Set == nil {
		return false
	}
	if p.inForce.Set.Type != "polytope" {
		return p.centred && p.set.(*set.Simplex).Total != 0
	}
	var w set.Scratch
	direction := make([]float64, p.n)
	floats.AddConst(1, direction)
	below := p.set.Minimum(direction, p.origin, &w)
	floats.Scale(-1, direction)
	above := p.set.Minimum(direction, p.origin, &w)
	return math.Abs(below+above) < 1e-9*math.Abs(floats.Sum(p.origin))
}

// fillMissingForecasts gives each missing forecast the key's blend of those present.
// The prediction is then that blend, and the missing forecast neither gains nor loses
// weight by the event. A zero in its place would count as a very bad forecast.
func (l *Learner) fillMissingForecasts(features []float64, missing []bool) error {
	var weighted, weights, sum, count float64
	for i, x := range l.Point() {
		if missing[i] || l.plan.indicator != nil && l.plan.indicator[i] {
			continue
		}
		weight := max(x, 0) // Weights of both signs could add up to nearly 0.
		weighted, weights = weighted+weight*features[i], weights+weight
		sum, count = sum+features[i], count+1
	}
	if count == 0 {
		return refuse(CodeFeedback, "every forecast is missing, so there is nothing to blend; give at least one of %s", sample(l.plan.names))
	}
	blend := sum / count
	if weights > 0 {
		blend = weighted / weights
	}
	for i := range features {
		if missing[i] {
			features[i] = blend
		}
	}
	return nil
}
