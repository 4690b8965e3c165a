package auto

import "math"

// covariance is a symmetric matrix P. Of its first rows it holds the lower triangle,
// row after row, and of any further rows only the diagonal.
type covariance struct {
	numbers []float64
	full    int // how many rows the triangle has
}

// covarianceSize returns how many numbers a covariance of n rows takes.
func covarianceSize(n, full int) int {
	full = min(n, full)
	return full*(full+1)/2 + n - full
}

// variance returns element (i, i).
func (p covariance) variance(i int) *float64 { return &p.numbers[covarianceSize(i+1, p.full)-1] }

// holds reports whether element (i, j) is kept. The others are 0.
func (p covariance) holds(i, j int) bool { return i == j || max(i, j) < p.full }

// at returns an element that P holds.
func (p covariance) at(i, j int) *float64 {
	row, column := max(i, j), min(i, j)
	return &p.numbers[covarianceSize(row+1, p.full)-1-row+column]
}

// times sets gains to P·z, and returns zᵀPz. It takes two rows at a time, which
// halves the reads and writes of gains.
func (p covariance) times(z, gains []float64) (variance float64) {
	rest, i := p.numbers, 0
	for ; i+1 < p.full; i += 2 {
		upper, lower, zs, gs := rest[:i+1], rest[i+1:2*i+3], z[:i], gains[:i]
		a, b := z[i], z[i+1]
		sumA, sumB := upper[i]*a+lower[i]*b, lower[i]*a+lower[i+1]*b
		upper, lower = upper[:len(zs)], lower[:len(zs)]
		for j, x := range zs {
			u, l := upper[j], lower[j]
			sumA += u * x
			sumB += l * x
			gs[j] += u*a + l*b
		}
		gains[i], gains[i+1], rest = sumA, sumB, rest[2*i+3:]
	}
	if i < p.full {
		a, sum := z[i], rest[i]*z[i]
		for j, u := range rest[:i] {
			sum += u * z[j]
			gains[j] += u * a
		}
		gains[i], rest = sum, rest[i+1:]
	}
	for j, x := range z[p.full:] {
		gains[p.full+j] = rest[j] * x
	}
	for j, x := range z {
		variance += gains[j] * x
	}
	return max(variance, 0)
}

// subtract takes curvature·gains·gainsᵀ from P. Gains may end with the triangle.
func (p covariance) subtract(gains []float64, curvature float64) {
	rest, i := p.numbers, 0
	for ; i+1 < p.full; i += 2 {
		gs := gains[:i+1]
		upper, lower := rest[:len(gs)], rest[i+1:][:len(gs)]
		a, b := curvature*gains[i], curvature*gains[i+1]
		for j, g := range gs {
			upper[j] -= a * g
			lower[j] -= b * g
		}
		rest[2*i+2] -= b * gains[i+1]
		rest = rest[2*i+3:]
	}
	if i < p.full {
		a := curvature * gains[i]
		for j, g := range gains[:p.full] {
			rest[j] -= a * g
		}
		rest = rest[p.full:]
	}
	for j, g := range gains[p.full:] {
		rest[j] -= curvature * g * g
	}
}

// isolate makes element i independent of the others, with the given variance.
func (p covariance) isolate(i int, variance float64) {
	for j := 0; max(i, j) < p.full; j++ {
		*p.at(i, j) = 0
	}
	*p.variance(i) = variance
}

// negligible is a share of a quantity's scale that makes no difference.
const negligible = 1e-30

// settle rounds off covariances that have all but vanished. Those of a feature that
// stays at 0 shrink for ever, and would end as subnormal numbers, on which some
// processors are a hundred times slower.
func (p covariance) settle() {
	for i := range p.full {
		least := negligible * math.Sqrt(*p.variance(i))
		for j := range i {
			if v := p.at(i, j); math.Abs(*v) < least*math.Sqrt(*p.variance(j)) {
				*v = 0
			}
		}
	}
}

// rearrange fills a zeroed P whose row i was row source[i] of another, or is new
// if source[i] is -1.
func (p covariance) rearrange(from covariance, source []int) {
	for i, was := range source {
		if was < 0 {
			continue
		}
		*p.variance(i) = *from.variance(was)
		for j := 0; i < p.full && j < i; j++ {
			if other := source[j]; other >= 0 && from.holds(was, other) {
				*p.at(i, j) = *from.at(was, other)
			}
		}
	}
}
