package rule

// Format1Default returns the rule that stored format 1 gave to a model which
// named none. That format did not record the choice, so this function must give
// the same answers whatever becomes of [Default].
func Format1Default(o Outline) *Spec {
	switch {
	case o.Loss == "log_wealth" && o.Set == "simplex":
		return &Spec{Type: "exponentiated", Rate: new(0.05)}
	case o.Bounded && o.Sparse:
		return &Spec{Type: "adagrad"}
	case o.Bounded:
		return &Spec{Type: "adaptive"}
	case o.Set == "" && o.Loss != "":
		return &Spec{Type: "auto"}
	}
	return &Spec{Type: "coin"}
}
