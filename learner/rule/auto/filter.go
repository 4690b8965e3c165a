package auto

import "math"

// filter is one dense model: a Kalman filter for weights that drift, which is
// recursive least squares with a fading memory.
//
// It measures features from a moving centre, chosen so that its level there is
// uncorrelated with the weights. That is exactly the filter with an intercept, but
// it keeps its precision when a feature is far from 0.
type filter struct {
	level    float64 // the prediction at the centre, from the origin
	variance float64 // of the level
}

// pace is how readily a filter changes its mind. Variances are in units of the
// noise's, for a feature of variance 1.
type pace struct {
	prior      float64 // the variance of a new weight
	drift      float64 // what a row adds to the weights' variances, in all
	levelDrift float64 // and to the level's
}

// model is a filter with all that it needs for one row.
type model struct {
	*filter
	pace
	index      int // which of the models it is
	covariance covariance
	// deviations are those of the row from the centre, and gains the covariance times them.
	deviations, gains []float64
	featurePart       float64 // the weights times the deviations
}

// restrain sets the variance of weight i to its prior: at first, and again
// whenever the feature outgrows the scale for which that was chosen. Then it
// acts as a row saying that the weight is 0, which is ridge regression with a
// penalty that keeps up with the feature's scale.
func (m *model) restrain(columns []column, i int) {
	c, variance, prior := &columns[i], *m.covariance.variance(i), m.prior*columns[i].precision
	if variance <= 0 {
		m.covariance.isolate(i, prior)
	}
	if variance <= 2*prior {
		return
	}
	keep := prior / variance
	c.old[0][m.index] *= keep
	c.old[1][m.index] *= keep
	if keep < 1/sharpest || i >= m.covariance.full { // What was learnt at the old scale says nothing at the new.
		c.weights[m.index] *= keep
		m.covariance.isolate(i, prior)
		return
	}
	gains, weight := m.gains[:m.covariance.full], c.weights[m.index]
	for j := range gains {
		gains[j] = *m.covariance.at(i, j)
		columns[j].weights[m.index] -= (1 - keep) * weight * (gains[j] / variance)
	}
	m.covariance.subtract(gains, (1-keep)/variance)
}

// predict notes a row's deviations, and returns the prediction for it, from the origin.
func (m *model) predict(columns []column, values []float64) float64 {
	index, deviations, sum := m.index, m.deviations[:len(values)], 0.0
	for i, x := range values {
		c := &columns[i]
		z := x - c.centres[index]
		deviations[i] = z
		sum += c.weights[index] * z
	}
	m.featurePart = sum
	return m.level + sum
}

// learn updates the filter with the row whose deviations it holds. The weights'
// drift is shared out over a row of the given squared length.
func (m *model) learn(o *objective, h *commonHead, columns []column, row *example, size float64) {
	if row.jumped {
		m.variance = max(m.variance, 1)
	}
	variance := m.covariance.times(m.deviations, m.gains)
	f := o.modelForce(h.label.centre+m.level+m.featurePart, m.variance+variance, row)
	u := f.against(m.variance + variance)
	h.noteDoubt(m.index, m.variance+variance)

	// The centre moves as far towards the row as a level with no weights would,
	// and the level becomes the prediction at the new centre.
	stay := 1 / (1 + f.curvature*m.variance)
	follow := f.curvature * m.variance * stay
	m.level += u.pull*m.variance + follow*(m.featurePart+u.pull*variance)
	m.variance = m.variance*stay + m.levelDrift*row.elapsed

	m.covariance.subtract(m.gains, u.curvature)
	index, prior, drift := m.index, m.prior, m.drift*row.elapsed/size
	numbers, full, at := m.covariance.numbers, m.covariance.full, -1
	deviations, gains := m.deviations[:len(columns)], m.gains[:len(columns)]
	for i := range columns {
		c := &columns[i]
		c.centres[index] += follow * deviations[i]
		c.weights[index] += u.pull * gains[i]
		if at++; i < full {
			at += i
		}
		if v := &numbers[at]; *v < prior*c.precision {
			*v += drift * c.precision
		}
	}
}

// settle keeps a filter sound over a long life; see [covariance.settle].
func (m *model) settle(columns []column) {
	for i := range columns {
		c := &columns[i]
		if c.precision > 0 && math.Abs(c.centres[m.index])*math.Sqrt(c.precision) < negligible {
			c.centres[m.index] = 0
		}
		if *m.covariance.variance(i) < 0 { // by rounding
			m.covariance.isolate(i, m.prior*c.precision)
		}
	}
	m.covariance.settle()
}
