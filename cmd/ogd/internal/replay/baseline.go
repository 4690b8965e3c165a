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

// losses returns what each baseline loses on y, and then learns y.
func (b *baselines) losses(l loss.Loss, y float64) [len(baselineNames)]float64 {
	mean, last := b.mean, b.last
	if l.Classifier() && l.Prediction(0) != 0 {
		// A loss on probabilities charges infinitely for a sure mistake, so
		// each baseline is only as sure as it has been right, by Laplace's rule.
		mean = logOdds(b.labels*(1+b.mean)/2, b.labels)
		last *= logOdds(b.repeats, max(b.labels-1, 0))
	}
	if b.labels > 0 && y == b.last {
		b.repeats++
	}
	b.labels++
	b.mean += (y - b.mean) / b.labels
	b.last = y
	return [...]float64{l.Value(mean, y), l.Value(last, y)}
}

func logOdds(successes, trials float64) float64 {
	return math.Log((successes + 1) / (trials - successes + 1))
}
