package balance

import (
	"math"

	"github.com/ogd/ogd/learner/internal/vec"
	"github.com/ogd/ogd/learner/rule/step"
)

// queueing tells whether requests wait for each other. Requests that share a queue are slow
// together, so successive costs of an option then differ by less than their variance
// would suggest. Both sums are of the logarithms of costs.
type queueing struct {
	variance float64 // of a cost about its option's mean
	noise    float64 // half the squared difference of successive costs
	idleness float64 // from 0 if requests queue, to 1 if they do not
}

func (q *queueing) noteQueueing(miss, previousMiss, horizon float64) {
	rate := 1 / (3 * horizon)
	q.variance += rate * (miss*miss - q.variance)
	q.noise += rate * ((miss-previousMiss)*(miss-previousMiss)/2 - q.noise)
}

const (
	// The power is busyPower where requests queue, and idlePower where they do not. Near its
	// capacity an option's cost climbs so steeply that only a low power leaves it a margin.
	busyPower, idlePower = 0.92, 3
	// At this correlation of successive costs, the key counts as wholly busy.
	busyCorrelation = 0.42
	// leadPower lets a share follow the recent cost a little at once. A queue adds up
	// its overload, and would swing for ever under a slow mean alone.
	leadPower = 0.18

	// The memories of the means, in horizons.
	slowHorizons, recentHorizons, idlenessHorizons = 7, 0.1, 6
	// Noisy costs lengthen the slow memory by up to this many outcomes for each option.
	noiseOutcomes = 80
)

// share lets the rounds since it was last called pass, and computes the options' shares.
func (r *Rule) share(point []float64, k key, w *step.Scratch) {
	k.inferDelay(point, r.set.Total)
	k.fade()
	numbers := w.Floats(2 * len(point))
	weights, wanted := numbers[:len(point)], numbers[len(point):]
	k.weigh(weights, k.power())
	vec.Apportion(wanted, weights, r.floors, r.set.Upper, r.set.Total)

	// The shares leave the point of Begin over about 20 outcomes an option.
	n := float64(len(point))
	ease := min(1, k.begun*k.waiting/(100*n*n))
	for i, share := range wanted {
		o := &k.options[i]
		o.share = min(max(float64((1-ease)*o.share)+float64(ease*share), r.set.Lower[i]), r.set.Upper[i])
	}
	k.waiting = 0
}

// kept returns what the waiting rounds leave of a weight, under a memory of so many rounds.
func (k key) kept(memory float64) float64 { return memory / (memory + k.waiting) }

// fade makes outcomes count for less as rounds pass. So a mean covers the same time
// whatever its option's share, and needs no probabilities.
func (k key) fade() {
	slow := k.kept(slowHorizons*k.horizon() + noiseOutcomes*float64(len(k.options))*min(k.noise, 1))
	recent := k.kept(recentHorizons * k.horizon())
	for i := range k.options {
		// The floor keeps an unused option's weights from becoming subnormal, which is slow.
		if o := &k.options[i]; o.weight > 1e-9 {
			o.weight *= slow
			o.estimate.weight *= slow
			o.recent.weight = o.recent.weight*recent + 1e-100
		}
	}
}

// power updates the idleness, and returns the power that goes with it.
func (k key) power() float64 {
	// Costs that vary by less than a tenth are no sign of a queue.
	correlation := max(0, k.variance-k.noise) / (k.variance + 0.1*0.1)
	idleness := max(0, 1-correlation/busyCorrelation)
	k.idleness = idleness + (k.idleness-idleness)*k.kept(idlenessHorizons*k.horizon())
	return busyPower + (idlePower-busyPower)*k.idleness
}

// weigh writes each option's cost^(−power), up to a common factor.
func (k key) weigh(weights []float64, power float64) {
	sum, total := 0.0, 0.0
	for i := range k.options {
		o := &k.options[i]
		sum, total = sum+float64(o.weight*o.slow), total+o.weight
	}
	average := sum / total
	for i := range k.options {
		// An option with few outcomes counts as nearly average, so one that is left out gets tried again.
		o := &k.options[i]
		trust, recentTrust := o.weight/(o.weight+2), o.recent.weight/(o.recent.weight+1.5)
		weights[i] = math.Exp(-power*trust*(o.slow-average) - leadPower*recentTrust*o.lead)
	}
}
