package loss

// linear is p itself: the features are the cost of each coordinate.
type linear struct{ unlabelled }

func (linear) At(p, _ float64) (value, slope float64) { return p, 1 }

func (linear) Value(p, _ float64) float64 { return p }

func (linear) Traits() Traits {
	return Traits{Family: Cost, SetAdvice: "add a bounded set, such as a box, ball or simplex"}
}
