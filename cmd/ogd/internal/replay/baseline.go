package replay

import (
	"math"

	"github.com/ogd/ogd/learner/loss"
)

// baselineNames are predictors that ignore the features. Learning has paid
// only if it beats them.
var baselineNames = [...]string{"running mean", "last label"}

// baselines predicts one key's labels from the earlier ones.
type baselines struct {
	labels     float64 // how many so far
	mean, last float64
	repeats    float64 // labels equal to the one before
}

// baselineForecast is what each baseline predicts, as the loss takes it.
type baselineForecast struct {
	scores [len(baselineNames)]float64
	known  bool // false until the key has had a label
}

func (b *baselines) forecast(l loss.Loss) baselineForecast {
	mean, last := b.mean, b.last
	if l.Classifier() && l.Prediction(0) != 0 {
		// A loss on probabilities charges infinitely for a sure mistake, so
		// each baseline is only as sure as it has been right, by Laplace's rule.
		mean = logOdds(b.labels*(1+b.mean)/2, b.labels)
		last *= logOdds(b.repeats, max(b.labels-1, 0))
	}
	if l.Traits().Family == loss.LogMean && b.labels > 0 {
		// A mean of 0 would be as sure, so each baseline adds half a count to its labels.
		mean, last = math.Log(mean+0.5/b.labels), math.Log(last+0.5)
	}
	return baselineForecast{[...]float64{mean, last}, b.labels > 0}
}

func (b *baselines) learn(y float64) {
	if b.labels > 0 && y == b.last {
		b.repeats++
	}
	b.labels++
	b.mean += (y - b.mean) / b.labels
	b.last = y
}

func logOdds(successes, trials float64) float64 {
	return math.Log((successes + 1) / (trials - successes + 1))
}
