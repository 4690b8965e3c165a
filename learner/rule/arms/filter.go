package arms

import "math"

// filter is one option's Kalman filter: a normal belief about the weights that give its
// score from the inputs. Each input j has a record of its weight, that weight's prior
// variance, and its covariance with inputs 0 to j. A new input so only adds a record at
// the end, whose prior is 0 until the option is next learnt from.
type filter []float64

const (
	atWeight = iota
	atPrior
	atCovariance
)

func filterSize(inputs int) int { return inputs*atCovariance + inputs*(inputs+1)/2 }

func (f filter) record(j int) []float64 { return f[filterSize(j):filterSize(j+1)] }

func (f filter) covariance(i, j int) *float64 { return &f.record(max(i, j))[atCovariance+min(i, j)] }

// prior is the belief with which a weight starts.
type prior struct {
	intercept, interceptVariance float64
	variance                     float64 // of every other weight, whose mean is 0
}

func (p *prior) of(j int) (mean, variance float64) {
	if j == 0 {
		return p.intercept, p.interceptVariance
	}
	return 0, p.variance
}

// predict returns the mean and variance of the score for the inputs z. It takes any
// inputs past the end of z to be 0.
func (f filter) predict(z []float64, p *prior) (mean, variance float64) {
	for j, x := range z {
		record := f.record(j)
		if record[atPrior] == 0 {
			weight, spread := p.of(j)
			mean, variance = mean+weight*x, variance+spread*x*x
			continue
		}
		mean += record[atWeight] * x
		variance += x * (2*dot(record[atCovariance:], z[:j]) + record[atCovariance+j]*x)
	}
	return mean, max(variance, 0)
}

// dot keeps four sums, so that the additions need not wait for each other.
func dot(a, b []float64) float64 {
	var s0, s1, s2, s3 float64
	for a = a[:len(b)]; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0, s1, s2, s3 = s0+a[0]*b[0], s1+a[1]*b[1], s2+a[2]*b[2], s3+a[3]*b[3]
	}
	for i, x := range b {
		s0 += a[i] * x
	}
	return (s0 + s1) + (s2 + s3)
}

// start gives the prior to each of the inputs that has none.
func (f filter) start(inputs int, p *prior) {
	for j := range inputs {
		if record := f.record(j); record[atPrior] == 0 {
			record[atWeight], record[atPrior] = p.of(j)
			record[atCovariance+j] = record[atPrior]
		}
	}
}

// project sets gain to the covariance times z, and returns the mean and variance of the score.
func (f filter) project(gain, z []float64) (mean, variance float64) {
	for j, x := range z {
		record := f.record(j)
		covariance := record[atCovariance:]
		mean, gain[j] = mean+record[atWeight]*x, dot(covariance, z[:j+1])
		for i, c := range covariance[:j] {
			gain[i] += c * x
		}
	}
	return mean, dot(gain, z)
}

// update adds pull·gain to the weights, and takes curvature·gain·gainᵀ from the covariance.
func (f filter) update(gain []float64, pull, curvature float64) {
	for j, g := range gain {
		record := f.record(j)
		record[atWeight] += pull * g
		covariance, scaled := record[atCovariance:][:j+1], curvature*g
		for i, h := range gain[:j+1] {
			covariance[i] -= scaled * h
		}
	}
}

// setPrior makes the belief what it would be had weight j begun with another variance.
// That is the update for an observation that the weight is 0, with the change in precision.
func (f filter) setPrior(j int, variance float64, gain []float64) {
	record := f.record(j)
	for i := range gain {
		gain[i] = *f.covariance(i, j)
	}
	precision := 1/variance - 1/record[atPrior]
	if divisor := 1 + precision*gain[j]; divisor > 0.1 && gain[j] > 0 {
		record[atPrior] = variance
		f.update(gain, -record[atWeight]*precision/divisor, precision/divisor)
	}
}

// forget moves the belief a share of the way back to the prior, but keeps the intercept.
func (f filter) forget(inputs int, share float64) {
	for j := range inputs {
		record := f.record(j)
		for i := range j + 1 {
			record[atCovariance+i] *= 1 - share
		}
		if record[atCovariance+j] += share * record[atPrior]; j > 0 {
			record[atWeight] *= 1 - share
		}
	}
}

// rescale changes the belief to one about offset + factor·score.
func (f filter) rescale(inputs int, offset, factor float64) {
	if f[atPrior] == 0 {
		return
	}
	for j := range inputs {
		record := f.record(j)
		record[atWeight] *= factor
		for i := atPrior; i < len(record); i++ {
			record[i] *= factor * factor
		}
	}
	f[atWeight] += offset
}

// substitute keeps the belief as it is when input j gives way to another, of which the old
// one is offset + factor·new. A factor of 0 forgets the input.
func (f filter) substitute(inputs, j int, offset, factor float64) {
	record := f.record(j)
	f[atWeight] += offset * record[atWeight]
	*f.covariance(0, 0) += offset * (2**f.covariance(0, j) + offset**f.covariance(j, j))
	for i := 1; i < inputs; i++ {
		*f.covariance(0, i) += offset * *f.covariance(j, i)
	}
	for i := range inputs {
		*f.covariance(j, i) *= factor
	}
	record[atWeight] *= factor
	record[atPrior] *= factor * factor
	record[atCovariance+j] *= factor
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
