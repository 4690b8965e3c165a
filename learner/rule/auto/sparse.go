package auto

import (
	"math"

	"github.com/ogd/ogd/learner/loss"
	"github.com/ogd/ogd/learner/rule/step"
)

// Sparse is auto for rows that give few of many features. A step reads and
// writes only those.
//
// Its models are Kalman filters that keep no covariances. A published weight takes
// the blend's shares as they were when its feature last appeared.
type Sparse struct {
	common
	tempers [modelCount]temper
}

// NewSparse returns the rule for rows that give few of many features.
func NewSparse(l loss.Loss) *Sparse {
	r := &Sparse{common{newObjective(l)}, sparseTempers}
	for m := range r.tempers {
		if r.counts { // The effects on a count are multiplied, so they are seldom large.
			r.tempers[m].prior /= 4
		}
	}
	return r
}

// temper is how readily a sparse model changes its mind. Variances are in units
// of the noise's, for a feature at its usual size.
type temper struct {
	prior      float64 // the variance of a new weight
	forgetting float64 // the share of its certainty that a weight loses at each use
	levelDrift float64 // what each row adds to the level's variance
}

var sparseTempers = [modelCount]temper{still: {0.2, 1e-6, 3e-7}, slow: {0.7, 6e-4, 1e-3}, quick: {4, 0.02, 0.1}}

const (
	sparseLevelPrior = 10.0
	// scaleWindow is the number of values over which a feature's size is averaged.
	scaleWindow = 30.0
	// sparseWildRatio is how many times its usual size a value must be to be wild.
	sparseWildRatio = 30.0
)

type sparseHead struct {
	commonHead
	levels, levelVariances perModel
}

// term is what Sparse keeps for one feature.
type term struct {
	scale, count float64
	weights      perModel
	doubts       perModel // the weights' variances, as shares of their priors
	// A term's old weights are brought up to date only when it next appears.
	old       oldWeights
	snapshots float64 // how many had been taken by then
}

// Layout says how many numbers a key takes.
func (*Sparse) Layout() step.Layout {
	return step.Layout{Head: step.FloatsIn[sparseHead](), Row: step.FloatsIn[term]()}
}

// Begin readies a key that has learnt nothing. Its terms start when they first appear.
func (r *Sparse) Begin(s *step.State, _ *step.Scratch) {
	h := step.Head[sparseHead](s)
	if r.begin(&h.commonHead); h.rows == 0 {
		h.levelVariances = perModel{sparseLevelPrior, sparseLevelPrior, sparseLevelPrior}
	}
}

// Predict leaves out a value that is absurd.
func (*Sparse) Predict(s *step.State, f *step.Feedback) float64 {
	p, terms := step.Head[commonHead](s).intercept, step.View[term](s.Rows)
	for i, x := range f.Features {
		if t := &terms[i]; t.count == 0 || math.Abs(x) <= absurdRatio*t.scale {
			p += s.Point[i] * x
		}
	}
	return p
}

// Step learns from one row.
func (r *Sparse) Step(s *step.State, f *step.Feedback, w *step.Scratch) {
	h, terms, round := step.Head[sparseHead](s), step.View[term](s.Rows), float64(s.Round)
	delay := h.delay.labelled(f, round)
	now := r.forecast(&h.commonHead)
	now.models = h.levels
	if h.snapshots.due(&h.commonHead, f, round, delay) {
		h.snapshots.take(&h.delay, round, now)
	}
	old := h.snapshots.choose(&h.delay, f, round, delay)
	then := h.snapshots.copies[max(old, 0)].forecast

	scaled, weight := w.Floats(len(terms)), f.Weight/max(h.weights.unit, f.Weight)
	var doubts perModel
	for i, x := range f.Features {
		if scaled[i] = 0; x == 0 {
			continue
		}
		t := &terms[i]
		r.ready(h, t, math.Abs(x), s.Point[i])
		if !t.measure(math.Abs(x), weight) {
			x, f.Clipped = math.Copysign(t.scale, x), true
		}
		z := x / t.scale
		scaled[i] = z
		now.add(x, &t.weights)
		then.add(x, &t.old[max(old, 0)])
		for m, doubt := range t.doubts {
			doubts[m] += doubt * z * z
		}
	}
	if old < 0 {
		then = now
	}
	if row, ok := r.admit(&h.commonHead, f, h.label.centre+now.base()); ok {
		for m, lesson := range r.judge(&h.commonHead, row, &now, &then) {
			r.learn(h, m, terms, scaled, h.label.centre+now.models[m], doubts[m], &lesson)
		}
	}
	r.publish(h, s.Point, terms, scaled)
}

