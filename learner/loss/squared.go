package loss

import "math"

// squared is (p − y)², which the mean of the labels minimises.
type squared struct{ regression }

func (l squared) At(p, y float64) (value, slope float64) { return l.Value(p, y), 2 * (p - y) }

func (squared) Value(p, y float64) float64 { return (p - y) * (p - y) }

func (squared) Traits() Traits { return Traits{Family: Residual, QuadraticWithin: math.Inf(1)} }
