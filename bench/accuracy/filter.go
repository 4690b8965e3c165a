package main

import "math"

// filter is a Kalman filter with a full covariance, in units of the noise.
type filter struct {
	weights, gains []float64
	covariance     [][]float64
}

func newFilter(n int, prior float64) *filter {
	f := &filter{weights: make([]float64, n), gains: make([]float64, n)}
	for i := range n {
		f.covariance = append(f.covariance, make([]float64, n))
		f.covariance[i][i] = prior
	}
	return f
}

// variance returns that of the prediction for z, and leaves the covariance times z in gains.
func (f *filter) variance(z []float64) float64 {
	for i, row := range f.covariance {
		f.gains[i] = dot(row, z)
	}
	return max(0, dot(f.gains, z))
}

// update is recursive least squares or, for a classifier, the moment-matching form of
// the extended Kalman filter.
func (f *filter) update(z []float64, offset, label float64, classifier bool) {
	mean, variance := offset+dot(f.weights, z), f.variance(z)
	pull, curvature := (label-mean)/(1+variance), 1/(1+variance)
	if classifier {
		k := moderation(variance)
		p := sigmoid(k * mean)
		pull, curvature = k*(label-p), k*k*p*(1-p)
	}
	for i, g := range f.gains {
		f.weights[i] += pull * g
		f.gains[i] *= math.Sqrt(curvature)
	}
	for i, g := range f.gains {
		for j, h := range f.gains {
			f.covariance[i][j] -= g * h
		}
	}
}

// forget inflates the covariance, except for weights that no row informs, which would wind up.
func (f *filter) forget(share, mostVariance float64) {
	for i, row := range f.covariance {
		if f.gains[i] = 1; row[i] < mostVariance {
			f.gains[i] = 1 / math.Sqrt(1-share)
		}
	}
	for i, g := range f.gains {
		for j, h := range f.gains {
			f.covariance[i][j] *= g * h
		}
	}
}

// moderation shrinks log odds by their variance.
func moderation(variance float64) float64 { return 1 / math.Sqrt(1+math.Pi*variance/8) }

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func dot(a, b []float64) (sum float64) {
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}
