package rule

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/learner/internal/vec"
	"github.com/ogd/ogd/learner/loss"
	"github.com/ogd/ogd/learner/rule/auto"
	"github.com/ogd/ogd/learner/rule/step"
	"github.com/ogd/ogd/learner/set"
)

// blend learns from features and labels on a bounded set, as when forecasts are
// blended on a simplex. Several experts each keep a point of the set, and the key
// plays their mixture, weighted by how little each has lately lost:
//
//   - the guard, which is gradual on the gradients at the points played;
//   - adaptive, on the gradients at its own points;
//   - four least-squares fits, with memories from two rows to ten thousand.
//
// The mixture m has no theorem, but the guard's point y has. So the key plays
//
//	x = y + θ·(m − y),
//
// and learns the trust θ in [0, 1] by descent too. Regret is Σ g·(y − u) + Σ g·(x − y).
// The guard's bound covers the first sum. The second, the key's lag, is θ's regret against
// θ = 0, on gradients g·(m − y) of at most D‖g‖, so its bound is of the same size.
type blend struct {
	Problem
	guard    *gradual
	doubt    *gradual // on [0, 1]
	adaptive *adaptive
	fits     int  // 0 if there are too many coordinates
	centred  bool // whether the set ignores the features' mean
}

// The experts of blend.
const (
	blendGuard = iota
	blendAdaptive
	blendFirstFit
)

const (
	// maxFitDimension is the most coordinates for the fits, whose cost grows as its square.
	maxFitDimension = 32
	// blendWarmUp is how many rows the other experts learn from before they count,
	// in a key that adaptive has trained.
	blendWarmUp = 32
	// blendFade is what is left of an expert's loss after one more row.
	blendFade = 0.99
	// blendSharpness is low because a mixture of points beats the best of them more often than not.
	blendSharpness = 0.5
)

// blendHead is the start of the head. The experts' vectors follow; see [blendState].
type blendHead struct {
	guard     gradualHead
	adaptive  [adaptiveHead]float64
	lag       float64
	doubt     [1]float64 // 1 − θ
	doubtHead gradualHead

	panel      panel
	delay      auto.LabelDelay
	newerRound float64 // the round of the newer copies
	warmUp     float64 // rows left in which only adaptive counts

	miss, leverage usualSize // of a row's error, and of its curvature times its squared length
}

// blendState names the parts of a key's head.
type blendState struct {
	*blendHead
	n int
	// Each of these holds one point for each expert. A late label must not flatter the
	// experts that have since seen its neighbours, so they are judged by older copies,
	// which are from the label's round or before.
	points, newer, older []float64
	fits                 []float64
}

func newBlend(_ *Spec, p Problem) (Rule, error) {
	r := &blend{Problem: p, guard: newDenseGradual(p), adaptive: &adaptive{p, p.Set.Diameter()}, fits: fitsFor(p.Dimension)}
	_, r.centred = p.Set.(*set.Simplex)
	unit, err := set.New(&set.Spec{Type: "box", Lower: set.Number(0), Upper: set.Number(1)}, 1, nil)
	if err != nil {
		return nil, err
	}
	r.doubt = newDenseGradual(Problem{Set: unit, Dimension: 1})
	return r, nil
}

func fitsFor(n int) int {
	if n > maxFitDimension {
		return 0
	}
	return len(fitForgetting)
}

func (r *blend) Layout() Layout {
	n := r.Dimension
	return Layout{Head: step.FloatsIn[blendHead]() + 3*(blendFirstFit+r.fits)*n + r.fits*fitSize(n)}
}

func blendStateOf(s *State) blendState {
	n, rest := len(s.Point), s.Head[step.FloatsIn[blendHead]():]
	size := (blendFirstFit + fitsFor(n)) * n
	return blendState{step.Head[blendHead](s), n, rest[:size], rest[size : 2*size], rest[2*size : 3*size], rest[3*size:]}
}

func (b *blendState) point(expert int) []float64 { return b.points[expert*b.n:][:b.n] }

