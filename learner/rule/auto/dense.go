package auto

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/learner/loss"
	"github.com/ogd/ogd/learner/rule/step"
)

// Dense is auto for rows that give most of their features. Each of its models is a
// [filter]. The still and the slow one keep the covariance of the first [fullSize]
// features, and so see through their correlations in any order. Further features,
// and all those of the quick model, have only a variance each.
type Dense struct {
	common
	paces     [modelCount]pace
	dimension int
}

// The still and slow models start with different priors, so that one of them suits
// noisy labels and the other precise ones. A class says less than a number, and the
// effects on a count are multiplied, so they are seldom large.
var (
	regressionPaces = [modelCount]pace{still: {0.6, 3e-8, 3e-8}, slow: {300, 3e-4, 1.5e-4}, quick: {3, 0.2, 0.3}}
	classifierPaces = [modelCount]pace{still: {2, 3e-7, 5e-7}, slow: {10, 7e-4, 0.01}, quick: {3, 0.5, 1}}
	countPaces      = [modelCount]pace{still: {0.02, 3e-8, 1e-5}, slow: {1, 3e-4, 1.5e-4}, quick: {0.3, 0.02, 0.3}}
)

// NewDense returns the rule for rows that give most of so many features.
func NewDense(l loss.Loss, dimension int) *Dense {
	r := &Dense{common{newObjective(l)}, regressionPaces, dimension}
	switch {
	case r.classifier:
		r.paces = classifierPaces
	case r.counts:
		r.paces = countPaces
	}
	return r
}

const (
	// fullSize is the number of features whose correlations are followed. Time and
	// memory grow with its square.
	fullSize = 128
	// surveyRows is how often features that behave as usual are measured. It is a
	// prime, to stay out of step with the cycles of clocks and calendars.
	surveyRows = 11
	// settleRows is how often numbers that have all but vanished are rounded off.
	settleRows = 256
	// centreWindow is the number of rows over which a feature's mean is taken.
	centreWindow = 50
	// restartRatio is how many times worse than the slow model the still one may be.
	restartRatio = 8
)

// denseHead is followed in State.Head by each model's covariance.
type denseHead struct {
	commonHead
	filters     [modelCount]filter
	size        float64 // the usual squared length of a standardised row
	leaning     leaning
	stillSpread spread // of the still model's errors
}

// Layout says how many numbers a key takes.
func (r *Dense) Layout() step.Layout {
	return step.Layout{
		Head: step.FloatsIn[denseHead]() + 2*covarianceSize(r.dimension, fullSize) + covarianceSize(r.dimension, 0),
		Row:  step.FloatsIn[column](),
	}
}

func covarianceOf(s *step.State, model int) covariance {
	n, full := len(s.Point), fullSize
	numbers := s.Head[step.FloatsIn[denseHead]()+model*covarianceSize(n, fullSize):]
	if model == quick {
		full = 0
	}
	return covariance{numbers[:covarianceSize(n, full)], min(n, full)}
}

// Begin starts every model from the point, unless the key has learnt already.
func (r *Dense) Begin(s *step.State, _ *step.Scratch) {
	h, columns := step.Head[denseHead](s), step.View[column](s.Rows)
	if r.begin(&h.commonHead); h.rows > 0 {
		return
	}
	for m := range h.filters {
		if h.filters[m].variance = 1; r.classifier {
			h.filters[m].variance = 30
		}
	}
	h.size = float64(len(columns))
	for i, x := range s.Point {
		columns[i].weights = r.startingWeights(x)
	}
}

// Predict takes a feature that is missing or absurd at its recent mean.
func (*Dense) Predict(s *step.State, f *step.Feedback) float64 {
	p, columns := step.Head[commonHead](s).intercept, step.View[column](s.Rows)
	for i, x := range f.Features {
		if c := &columns[i]; c.absurd(x) && (f.Missing == nil || !f.Missing[i]) {
			x = c.centre
		}
		p += s.Point[i] * x
	}
	for i, missing := range f.Missing {
		if missing {
			p += s.Point[i] * columns[i].centre
		}
	}
	return p
}

// denseKey is a key during one step.
type denseKey struct {
	*denseHead
	columns   []column
	models    [modelCount]model
	values    []float64 // the row, with stand-ins for what is missing or wild
	errorSize float64   // the usual size of an error; 1 for a classifier
}

