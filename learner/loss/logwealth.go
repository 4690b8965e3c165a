package loss

import (
	"fmt"
	"math"
)

// logWealth is −log p. With shares of a portfolio as the point and price
// relatives as the features, p is the factor by which wealth grew, so final
// wealth is exp(−total loss).
type logWealth struct{ unlabelled }

func (l logWealth) At(p, y float64) (value, slope float64) { return l.Value(p, y), -1 / p }

func (logWealth) Value(p, _ float64) float64 { return -math.Log(p) }

func (logWealth) Check(p float64) error {
	if p > 0 {
		return nil
	}
	return fmt.Errorf("log_wealth needs growth above 0, but the point times the features is %v; send price relatives (1.02 for a rise of 2%%), not returns", p)
}

func (logWealth) Traits() Traits {
	return Traits{Family: Growth, SetAdvice: "add the set {type: simplex}"}
}
