package rule

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

const (
	panelSize  = 8     // the most experts
	panelShare = 0.001 // the weight that is spread evenly, whatever the losses
)

// panel gives a few experts exponential weights, at a rate that ignores the scale
// of their losses.
type panel struct {
	spread        float64 // the root of the summed variance of the losses
	sums, weights [panelSize]float64
}

// weigh takes one loss for each expert, after fading the earlier ones. The sharper it
// is, the more of the weight goes to the leader.
func (p *panel) weigh(losses []float64, fade, sharpness float64) {
	sums, weights, mean := p.sums[:len(losses)], p.weights[:len(losses)], 0.0
	for k, loss := range losses {
		mean += weights[k] * loss
	}
	p.spread *= math.Sqrt(fade)
	for k, loss := range losses {
		sums[k] = fade*sums[k] + (loss - mean)
		p.spread = extend(p.spread, math.Sqrt(weights[k])*(loss-mean))
	}
	least, total := floats.Min(sums), 0.0
	for k, sum := range sums {
		if weights[k] = 1; p.spread > 0 {
			weights[k] = math.Exp(sharpness * (least - sum) / p.spread)
		}
		total += weights[k]
	}
	for k := range weights {
		weights[k] = (1-panelShare)*weights[k]/total + panelShare/float64(len(weights))
	}
}
