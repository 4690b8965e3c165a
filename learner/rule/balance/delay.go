package balance

import (
	"math"

	"github.com/ogd/ogd/learner/rule/step"
)

// delay is how many rounds pass between a share being published and the outcomes that
// it causes. An event's round tells that. Without it, the key tells from which options
// are chosen: they follow the shares of a while ago. So each option keeps running means of its
// share over several lags, and Bayes' rule weighs the lags by how well they predict the choices.
type delay struct {
	rounds   float64 // the estimate
	inferred float64 // what the beliefs make of it
	beliefs  [lags]float64
}

const lags = 7

var lagRounds = [lags]float64{6, 20, 70, 250, 900, 3000, 10_000}

// lagPrior favours short lags a little.
var lagPrior = [lags]float64{0.25, 0.2, 0.17, 0.14, 0.11, 0.08, 0.05}

func (k key) startDelay(point []float64, total float64) {
	k.beliefs = lagPrior
	for i, share := range point {
		for lag := range lags {
			k.options[i].lagged[lag] = share / total
		}
	}
}

// horizon returns the rounds in which the key can see what a change of its shares has
// done: the delay, and then a few outcomes of each option.
func (k key) horizon() float64 { return k.rounds + 4*float64(len(k.options)) }

// noteDelay takes in the delay of an outcome of the option o.
func (k key) noteDelay(o *option, f *step.Feedback) {
	rounds := k.inferred
	if f.HasDelay {
		rounds = min(float64(f.Delay), 10*k.horizon()) // One straggler says little.
	} else {
		// The floor allows for a producer that does not always follow the shares.
		floor := 0.05 / float64(len(k.options))
		for lag, share := range o.lagged {
			k.beliefs[lag] *= share + floor
		}
		if k.beliefs[0] < 1e-200 {
			k.normalise(0)
		}
	}
	k.rounds += (rounds - k.rounds) / min(k.age, 2*k.horizon())
}

// normalise makes the beliefs add up to 1, and mixes in some of the prior.
func (k key) normalise(doubt float64) {
	sum := 0.0
	for _, belief := range k.beliefs {
		sum += belief
	}
	for lag, belief := range k.beliefs {
		k.beliefs[lag] = (1-doubt)*belief/sum + max(doubt, 1e-12)*lagPrior[lag]
	}
}

var logLagRounds = func() (logs [lags]float64) {
	for lag, rounds := range lagRounds {
		logs[lag] = math.Log(rounds)
	}
	return logs
}()

// inferDelay lets the rounds since it was last called pass, in which the point was played.
func (k key) inferDelay(point []float64, total float64) {
	// Steady shares tell nothing of the delay, so the beliefs are kept for long.
	k.normalise(min(1, k.waiting/(300*k.horizon())))
	var rates [lags]float64
	logRounds := 0.0
	for lag, belief := range k.beliefs {
		logRounds += float64(belief * logLagRounds[lag])
		rates[lag] = k.waiting / (k.waiting + lagRounds[lag])
	}
	k.inferred = min(math.Exp(logRounds), k.age)
	for i, share := range point {
		lagged, share := &k.options[i].lagged, share/total
		for lag, rate := range &rates {
			lagged[lag] += float64(rate * (share - lagged[lag]))
		}
	}
}
