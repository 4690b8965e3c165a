package vec

// Apportion sets each share to c·weight, held within its bounds, for the c at which they add up
// to the total. Each pass finds c as if no more bounds held, and then fixes the shares on
// whichever side is overstepped by more in all, since those stay there at the true c.
// It overwrites the weights, which must be positive.
func Apportion(shares, weights, lower, upper []float64, total float64) {
	lower, upper, left := lower[:len(shares)], upper[:len(shares)], total
	for {
		sum := 0.0
		for _, weight := range weights {
			sum += weight
		}
		if sum == 0 {
			return
		}
		perWeight, excess, bounded := 1/sum, 0.0, false
		for i, weight := range weights {
			if weight == 0 {
				continue
			}
			share := weight * perWeight * left
			if shares[i] = share; share < lower[i] {
				shares[i], excess, bounded = lower[i], excess+(lower[i]-share), true
			} else if share > upper[i] {
				shares[i], excess, bounded = upper[i], excess+(upper[i]-share), true
			}
		}
		if !bounded || excess == 0 {
			return
		}
		for i, weight := range weights {
			if weight > 0 && (excess > 0 && shares[i] == lower[i] || excess < 0 && shares[i] == upper[i]) {
				weights[i], left = 0, left-shares[i]
			}
		}
	}
}
