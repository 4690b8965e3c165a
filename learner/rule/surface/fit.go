package surface

import (
	"math"

	"github.com/ogd/ogd/learner/internal/vec"
)

// fit is a Kalman filter for the quadratic
//
//	loss ≈ level + g·z + z·Hz/2
//
// where z is a point's offset from the centre. Its covariance is in units of the noise's
// variance, so the losses' own units drop out.
type fit struct {
	*fitHead
	terms
	weights    []float64 // the level, g, H's diagonal, and then any other terms of H
	covariance []float64 // of the weights, row by row
}

type fitHead struct {
	count      float64 // losses so far, up to maxCount
	noise      float64 // the standard deviation of a loss about the quadratic
	drift      float64 // the variance that the level gains in each round
	usualDrift float64 // its long-run mean
	shocks     float64 // how many points in a row had a loss far from the fit
	echo       float64 // a running mean of the standardised errors
}

const (
	slopePrior     = 100
	curvaturePrior = 1000 // also that of the level
	slopeFade      = 1    // a slope's variance grows by this over count in each round
	curvatureFade  = 0.7
	maxCount       = 50_000 // bounds the fit's memory, so that an old key still adapts

	firstDrift, minDrift, maxDrift = 1e-4, 1e-6, 0.3

	driftPace  = 0.35   // how fast the drift is learnt
	driftDecay = 0.003  // and how fast it falls with no evidence
	slopeDrift = 2.5e-4 // the share of the level's unusual drift that the slopes get together

	// maxCoupledAxes is the most axes for which H has entries off its diagonal. Their
	// number grows with the square of the axes, and the cost with its square again.
	maxCoupledAxes = 6
)

// terms says which weights a fit has.
type terms struct {
	d     int
	pairs [][2]int // the entries of H off its diagonal
}

func newTerms(d int) terms {
	t := terms{d: d}
	for i := 0; i < d && d <= maxCoupledAxes; i++ {
		for j := range i {
			t.pairs = append(t.pairs, [2]int{i, j})
		}
	}
	return t
}

func (t terms) size() int           { return t.pair(len(t.pairs)) }
func (t terms) slope(i int) int     { return 1 + i }
func (t terms) curvature(i int) int { return 1 + t.d + i }
func (t terms) pair(k int) int      { return 1 + 2*t.d + k }

// prior returns the variance of weight k before any loss, which is also its limit.
func (t terms) prior(k int) float64 {
	if k >= t.slope(0) && k < t.curvature(0) {
		return slopePrior
	}
	return curvaturePrior
}

func (f fit) variance(k int) *float64 { return &f.covariance[k*len(f.weights)+k] }

// inNoise returns weight k and its standard error, in units of the noise.
func (f fit) inNoise(k int) (weight, standardError float64) {
	return f.weights[k] / f.noise, math.Sqrt(max(*f.variance(k), 1e-12))
}

func (f fit) reset() {
	*f.fitHead = fitHead{drift: firstDrift}
	clear(f.weights)
	clear(f.covariance)
	for k := range f.weights {
		*f.variance(k) = f.prior(k)
	}
}

// expand writes to basis the value of each term at the offset z.
func (f fit) expand(basis, z []float64) {
	basis[0] = 1
	for i, v := range z {
		basis[f.slope(i)], basis[f.curvature(i)] = v, v*v/2
	}
	for k, p := range f.pairs {
		basis[f.pair(k)] = z[p[0]] * z[p[1]]
	}
}

// observe learns from a loss that is miss above the fit's value at basis. It returns
// the miss in standard deviations.
func (f fit) observe(basis []float64, miss float64, gain []float64) (surprise float64) {
	n := len(f.weights)
	for k := range gain {
		gain[k] = vec.Dot(f.covariance[k*n:][:n], basis)
	}
	deviation := math.Sqrt(1 + max(0, vec.Dot(gain, basis)))
	miss /= deviation
	for k := range gain {
		gain[k] /= deviation
		f.weights[k] += float64(miss * gain[k])
	}
	for k, g := range gain {
		row := f.covariance[k*n:][:n]
		for j, h := range gain {
			row[j] -= float64(g * h)
		}
	}
	// The noise is judged mostly by the last quarter of the losses. Hypot cannot underflow.
	f.count = min(f.count+1, maxCount)
	share := 4 / (f.count + 3)
	f.noise = math.Hypot(math.Sqrt(1-share)*f.noise, math.Sqrt(share)*miss)
	if f.noise == 0 {
		return 0
	}
	return miss / f.noise
}

// shocked reports whether several points in a row have had losses far from the fit.
// Noise does not do that, even if it has heavy tails, so the losses have changed.
func (f fit) shocked(surprise float64) bool {
	if f.shocks++; math.Abs(surprise) < 2.5 {
		f.shocks = 0
	}
	return f.shocks >= 4
}

// adaptDrift lets the level drift faster while the errors keep one sign, as they do
// when all losses rise and fall with the time of day.
func (f fit) adaptDrift(surprise float64) {
	f.drift = min(max(f.drift*math.Exp(driftPace*clip(surprise*f.echo, 3)-driftDecay), minDrift), maxDrift)
	f.usualDrift += (f.drift - f.usualDrift) / f.count
	f.echo += 0.1 * (surprise - f.echo)
}

// fade makes the fit less sure of old losses, which came from around other centres.
// A level that suddenly drifts suggests that the slopes have changed too. One that always
// drifts, as in a daily cycle, does not.
func (f fit) fade(radii []float64) {
	*f.variance(0) = min(*f.variance(0)+f.drift, max(*f.variance(0), curvaturePrior))
	rate, unusual := 1/(f.count+20), max(0, f.drift-4*f.usualDrift)
	for k := 1; k < len(f.weights); k++ {
		v := f.variance(k)
		gain := curvatureFade * rate * *v
		if k < f.curvature(0) {
			r := radii[k-f.slope(0)]
			gain = slopeFade*rate**v + slopeDrift*unusual/(r*r*float64(f.d))
		}
		*v = max(*v, min(*v+gain, f.prior(k)))
	}
}

// recentre restates the same quadratic around a centre that has moved along axis i.
func (f fit) recentre(i int, by float64) {
	if by == 0 {
		return
	}
	f.add(0, f.slope(i), by)
	f.add(0, f.curvature(i), by*by/2)
	f.add(f.slope(i), f.curvature(i), by)
	for k, p := range f.pairs {
		if p[0] == i || p[1] == i {
			f.add(f.slope(p[0]+p[1]-i), f.pair(k), by)
		}
	}
}

// stretch restates the same quadratic for an axis i that has become longer by a factor.
func (f fit) stretch(i int, factor float64) {
	f.add(f.slope(i), f.slope(i), factor-1)
	f.add(f.curvature(i), f.curvature(i), factor*factor-1)
	for k, p := range f.pairs {
		if p[0] == i || p[1] == i {
			f.add(f.pair(k), f.pair(k), factor-1)
		}
	}
}

// add makes the change of variables weights[to] += c·weights[from].
func (f fit) add(to, from int, c float64) {
	n := len(f.weights)
	f.weights[to] += float64(c * f.weights[from])
	row := f.covariance[to*n:][:n]
	for j, v := range f.covariance[from*n:][:n] {
		row[j] += float64(c * v)
	}
	row[to] += float64(c * row[from])
	for j, v := range row {
		f.covariance[j*n+to] = v
	}
}

func clip(v, limit float64) float64 { return min(max(v, -limit), limit) }
