package arms

import (
	"math"

	"github.com/ogd/ogd/learner/rule/step"
)

// feature turns raw values into an input of the filters, (value − centre)/unit. Those two
// follow the values' mean and deviation in steps, since each step rewrites every filter.
type feature struct {
	values       moments
	centre, unit float64 // unit is 0 until the values have varied
}

const (
	featureMemory = 1e6
	maxInput      = 6
	// categoryUnit stands in for a category's deviation, by which a rare one would seem to matter most.
	categoryUnit = 0.5
	// slack is how far, in units, the centre and the unit may be off before they move.
	slack = 0.25
)

// standardise writes the inputs for the features of f to z. A missing feature is at its centre.
func (c context) standardise(z []float64, f *step.Feedback) []float64 {
	z[0] = 1
	for j := range c.features {
		if x := &c.features[j]; f.Missing[j] || x.unit == 0 {
			z[1+j] = 0
		} else {
			z[1+j] = min(max((f.Features[j]-x.centre)/x.unit, -maxInput), maxInput)
		}
	}
	return z
}

func (c context) observeFeatures(f *step.Feedback) {
	for j := range c.features {
		if f.Missing[j] {
			continue
		}
		x := &c.features[j]
		if f.Indicator[j] && x.values.count == 0 {
			x.values.count = c.events // It was 0 until now.
		}
		x.values.add(f.Features[j], featureMemory)
		unit := math.Sqrt(x.values.variance)
		if f.Indicator[j] && unit > 0 {
			unit = categoryUnit
		}
		if max(math.Abs(x.values.mean-x.centre), math.Abs(unit-x.unit)) > slack*x.unit {
			c.moveFeature(j, x.values.mean, unit)
		}
	}
}

// moveFeature gives a feature a new centre and unit. The filters go on predicting as they
// did, unless the move is so large that what they know of the feature is worthless.
func (c context) moveFeature(j int, centre, unit float64) {
	x := &c.features[j]
	if x.unit > 0 {
		offset, factor := (centre-x.centre)/x.unit, unit/x.unit
		if factor > 4 || math.Abs(offset) > maxInput {
			offset, factor = 0, 0
		} else if factor < 0.25 {
			factor = 0
		}
		for i := range c.options() {
			_, f := c.option(i)
			f.substitute(c.inputs(), 1+j, offset, factor)
		}
	}
	x.centre, x.unit = centre, unit
}
