package auto

import (
	"math"

	"github.com/ogd/ogd/learner/rule/step"
)

// Dense is auto for rows that give most of their features.
//
// Its base model is a Kalman filter for weights that drift slowly, which is
// recursive least squares with a long memory. It keeps covariances within blocks
// of eight features, so it sees through correlated features at a cost linear in
// their number. Features are measured from a moving centre; this stands in for
// their covariance with the intercept, exactly so within one block.
//
// Two trackers, one quick and one steady, follow the base model's errors by
// normalised least mean squares. They catch what changes too fast for it.
type Dense struct {
	common
	pace
}

// Variances are in units of the noise's, for a feature of variance 1.
const (
	// densePrior is the variance of a new weight, times the usual length of a row.
	densePrior = 8.0
	// trackerReach is how much more a tracker moves its weights than its level.
	trackerReach = 4.0
	// sizeRate is the pace of the running mean of a row's squared length.
	sizeRate = 0.02
)

// surveyRows is how often features that behave as usual are measured. It is a
// prime, to stay out of step with the cycles of clocks and calendars.
const surveyRows = 11

// pace is how fast the dense models forget.
type pace struct {
	drift         float64 // what a row adds to the weights' variances, in all
	levelDrift    float64 // and to the level's
	quick, steady float64 // the trackers' step sizes
}

var (
	regressionPace = pace{drift: 1.5e-4, levelDrift: 4e-4, quick: 1.5, steady: 0.1}
	classifierPace = pace{drift: 2e-3, levelDrift: 1e-3, quick: 3, steady: 0.2} // a class says less than a number
)

type denseHead struct {
	commonHead
	levelVariance float64 // of label.centre, the base model's prediction at the centre
	quick, steady float64 // the trackers' predictions at the centre
	size          float64 // the usual squared length of a standardised row
}

// reading is what the models make of one row.
type reading struct {
	deviations []float64 // of the features from their centres, padded to whole blocks
	gains      []float64 // the covariance times the deviations, padded likewise
	prior      float64   // the variance of a new weight

	base, quick, steady float64 // each model's weights times the deviations
	variance            float64 // of base
	size                float64 // the squared length of the standardised row
}

func (*Dense) Layout() step.Layout {
	return step.Layout{Head: step.FloatsIn[denseHead](), Row: step.FloatsIn[column]()}
}

func (*Dense) Begin(s *step.State, _ *step.Scratch) {
	h, columns := step.Head[denseHead](s), step.View[column](s.Rows)
	h.blend.begin()
	if h.rows == 0 {
		h.levelVariance, h.size = 1, float64(len(columns))
		for i, x := range s.Point {
			columns[i].weight = x
		}
	}
}

func (*Dense) Predict(s *step.State, f *step.Feedback) float64 {
	p := dot(step.Head[commonHead](s).intercept, s.Point, f.Features)
	columns := step.View[column](s.Rows)
	for i, missing := range f.Missing {
		if missing {
			p += s.Point[i] * columns[i].centre
		}
	}
	return p
}

func (r *Dense) Step(s *step.State, f *step.Feedback, w *step.Scratch) {
	h, columns := step.Head[denseHead](s), step.View[column](s.Rows)
	padded := (len(columns) + blockSize - 1) / blockSize * blockSize
	work := w.Floats(2 * padded)
	clear(work)
	seen := reading{deviations: work[:padded], gains: work[padded:], prior: densePrior / math.Sqrt(1+h.size)}
	if h.read(columns, f, &seen, s.Round%surveyRows == 0) {
		seen.project(columns)
		base := h.label.centre + seen.base
		in := signals{featurePart: seen.base, firstModel: h.quick + seen.quick, secondModel: h.steady + seen.steady}
		if row, residual, ok := r.review(&h.commonHead, f, base, in); ok {
			r.learn(h, columns, &seen, r.update(base, h.levelVariance+seen.variance, row), residual)
		}
	}
	if s.Round%settleRows == 0 {
		settle(columns)
	}
	h.publish(s.Point, columns)
}

