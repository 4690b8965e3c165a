package auto

import "math"

const (
	// blockSize is the number of neighbouring features that share a covariance.
	// The loops over a block are written out, which Go does not do by itself.
	blockSize = 8
	// settleRows is how often [settle] runs.
	settleRows = 1024
)

// block has one number for each feature of a block.
type block [blockSize]float64

// restrain sets the variance of weight i to its prior: at first, and again
// whenever the feature outgrows the scale for which that was chosen. Then it
// acts as a row saying that the weight is 0, which is ridge regression with a
// penalty that keeps up with the feature's scale.
func restrain(columns []column, i int, prior float64) {
	c, own := &columns[i], i%blockSize
	variance := c.covariance[own]
	prior *= c.precision
	if variance == 0 {
		c.covariance[own] = prior
	}
	if variance <= 2*prior {
		return
	}
	keep, neighbours := prior/variance, blockOf(columns, i)
	c.quick *= keep
	c.steady *= keep
	if keep < 1/sharpest { // What was learnt at the old scale says nothing at the new.
		for j := range neighbours {
			neighbours[j].covariance[own], c.covariance[j] = 0, 0
		}
		c.weight, c.covariance[own] = keep*c.weight, prior
		return
	}
	gains, weight := c.covariance, c.weight
	for j := range neighbours {
		neighbours[j].weight -= (1 - keep) * weight * (gains[j] / variance)
	}
	absorb(neighbours, gains[:], (1-keep)/variance)
}

// project fills in all that follows from the deviations.
func (r *reading) project(columns []column) {
	deviations, gains := r.deviations[:len(columns)], r.gains[:len(columns)]
	var base, quick, steady, variance, size float64
	for i := range columns {
		c, z := &columns[i], deviations[i]
		p, near := &c.covariance, (*block)(r.deviations[i&^(blockSize-1):])
		gains[i] = (p[0]*near[0] + p[1]*near[1] + p[2]*near[2] + p[3]*near[3]) +
			(p[4]*near[4] + p[5]*near[5] + p[6]*near[6] + p[7]*near[7])
		base += c.weight * z
		quick += c.quick * z
		steady += c.steady * z
		variance += gains[i] * z
		size += c.precision * z * z
	}
	r.base, r.quick, r.steady, r.variance, r.size = base, quick, steady, variance, size
}

// absorb takes curvature·gains·gainsᵀ from the covariance. Scaling both sides by
// the root keeps the matrix exactly symmetric.
func absorb(columns []column, gains []float64, curvature float64) {
	root := math.Sqrt(curvature)
	for start := 0; start < len(columns); start += blockSize {
		g := (*block)(gains[start:])
		g0, g1, g2, g3, g4, g5, g6, g7 := root*g[0], root*g[1], root*g[2], root*g[3], root*g[4], root*g[5], root*g[6], root*g[7]
		for i := start; i < min(start+blockSize, len(columns)); i++ {
			p, k := &columns[i].covariance, root*gains[i]
			p[0], p[1], p[2], p[3] = p[0]-k*g0, p[1]-k*g1, p[2]-k*g2, p[3]-k*g3
			p[4], p[5], p[6], p[7] = p[4]-k*g4, p[5]-k*g5, p[6]-k*g6, p[7]-k*g7
		}
	}
}

// settle rounds off what has all but vanished. The centre and covariances of a
// feature that stays at 0 shrink for ever, and would end as subnormal numbers,
// on which some processors are a hundred times slower.
func settle(columns []column) {
	const negligible = 1e-30
	for i := range columns {
		c := &columns[i]
		if c.precision > 0 && math.Abs(c.centre)*math.Sqrt(c.precision) < negligible {
			c.centre = 0
		}
		neighbours, own := blockOf(columns, i), i%blockSize
		for j := range own {
			other := &neighbours[j].covariance
			if math.Abs(other[own]) < negligible*math.Sqrt(other[j])*math.Sqrt(c.covariance[own]) {
				other[own], c.covariance[j] = 0, 0
			}
		}
	}
}

// blockOf returns the block that holds element i.
func blockOf[T any](all []T, i int) []T {
	start := i - i%blockSize
	return all[start:min(start+blockSize, len(all))]
}
