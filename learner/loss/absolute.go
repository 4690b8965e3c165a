package loss

import (
	"cmp"
	"math"
)

// absolute is |p − y|, which the median of the labels minimises.
type absolute struct{ regression }

func (l absolute) At(p, y float64) (value, slope float64) {
	return l.Value(p, y), float64(cmp.Compare(p, y))
}

func (absolute) Value(p, y float64) float64 { return math.Abs(p - y) }

func (absolute) Traits() Traits { return Traits{Family: Residual, Quantile: 0.5} }