func (b *blendState) fit(k int) fit {
	numbers := b.fits[k*fitSize(b.n):][:fitSize(b.n)]
	return fit{point: b.point(blendFirstFit + k), slope: numbers[:b.n], curvature: numbers[b.n:]}
}

func (r *blend) Begin(s *State, _ *Scratch) {
	b := blendStateOf(s)
	b.guard.begin()
	b.lag, b.newerRound = 0, 0
	r.gather(&b, s.Point)
}

// gather puts every expert at x. The fits keep their curvature, and so their step size.
func (r *blend) gather(b *blendState, x []float64) {
	for expert := range blendFirstFit + r.fits {
		copy(b.point(expert), x)
	}
	copy(b.newer, b.points)
	copy(b.older, b.points)
	for k := range r.fits {
		clear(b.fit(k).slope)
	}
}

func (r *blend) Rearrange(to, from *State, source []int) {
	b, old := blendStateOf(to), blendStateOf(from)
	*b.blendHead = *old.blendHead
	for k := range min(r.fits, fitsFor(old.n)) {
		b.fit(k).rearrange(old.fit(k), source)
	}
}

func (r *blend) Inherit(to, from *State, earlier string) bool {
	if earlier != "adaptive" {
		return false
	}
	b := blendStateOf(to)
	b.guard.inheritAdaptive(from)
	copy(b.adaptive[:], from.Head)
	b.warmUp = min(float64(from.Round-1), blendWarmUp)
	r.gather(&b, to.Point)
	return true
}

func (r *blend) Bound(s *State) float64 {
	h := step.Head[blendHead](s)
	return r.guard.bound(&h.guard) + max(h.lag, 0)
}

func (r *blend) Asked(s *State, f *Feedback) { step.Head[blendHead](s).delay.Asked(f, s.Round) }

func (r *blend) Step(s *State, f *Feedback, w *Scratch) {
	b := blendStateOf(s)
	guard := b.point(blendGuard)
	for i, g := range f.Gradient {
		b.lag += g * (s.Point[i] - guard[i])
	}
	if f.Features == nil {
		r.followGuard(&b, s.Point, f, w)
		return
	}
	if f.Weight == 0 {
		return
	}
	due := float64(s.Round)-math.Round(b.delay.Labelled(f, s.Round)) >= b.newerRound
	if due {
		copy(b.older, b.newer)
	}
	r.learnTrust(&b, f, w)
	r.guard.advance(&b.guard, guard, f, w)
	r.learn(&b, vec.Dot(s.Point, f.Features), f, w)
	if due {
		copy(b.newer, b.points)
		b.newerRound = float64(s.Round + 1)
	}
	r.play(&b, s.Point, w)
}

// followGuard takes a bare gradient, from which only the guard can learn. The key
// moves towards the guard's point, by no more than gradual would move it.
func (r *blend) followGuard(b *blendState, x []float64, f *Feedback, w *Scratch) {
	if f.Norm == 0 {
		return
	}
	r.guard.advance(&b.guard, b.point(blendGuard), f, w)
	before := w.Floats(len(x))
	copy(before, x)
	copy(x, b.point(blendGuard))
	r.Shorten(x, before, r.guard.tenths, nil)
}

// learn teaches the experts other than the guard, and their weights. The key's own
// prediction was score.
func (r *blend) learn(b *blendState, score float64, f *Feedback, w *Scratch) {
	work := w.Floats(3 * b.n)
	features, work := work[:b.n], work[b.n:]
	if copy(features, f.Features); r.centred {
		vec.Centre(features)
	}
	r.descendAlone(b, features, f, work[:b.n], w)

	weight, curvature := r.measureRow(b, score, features, f)
	if !(weight > 0) {
		return
	}
	var losses [panelSize]float64
	for expert := range blendFirstFit + r.fits {
		losses[expert] = weight * r.Loss.Value(vec.Dot(b.older[expert*b.n:][:b.n], f.Features), f.Label)
	}
	// An expert's point can give a loss that overflows, although the key's did not.
	if !(slices.Max(losses[:]) < 1e100) {
		return
	}
	b.panel.weigh(losses[:blendFirstFit+r.fits], blendFade, blendSharpness)
	for k := range r.fits {
		fit := b.fit(k)
		_, slope := r.Loss.At(vec.Dot(fit.point, f.Features), f.Label)
		fit.add(1-fitForgetting[k], features, weight*slope, weight*curvature)
		fit.improve(&r.Problem, work, w)
	}
	b.warmUp = max(b.warmUp-1, 0)
}