// Step learns from one row.
func (r *Dense) Step(s *step.State, f *step.Feedback, w *step.Scratch) {
	if f.Pool != nil {
		r.stepLeaning(s, f, w)
		return
	}
	if step.Head[denseHead](s).leaning.leans == 1 {
		r.StandAlone(s, w)
	}
	k := r.open(s, w)
	r.take(&k, s, f)
	if f.Pooled {
		// A pattern in the rows of many keys is mostly each key's own error, which the key
		// learns itself. It also breaks whenever a key comes or goes.
		clear(k.echoes.factors[:])
	}
	r.publish(&k, s.Point, &step.State{})
}

func (r *Dense) open(s *step.State, w *step.Scratch) (k denseKey) {
	n := len(s.Point)
	work := w.Floats((modelCount + 2) * n)
	k.denseHead, k.columns, k.values = step.Head[denseHead](s), step.View[column](s.Rows), work[:n]
	paces := r.paces
	if k.leaning.leans == 1 {
		paces = leaningPaces
	}
	for m := range k.models {
		model := &k.models[m]
		model.filter, model.pace, model.index, model.covariance = &k.filters[m], paces[m], m, covarianceOf(s, m)
		model.gains, model.deviations = work[n:][:n], work[(2+m)*n:][:n]
	}
	if k.errorSize = k.spread.mean; r.classifier {
		k.errorSize = 1
	}
	if r.classifier && k.leaning.leans == 0 {
		k.models[still].prior *= k.balance()
	}
	extra := r.catchUp(&k.commonHead)
	k.models[still].drift += extra
	k.models[still].levelDrift += extra
	return k
}

// balance is 1 for classes that are equally common, and falls as one becomes rare. A wide
// prior would fit the first few clicks by chance, so the still model's is narrowed by it.
func (h *commonHead) balance() float64 {
	mean := h.meanLabel * h.rows / (h.rows + 1)
	variance := 1 - mean*mean
	return max(variance*variance, 0.05)
}

// take does all of a step but publish its outcome.
func (r *Dense) take(k *denseKey, s *step.State, f *step.Feedback) {
	round := float64(s.Round)
	delay := k.delay.labelled(f, round)
	if k.snapshots.due(&k.commonHead, f, round, delay) {
		r.takeSnapshot(k, round)
	}
	if k.read(f, s.Round%surveyRows == 0) {
		r.learn(k, f, round, delay)
	}
	if s.Round%settleRows == 0 {
		k.settle()
	}
}

func (r *Dense) learn(k *denseKey, f *step.Feedback, round, delay float64) {
	h := &k.commonHead
	now := r.forecast(h)
	for m := range k.models {
		now.models[m] = k.models[m].predict(k.columns, k.values)
	}
	countBefore := h.meanLabel
	row, ok := r.admit(h, f, h.label.centre+now.base())
	if !ok {
		if h.jump.moved == 1 && h.meanLabel > countBefore {
			k.outgrow(h.meanLabel/max(countBefore, 1e-9), r.exactFit(f.Label))
		}
		return
	}
	then := now
	if old := h.snapshots.choose(&h.delay, f, round, delay); old >= 0 {
		then = h.snapshots.copies[old].forecast
		for i, x := range k.values {
			then.add(x, &k.columns[i].old[old])
		}
	}
	lessons := r.judge(h, row, &now, &then)

	size, follow := 0.0, min(row.weight/min(h.weights.total+1, centreWindow), 1)
	for i, x := range k.values {
		c := &k.columns[i]
		z := x - c.centre
		size += z * c.precision * z
		c.centre += follow * z
	}
	k.size += clamp(size-k.size, spikeSquare+k.size) / centreWindow
	for m := range k.models {
		k.models[m].learn(&r.objective, h, k.columns, &lessons[m], 1+k.size)
	}
	if !r.classifier && r.tail == 0 && k.stillSpread.add(r.miss(h.label.centre+now.models[still], &row), h, row.weight) > restartRatio*row.spread &&
		h.blend.mixture[still] < h.blend.mixture[slow]/100 {
		k.restartStill()
	}
}