// read measures a row's features from their centres. A feature that is missing
// or wild is taken to be at its centre, but a row is not fit to learn from if a
// wild feature usually explains more than the error.
func (h *denseHead) read(columns []column, f *step.Feedback, seen *reading, survey bool) (fit bool) {
	fit = true
	missing, indicator, deviations := f.Missing, f.Indicator, seen.deviations
	for i, x := range f.Features {
		c := &columns[i]
		switch {
		case missing != nil && missing[i]:
			continue
		case indicator != nil && indicator[i]:
			if c.precision == 0 { // A category's scale is known from the start.
				c.precision = 1
				restrain(columns, i, seen.prior)
			}
		case !survey && c.usual(x):
		case c.opening():
			from := c.centre
			c.open(x)
			h.label.centre += c.weight * (c.centre - from)
			if c.opening() || !c.admit(math.Abs(x-c.centre)) {
				continue
			}
		case c.measure(x):
			restrain(columns, i, seen.prior)
		default:
			f.Clipped = f.Clipped || c.precision > 0
			fit = fit && math.Abs(c.weight)*math.Sqrt(c.variance) <= float64(h.spread)
			continue
		}
		deviations[i] = x - c.centre
	}
	return fit
}

// learn applies the base model's update, and lets the trackers follow its residual.
func (r *Dense) learn(h *denseHead, columns []column, seen *reading, u, residual force) {
	perSize := 1 / (1 + h.size)
	h.size += sizeRate * clamp(seen.size-h.size, spikeSquare+h.size)
	reach := trackerReach * perSize * seen.size
	quick := track(residual, h.quick+seen.quick, r.quick, 1+reach)
	steady := track(residual, h.steady+seen.steady, r.steady, 1+reach)

	// The centre moves as far towards the row as a level with no weights would,
	// and each model's level becomes its prediction at the new centre.
	follow := u.curvature * h.levelVariance / (1 - u.curvature*seen.variance)
	h.label.centre += u.pull*h.levelVariance + follow*(seen.base+u.pull*seen.variance)
	h.quick += quick + follow*(seen.quick+quick*reach)
	h.steady += steady + follow*(seen.steady+steady*reach)
	h.levelVariance += r.levelDrift - follow*h.levelVariance

	quick, steady = quick*trackerReach*perSize, steady*trackerReach*perSize
	drift, prior := r.drift*perSize, seen.prior
	deviations, gains := seen.deviations[:len(columns)], seen.gains[:len(columns)]
	for i := range columns {
		c, z := &columns[i], deviations[i]
		c.centre += follow * z
		c.weight += u.pull * gains[i]
		c.quick += quick * (z * c.precision)
		c.steady += steady * (z * c.precision)
		if v := &c.covariance[i%blockSize]; *v < prior*c.precision {
			*v += drift * c.precision
		}
	}
	absorb(columns, seen.gains, u.curvature)
}

// track returns the step of a tracker that has so far explained some of a
// residual. Its prediction for the row moves by reach times the step.
func track(residual force, explained, rate, reach float64) float64 {
	residual.pull -= residual.curvature * explained
	return residual.times(rate).against(reach).pull
}

// publish folds the models and the blend into one point and intercept.
func (h *denseHead) publish(point []float64, columns []column) {
	share := &h.blend.share
	base, quick, steady := 1+share[featurePart], share[firstModel], share[secondModel]
	intercept := h.offset() + quick*h.quick + steady*h.steady
	for i := range columns {
		c := &columns[i]
		point[i] = base*c.weight + quick*c.quick + steady*c.steady
		intercept -= point[i] * c.centre
	}
	h.intercept = intercept
	// With labels alone the one feature is always 1, and users look to the point.
	if len(columns) == 1 && columns[0].always(1) {
		point[0], h.intercept = point[0]+intercept, 0
	}
}

// Restrain moves the intercept so that weights which were held back still predict
// the same at the features' centres.
func (*Dense) Restrain(s *step.State, wanted []float64) {
	h, columns := step.Head[denseHead](s), step.View[column](s.Rows)
	if len(columns) == 1 && columns[0].always(1) {
		return // The point is the prediction, which is then what the limit is for.
	}
	for i := range columns {
		h.intercept += (wanted[i] - s.Point[i]) * columns[i].centre
	}
}

// Rearrange keeps the covariance of features that share a block before and
// after. A feature that is dropped stays at its centre, as if missing.
func (*Dense) Rearrange(to, from *step.State, source []int) {
	copy(to.Head, from.Head)
	columns, old := step.View[column](to.Rows), step.View[column](from.Rows)
	for i, was := range source {
		if was < 0 {
			continue
		}
		c := &columns[i]
		*c = old[was]
		clear(c.covariance[:])
		for j, other := range blockOf(source, i) {
			if other >= 0 && other/blockSize == was/blockSize {
				c.covariance[j] = old[was].covariance[other%blockSize]
			}
		}
	}
	step.Head[denseHead](to).publish(to.Point, columns)
}
