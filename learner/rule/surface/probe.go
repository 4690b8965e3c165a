package surface

import (
	"math"
	"math/rand/v2"

	"github.com/ogd/ogd/learner/rule/step"
)

// play leaves the next round's point in s.Point.
func (k *key) play(s *step.State) {
	held := k.history.held(k.published)
	if held < k.history.hold {
		return
	}
	// Under max_move a target takes several rounds to reach. It is given up if the
	// point did not move at its last chance.
	if k.arrived(s.Point) || held >= k.history.hold+1 {
		k.probe(s.Seed)
	}
	copy(s.Point, k.target)
}

func (k *key) arrived(x []float64) bool {
	k.locate(k.here, k.target)
	k.locate(k.offset, x)
	for j, r := range k.radii {
		if math.Abs(k.here[j]-k.offset[j]) > r/10 {
			return false
		}
	}
	return true
}

// probe draws the next target, uniformly from a box around the centre.
//
// Within a run, each axis goes round its range by an irrational stride, which spreads a
// few probes more evenly than chance would. Each run starts at random, so that a
// producer which plays only every n-th point cannot fall in step with the strides.
func (k *key) probe(seed uint32) {
	const run = 32
	const golden = 0x9e3779b97f4a7c15 // spreads neighbouring seeds over all 64 bits
	var source rand.PCG
	source.Seed(uint64(seed)*golden, uint64(k.probes/run)*golden)
	place := math.Mod(k.probes, run)
	for j, r := range k.radii {
		_, u := math.Modf(float64(source.Uint64())/(1<<64) + float64(place*math.Sqrt(primes[j])))
		k.move[j] = math.Sqrt(3) * r * (2*u - 1)
	}
	k.probes++
	copy(k.target, k.centre)
	k.shift(k.target, k.move, k.scratch)
}

// The strides are the square roots of these. That of 5 is left out, as it is close to a quarter.
var primes = [maxAxes]float64{2, 3, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89, 97}
