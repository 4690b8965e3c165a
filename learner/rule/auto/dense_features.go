package auto

import (
	"math"

	"github.com/ogd/ogd/learner/rule/step"
)

// read fills in the row's values. A feature that is missing or wild is taken to be
// at its centre, but a row is not fit to learn from if a wild feature usually
// explains more than the error.
func (k *denseKey) read(f *step.Feedback, survey bool) (fit bool) {
	fit = true
	for i, x := range f.Features {
		c := &k.columns[i]
		switch {
		case f.Missing != nil && f.Missing[i]:
			x = c.centre
		case f.Indicator != nil && f.Indicator[i]:
			if c.precision == 0 { // A category's scale is known from the start.
				c.precision = 1
				k.restrain(i)
			}
		case !survey && c.usual(x):
		case c.opening() || k.wakes(i, x):
			c.open(x)
			k.recentre(c)
			if c.opening() || !c.admit(math.Abs(x-c.centre)) {
				x = c.centre
			}
		case c.measure(x):
			k.restrain(i)
		default:
			f.Clipped = f.Clipped || c.precision > 0
			fit = fit && math.Abs(c.weights[slow])*math.Sqrt(c.variance) <= k.errorSize
			x = c.centre
		}
		k.values[i] = x
	}
	return fit
}

// wakes reports whether x dwarfs all that a feature has been, while the feature has
// not mattered. What came before was then most likely jitter, and it starts afresh.
func (k *denseKey) wakes(i int, x float64) bool {
	c := &k.columns[i]
	if z := x - c.centre; z*c.precision*z < sharpest || k.matters(i) {
		return false
	}
	k.fix(c)
	for m := range k.models {
		k.models[m].covariance.isolate(i, 0)
	}
	*c = column{}
	return true
}

// restrain brings the prior of weight i into line with its feature's scale.
func (k *denseKey) restrain(i int) {
	c := &k.columns[i]
	// Until a young key knows a feature's scale, its level has to explain what the feature does.
	first := k.rows < openingValues && c.count > 0 && c.precision > 0 && *k.models[slow].covariance.variance(i) == 0
	for m := range k.models {
		if first {
			k.filters[m].variance += k.models[m].prior
		}
		k.models[m].restrain(k.columns, i)
	}
}

// matters reports whether the weight of feature i is well clear of 0.
func (k *denseKey) matters(i int) bool {
	const deviations = 5
	noise := spreadsPerDeviation * k.errorSize
	isClear := func(m int) bool {
		return math.Abs(k.columns[i].weights[m]) > deviations*noise*math.Sqrt(*k.models[m].covariance.variance(i))
	}
	return isClear(still) || isClear(slow)
}

// recentre makes every model measure a feature from its recent mean.
func (h *denseHead) recentre(c *column) {
	for m := range h.filters {
		h.filters[m].level += c.weights[m] * (c.centre - c.centres[m])
		c.centres[m] = c.centre
	}
}

// fix folds a feature's recent mean into the models and their snapshots, so that
// they can do without the feature.
func (h *denseHead) fix(c *column) {
	h.recentre(c)
	for age := range c.old {
		h.snapshots.copies[age].add(c.centre, &c.old[age])
	}
}