// ready brings a term up to date for a value of the given size. On its first
// appearance it starts from its published weight. It starts afresh if the value dwarfs
// all before it while the feature has not mattered, since those were most likely
// rounding errors around 0.
func (r *Sparse) ready(h *sparseHead, t *term, size, published float64) {
	errorSize := h.spread.mean
	if r.classifier {
		errorSize = 1
	}
	if size > absurdRatio*t.scale && t.count > 0 && math.Abs(t.weights[slow])*t.scale <= errorSize {
		t.count, published = 0, 0
	}
	if t.count == 0 {
		weights := r.startingWeights(published)
		*t = term{scale: size, weights: weights, doubts: perModel{1, 1, 1}, old: oldWeights{weights, weights}}
	}
	for range int(min(h.snapshots.taken-t.snapshots, 2)) {
		t.old.take(t.weights)
	}
	t.snapshots = h.snapshots.taken
}

// measure takes in the size of a value in a row of the given relative weight, and
// reports whether it is believable.
func (t *term) measure(size, weight float64) bool {
	t.count++
	if size != t.scale {
		t.rescale(size, weight)
	}
	return size <= sparseWildRatio*t.scale
}

// rescale moves the scale towards a size. As it grows, weights that are still in
// doubt shrink with it: a tiny first value would otherwise leave a huge weight.
func (t *term) rescale(size, weight float64) {
	before := t.scale
	if t.count > openingValues {
		size = min(size, 4*t.scale)
	}
	t.scale += (size - before) / min(t.count, scaleWindow)
	if t.scale < 1.05*before { // A settled scale wobbles, which must not wear weights away.
		return
	}
	for m, doubt := range t.doubts {
		keep := 1 / (1 + weight*doubt*(t.scale/before-1))
		t.weights[m] *= keep
		t.old[0][m] *= keep
		t.old[1][m] *= keep
	}
}

// learn updates model m, which predicted p for a row. Doubt is the variance of its
// weights' part in that, as a multiple of the prior.
func (r *Sparse) learn(h *sparseHead, m int, terms []term, scaled []float64, p, doubt float64, row *example) {
	temper, levelVariance := r.tempers[m], h.levelVariances[m]
	if m == still {
		extra := r.catchUp(&h.commonHead)
		temper.levelDrift, temper.forgetting = temper.levelDrift+extra, temper.forgetting+3*extra
	}
	if row.jumped {
		levelVariance = max(levelVariance, 1)
	}
	variance := levelVariance + temper.prior*doubt
	u := r.modelForce(p, variance, row).against(variance)
	h.noteDoubt(m, variance/10) // Most of it is about new features, whose weights are still 0.
	h.levels[m] += u.pull * levelVariance
	h.levelVariances[m] = levelVariance*(1-u.curvature*levelVariance) + temper.levelDrift*row.elapsed

	u = u.times(temper.prior)
	forgetting := temper.forgetting * row.elapsed
	for i, z := range scaled {
		if z == 0 {
			continue
		}
		t := &terms[i]
		gain := t.doubts[m] * z
		t.weights[m] += u.pull * gain / t.scale
		t.doubts[m] -= u.curvature * gain * gain
		t.doubts[m] += forgetting * (1 - t.doubts[m])
	}
}

// publish folds the models and the blend into the intercept and the row's weights.
func (r *Sparse) publish(h *sparseHead, point []float64, terms []term, scaled []float64) {
	made := r.recipe(&h.commonHead)
	h.intercept = made.constant + made.factors.dot(&h.levels)
	for i, z := range scaled {
		if z != 0 {
			point[i] = made.factors.dot(&terms[i].weights)
		}
	}
}