// outgrow follows a jump that has multiplied the usual count by growth, at a row that
// the models should have predicted as fit. Variances are in units of the noise's, which
// has shrunk by as much. So the weights become that much less certain, and those that
// rest on too few counts, as after an idle spell, go back to 0.
func (k *denseKey) outgrow(growth, fit float64) {
	k.label.centre = fit
	for m := range k.models {
		model := &k.models[m]
		floats.Scale(growth, model.covariance.numbers)
		for i := range k.columns {
			model.restrain(k.columns, i)
		}
		model.level = 0
		for i, z := range model.deviations {
			model.level -= k.columns[i].weights[m] * z
		}
	}
	k.echoes, k.snapshots = echoes{}, snapshots{}
	if k.leaning.leans == 0 { // Otherwise the blend is the pool's.
		k.rows, k.blend = 1, blend{}
		k.blend.begin()
	}
}

// restartStill makes the still model a copy of the slow one. It hardly forgets, and
// so would never get over a great change or a spell of bad labels.
func (k *denseKey) restartStill() {
	k.filters[still], k.stillSpread = k.filters[slow], k.spread
	copy(k.models[still].covariance.numbers, k.models[slow].covariance.numbers)
	for i := range k.columns {
		c := &k.columns[i]
		c.centres[still], c.weights[still] = c.centres[slow], c.weights[slow]
	}
}

func (r *Dense) takeSnapshot(k *denseKey, round float64) {
	atZero := r.forecast(&k.commonHead)
	for m := range atZero.models {
		atZero.models[m] = k.filters[m].level
	}
	for i := range k.columns {
		c := &k.columns[i]
		for m := range atZero.models {
			atZero.models[m] -= c.weights[m] * c.centres[m]
		}
		c.old.take(c.weights)
	}
	k.snapshots.take(&k.delay, round, atZero)
}

func (k *denseKey) settle() {
	for i := range k.columns {
		if c := &k.columns[i]; c.precision > 0 && math.Abs(c.centre)*math.Sqrt(c.precision) < negligible {
			c.centre = 0
		}
	}
	for m := range k.models {
		k.models[m].settle(k.columns)
	}
}

// publish folds the models and the blend into one point and intercept, and adds the
// stretched common model, which is zero unless the key leans on one.
func (r *Dense) publish(k *denseKey, point []float64, common *step.State) {
	made := r.recipe(&k.commonHead)
	intercept := made.constant
	for m := range made.factors {
		intercept += made.factors[m] * k.filters[m].level
	}
	for i := range k.columns {
		c := &k.columns[i]
		a, b, d := made.factors[still]*c.weights[still], made.factors[slow]*c.weights[slow], made.factors[quick]*c.weights[quick]
		point[i] = a + b + d
		intercept -= a*c.centres[still] + b*c.centres[slow] + d*c.centres[quick]
		if c.precision*c.centre*c.centre > 1/(jitter*jitter) && !k.matters(i) {
			intercept, point[i] = intercept+point[i]*c.centre, 0
		}
	}
	if k.intercept = intercept; common.Head != nil {
		own := &k.leaning.stretch
		k.intercept += r.Intercept(common) + own.extra*(r.Intercept(common)-own.pivot)
		floats.AddScaled(point[:len(common.Point)], 1+own.extra, common.Point)
	}
	// With labels alone the one feature is always 1, and users look to the point.
	if len(k.columns) == 1 && k.columns[0].always(1) {
		point[0], k.intercept = point[0]+k.intercept, 0
	}
}

// jitter is the share of its size within which a feature may only seem to vary, as
// it does after a trip through a 32-bit float. Its weight is then noise over a tiny
// scale, and huge, so it is published only once it matters.
const jitter = 1e-7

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

// Rearrange keeps what is known of the features that stay. A feature that is
// dropped stays at its centre, as if missing.
func (*Dense) Rearrange(to, from *step.State, source []int) {
	h, columns, old := step.Head[denseHead](to), step.View[column](to.Rows), step.View[column](from.Rows)
	*h = *step.Head[denseHead](from)
	kept := make([]bool, len(old))
	for i, was := range source {
		if was >= 0 {
			columns[i], kept[was] = old[was], true
		}
	}
	for m := range modelCount {
		covarianceOf(to, m).rearrange(covarianceOf(from, m), source)
	}
	for was, dropped := range old {
		if !kept[was] {
			h.intercept += from.Point[was] * dropped.centre
			h.fix(&dropped)
		}
	}
}
