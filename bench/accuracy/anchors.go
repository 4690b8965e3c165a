package main

import (
	"fmt"
	"math"
	"slices"
)

// anchor is a textbook learner: recursive least squares, or its logistic form. It is
// helped by features that are standardised with hindsight, and by being chosen with
// hindsight from all of [anchors].
type anchor struct {
	name   string
	prior  float64 // the variance of a weight at the start
	forget float64 // the share of its certainty that each row takes away
	drift  float64 // what each row adds to the weights' variances, in all
	lagged bool    // the last known row and its label are features too
	vaw    bool    // the Vovk-Azoury-Warmuth forecaster, which shrinks a prediction by its variance
}

func anchors() []anchor {
	all := []anchor{{name: "Vovk-Azoury-Warmuth", prior: 1, vaw: true}}
	for _, prior := range []float64{0.1, 1, 10, 1000} {
		all = append(all, anchor{name: fmt.Sprint("prior ", prior), prior: prior})
	}
	for _, forget := range []float64{1e-4, 1e-3, 1e-2, 5e-2} {
		all = append(all, anchor{name: fmt.Sprint("forgetting ", forget), prior: 10, forget: forget})
	}
	for _, drift := range []float64{1e-5, 1e-3, 0.1, 10} {
		all = append(all, anchor{name: fmt.Sprint("drift ", drift), prior: 10, drift: drift})
	}
	for _, drift := range []float64{0, 1e-4, 1e-2} {
		all = append(all, anchor{name: fmt.Sprint("lags, drift ", drift), prior: 10, drift: drift, lagged: true})
	}
	return all
}

// anchorKey is what an anchor keeps for one key.
type anchorKey struct {
	*filter
	origin float64   // the first label of a regression
	last   []float64 // the last known row, if the anchor is lagged
	learnt bool
}

// losses predicts each row, and learns it after the job's delay.
func (a anchor) losses(j job, rows series) []float64 {
	standard, classifier := standardise(rows), j.loss == logistic
	keys, inputs, losses := map[string]*anchorKey{}, make([][]float64, len(rows)), make([]float64, len(rows))
	for t, r := range rows {
		k := keys[r.Key]
		if k == nil {
			if k = new(anchorKey); a.lagged {
				k.last = make([]float64, len(standard[t]))
			}
			k.filter = newFilter(len(standard[t])+len(k.last), a.prior)
			k.covariance[0][0] = max(a.prior, 10)
			keys[r.Key] = k
		}
		inputs[t] = slices.Concat([]float64{1}, standard[t][:len(r.Features)], k.last)
		score := dot(k.weights, inputs[t])
		switch {
		case classifier:
			score *= moderation(k.variance(inputs[t]))
		case a.vaw:
			score /= 1 + k.variance(inputs[t])
		}
		losses[t] = j.lossOf(k.origin+score, r.Label)
		if due := t - j.delay; due >= 0 {
			a.learn(keys[rows[due].Key], inputs[due], standard[due], rows[due].Label, classifier)
		}
	}
	return losses
}

func (a anchor) learn(k *anchorKey, input, standard []float64, label float64, classifier bool) {
	if !k.learnt && !classifier {
		k.origin, k.learnt = label, true
	}
	k.update(input, k.origin, label, classifier)
	if a.lagged {
		k.last = standard
	}
	for i, row := range k.covariance {
		row[i] += a.drift / float64(len(row))
	}
	if a.forget > 0 {
		k.forget(a.forget, 10*a.prior)
	}
}

// standardise returns each row's features and then its label, with mean 0 and
// variance 1 over the rows of its key.
func standardise(rows series) [][]float64 {
	values, byKey := make([][]float64, len(rows)), map[string][][]float64{}
	for t, r := range rows {
		for _, f := range r.Features {
			values[t] = append(values[t], f.value)
		}
		values[t] = append(values[t], r.Label)
		byKey[r.Key] = append(byKey[r.Key], values[t])
	}
	for _, own := range byKey {
		n := float64(len(own))
		for column := range own[0] {
			var sum, squares float64
			for _, v := range own {
				sum += v[column]
			}
			for _, v := range own {
				v[column] -= sum / n
				squares += v[column] * v[column]
			}
			for _, v := range own {
				v[column] /= math.Sqrt(squares/max(n-1, 1)) + 1e-9
			}
		}
	}
	return values
}
