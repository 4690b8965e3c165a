package learner_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/learner"
)

// meanLatency splits a load among backends that queue what they cannot serve. The first
// loses two thirds of its capacity for a while. Each round's latencies come one round late.
func meanLatency(t *testing.T, ruleType string, load float64) (mean float64) {
	const rounds, timeout = 600, 2.0
	k, rng := newKey(t, "dimension: 5, set: {type: simplex, lower: 0.02}, rule: {type: "+ruleType+"}"), seeded(60)
	queues := make([]float64, 5)
	var earlier []float64
	for round := range rounds {
		capacities, latencies := []float64{200, 160, 120, 100, 80}, make([]float64, 5)
		if round > rounds/3 && round < 2*rounds/3 {
			capacities[0] /= 3
		}
		for i, capacity := range capacities {
			arrivals := k.Point()[i] * load
			arrivals += math.Sqrt(arrivals) * rng.NormFloat64()
			queues[i] = min(max(queues[i]+arrivals-capacity, 0), timeout*capacity)
			latencies[i] = (4/(1-0.8*min(arrivals/capacity, 1)) + queues[i]) / capacity
		}
		mean += floats.Dot(k.Point(), latencies) / rounds
		if earlier != nil {
			k.step(&learner.Feedback{Gradient: array(earlier...), Round: max(k.Round()-1, 1)})
		}
		earlier = latencies
	}
	return mean
}

func TestTrackingDoesNotSloshLoadBetweenQueues(t *testing.T) {
	for _, load := range []float64{150, 300, 420} {
		if tracking, adaptive := meanLatency(t, "tracking", load), meanLatency(t, "adaptive", load); !(tracking <= 1.3*adaptive) {
			t.Errorf("load %g: latency %g, against adaptive's %g", load, tracking, adaptive)
		}
	}
}
