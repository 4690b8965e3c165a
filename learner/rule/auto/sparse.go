package auto

import (
	"math"

	"github.com/ogd/ogd/learner/rule/step"
)

// Sparse is auto for rows that give few of many features. A step reads and
// writes only those.
//
// It runs two Kalman filters that keep no covariances: a bold one, for features
// that say much or keep changing, and a cautious one, for noisy labels. The base
// prediction is their mean. A published weight takes the blend's shares as they
// were when its feature last appeared.
type Sparse struct{ common }

// temper is how readily a sparse model changes its mind. Variances are in units
// of the noise's, for a feature at its usual size.
type temper struct {
	prior      float64 // the variance of a new weight
	forgetting float64 // the share of its certainty that a weight loses at each use
	levelDrift float64 // what each row adds to the level's variance
}

var tempers = [2]temper{{3, 2e-3, 1e-2}, {0.1, 1e-4, 3e-4}}

const (
	sparseLevelPrior = 10.0
	// scaleWindow is the number of values over which a feature's size is averaged.
	scaleWindow = 30.0
	// sparseWildRatio is how many times its usual size a value must be to be wild.
	sparseWildRatio = 30.0
	// echoRate is the pace of a running mean of the base prediction's errors.
	echoRate = 0.2
)

type sparseHead struct {
	commonHead
	models [len(tempers)]struct{ level, variance float64 }
	echo   float64
}

// term is what Sparse keeps for one feature.
type term struct {
	scale, count float64
	models       [len(tempers)]struct {
		weight float64
		doubt  float64 // its variance, as a share of the prior
	}
}

func (*Sparse) Layout() step.Layout {
	return step.Layout{Head: step.FloatsIn[sparseHead](), Row: step.FloatsIn[term]()}
}

func (*Sparse) Begin(s *step.State, _ *step.Scratch) {
	h := step.Head[sparseHead](s)
	h.blend.begin()
	if h.rows == 0 {
		for m := range h.models {
			h.models[m].variance = sparseLevelPrior
		}
	}
}

func (*Sparse) Predict(s *step.State, f *step.Feedback) float64 {
	return dot(step.Head[commonHead](s).intercept, s.Point, f.Features)
}

func (r *Sparse) Step(s *step.State, f *step.Feedback, w *step.Scratch) {
	h, terms := step.Head[sparseHead](s), step.View[term](s.Rows)
	scaled := w.Floats(len(terms))
	var sums, doubts [len(tempers)]float64
	for i, x := range f.Features {
		scaled[i] = 0
		if x == 0 {
			continue
		}
		t := &terms[i]
		if !t.measure(math.Abs(x), s.Point[i]) {
			x, f.Clipped = math.Copysign(t.scale, x), true
		}
		z := x / t.scale
		scaled[i] = z
		for m := range t.models {
			sums[m] += t.models[m].weight * x
			doubts[m] += t.models[m].doubt * z * z
		}
	}

	bold, cautious := h.models[0].level+sums[0], h.models[1].level+sums[1]
	mean := (bold + cautious) / 2
	in := signals{featurePart: mean, firstModel: bold - mean, secondModel: h.echo}
	if row, residual, ok := r.review(&h.commonHead, f, h.label.centre+mean, in); ok {
		h.echo += track(residual, h.echo, echoRate, 1)
		for m, temper := range tempers {
			model := &h.models[m]
			u := r.update(h.label.centre+model.level+sums[m], model.variance+temper.prior*doubts[m], row)
			model.level += u.pull * model.variance
			model.variance += temper.levelDrift - u.curvature*model.variance*model.variance
			temper.learn(terms, m, scaled, u.times(temper.prior))
		}
	}
	h.publish(s.Point, terms, scaled)
}

// measure takes in the size of a value, and reports whether it is believable.
// On a feature's first appearance both models start from its published weight.
func (t *term) measure(size, published float64) bool {
	if t.count == 0 {
		t.scale = size
		for m := range t.models {
			t.models[m].weight, t.models[m].doubt = published, 1
		}
	}
	t.count++
	if size != t.scale {
		t.rescale(size)
	}
	return size <= sparseWildRatio*t.scale
}

// rescale moves the scale towards a size. As it grows, weights that are still in
// doubt shrink with it: a tiny first value would otherwise leave a huge weight.
func (t *term) rescale(size float64) {
	if t.count > openingValues {
		size = min(size, 4*t.scale)
	}
	before := t.scale
	t.scale += (size - before) / min(t.count, scaleWindow)
	if t.scale < 1.05*before { // A settled scale wobbles, which must not wear weights away.
		return
	}
	for m := range t.models {
		model := &t.models[m]
		model.weight /= 1 + model.doubt*(t.scale/before-1)
	}
}

// learn applies an update, already times the prior, to the weights of model m.
func (p temper) learn(terms []term, m int, scaled []float64, u force) {
	for i, z := range scaled {
		if z == 0 {
			continue
		}
		model := &terms[i].models[m]
		gain := model.doubt * z
		model.weight += u.pull * gain / terms[i].scale
		model.doubt -= u.curvature * gain * gain
		model.doubt += p.forgetting * (1 - model.doubt)
	}
}

// publish folds the models and the blend into the intercept and the row's weights.
func (h *sparseHead) publish(point []float64, terms []term, scaled []float64) {
	share := &h.blend.share
	bold := (1 + share[featurePart] + share[firstModel]) / 2
	cautious := bold - share[firstModel]
	h.intercept = h.offset() + share[secondModel]*h.echo + bold*h.models[0].level + cautious*h.models[1].level
	for i, z := range scaled {
		if z != 0 {
			point[i] = bold*terms[i].models[0].weight + cautious*terms[i].models[1].weight
		}
	}
}