// descendAlone steps the adaptive expert, as if the key played its points.
func (r *blend) descendAlone(b *blendState, features []float64, f *Feedback, gradient []float64, w *Scratch) {
	s := State{Point: b.point(blendAdaptive), Head: b.adaptive[:]}
	_, slope := r.Loss.At(vec.Dot(s.Point, f.Features), f.Label)
	own := Feedback{Gradient: floats.ScaleTo(gradient, f.Weight*slope, features), Delay: f.Delay}
	if own.Measure(); own.Norm <= 1e100 {
		r.adaptive.Step(&s, &own, w)
	}
}

// measureRow returns how much a row counts, and the loss's curvature for it. The
// weight brings a usual row to one size whatever the units, and a wild row to little more.
func (r *blend) measureRow(b *blendState, score float64, features []float64, f *Feedback) (weight, curvature float64) {
	// The curvature is the loss's mean over a span, so a loss with a corner has one too.
	weight, span, least := f.Weight, 1.0, 0.0
	if r.Loss.Traits().Family == loss.Residual {
		miss := math.Abs(score - f.Label)
		trust, fell := b.miss.add(miss, wildRatio)
		if fell {
			b.forget()
		}
		weight, span = weight*trust*trust, max(miss, b.miss.mean)
	} else {
		_, least = r.Loss.At(score, f.Label) // No one row then asks to move the score by more than 1.
	}
	_, above := r.Loss.At(score+span, f.Label)
	_, below := r.Loss.At(score-span, f.Label)
	curvature = max((above-below)/(2*span), math.Abs(least))

	leverage := weight * curvature * vec.Dot(features, features)
	if !(leverage > tiny*tiny && leverage < 1e300) {
		return 0, 0
	}
	trust, fell := b.leverage.add(leverage, wildRatio*wildRatio)
	if fell {
		b.forget()
	}
	return weight * trust / b.leverage.mean, curvature
}

// forget empties the fits and the weights, because what they hold dwarfs today's rows.
func (b *blendState) forget() {
	clear(b.fits)
	b.panel = panel{}
}

// mix writes the mixture of the experts' points to m.
func (r *blend) mix(b *blendState, m []float64) {
	weights := b.panel.weights[:blendFirstFit+r.fits]
	total := floats.Sum(weights)
	if b.warmUp > 0 || total == 0 {
		copy(m, b.point(blendAdaptive))
		return
	}
	clear(m)
	for expert, weight := range weights {
		floats.AddScaled(m, weight/total, b.point(expert))
	}
}

// learnTrust steps 1 − θ against its gradient, g·(y − m).
func (r *blend) learnTrust(b *blendState, f *Feedback, w *Scratch) {
	m := w.Floats(b.n)
	r.mix(b, m)
	floats.Sub(m, b.point(blendGuard))
	slope := [1]float64{-vec.Dot(f.Gradient, m)}
	own := Feedback{Gradient: slope[:], Delay: f.Delay}
	if own.Measure(); own.Norm <= 1e150 {
		r.doubt.advance(&b.doubtHead, b.doubt[:], &own, w)
	}
}

// play writes the next point to x.
func (r *blend) play(b *blendState, x []float64, w *Scratch) {
	r.mix(b, x)
	for i, y := range b.point(blendGuard) {
		x[i] += b.doubt[0] * (y - x[i])
	}
	r.project(x, w) // only rounding can have left the set
}
