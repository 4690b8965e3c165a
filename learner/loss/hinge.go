package loss

// hinge is max(0, 1 − yp) for y = ±1, the loss of a support vector machine.
type hinge struct{ classification }

func (hinge) At(p, y float64) (value, slope float64) {
	if y*p >= 1 {
		return 0, 0
	}
	return 1 - y*p, -y
}

func (l hinge) Value(p, y float64) float64 {
	value, _ := l.At(p, y)
	return value
}

func (hinge) Traits() Traits { return Traits{Family: Margin} }
