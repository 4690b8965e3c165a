package learner_test

import (
	"math"
	"testing"
)

// The first steps on these raw features overshoot by a factor of about e^20.
func TestAGradientRuleRecoversFromOvershootingACount(t *testing.T) {
	k, rng := newKey(t, "loss: {type: poisson}, rule: {type: coin}"), seeded(21)
	var gap float64
	for round := range 4000 {
		x := rng.Float64()
		mean := math.Exp(1 + x)
		r := k.step(example(array(1, x, 40*rng.Float64()), math.Round(2*mean*rng.Float64())))
		if round >= 3000 {
			gap += math.Abs(r.Prediction/mean-1) / 1000
		}
	}
	if !(gap < 0.2) {
		t.Errorf("predictions are %.2g of the mean away from it", gap)
	}
}
