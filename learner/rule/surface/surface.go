// Package surface tunes a few continuous settings from noisy losses alone, by the
// response surface method. It is the rule bandit on sets of few dimensions.
//
// A key keeps a centre, and plays random probes around it. Each loss updates a
// quadratic fit of the loss near the centre (fit.go), and the centre takes a damped
// Newton step on that fit. The probes are as wide as the noise calls for and the
// curvature allows (move.go, probe.go).
//
// frame.go gives the set its axes, history.go finds the point that a late loss is
// about, and guard.go keeps wild losses out.
package surface

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/learner/internal/vec"
	"github.com/ogd/ogd/learner/rule/step"
	"github.com/ogd/ogd/learner/set"
)

// Problem is a bounded set to tune in, and the settings.
type Problem struct {
	Set      set.Set
	Even     set.Set      // what [set.Even] makes of Set
	Units    []float64    // and the units that it gives
	Interior set.Interior // of Even

	Exploration float64   // scales every probe; above 0 and below 1
	MaxMove     []float64 // nil if the model has no such limit
}

// Rule implements rule.Rule and rule.Rearranger.
type Rule struct {
	frame
	terms       terms
	exploration float64
}

// New returns the rule for a problem. It reports false if the set has too many dimensions for a fit.
func New(p Problem) (*Rule, bool) {
	f, ok := newFrame(p)
	return &Rule{frame: f, terms: newTerms(len(f.axes)), exploration: p.Exploration}, ok
}

// head is the start of a key's numbers.
type head struct {
	published float64 // the round in which Point was first played; 0 before Begin
	frameID   float64 // the fingerprint of the frame
	probes    float64 // how many targets were drawn
	scouts    scouts
	fit       fitHead
	guard     guard
	history   historyHead
}

// key names the parts of a state, and the working space of one call.
type key struct {
	*Rule
	*head
	fit     fit
	history history

	centre, target []float64 // points of the set; Point is on its way to the target

	// These have a number for each axis.
	radii    []float64 // the standard deviation of a probe
	lengths  []float64 // of the axes for which the fit is stated
	previous []float64 // where the latest loss was played
	scouted  []float64 // the offset from the centre of each of the best scouts

	here, offset, move, reached []float64 // working space along the axes
	basis, gain                 []float64 // for the fit's terms
	trial                       []float64 // and for a point
	scratch                     *set.Scratch
}

// Layout gives a row the centre and the target, and puts all else in the head.
func (r *Rule) Layout() step.Layout {
	d, n := len(r.axes), r.terms.size()
	return step.Layout{Row: 2, Head: step.FloatsIn[head]() + (3+bestScouts)*d + n + n*n + historySize*(1+d)}
}

func (r *Rule) view(k *key, s *step.State, w *step.Scratch) {
	d, n := len(r.axes), r.terms.size()
	rest := s.Head[step.FloatsIn[head]():]
	take := func(size int) []float64 {
		part := rest[:size:size]
		rest = rest[size:]
		return part
	}
	k.Rule, k.head, k.scratch = r, step.Head[head](s), &w.Set
	k.centre, k.target = s.Rows[:len(s.Point)], s.Rows[len(s.Point):]
	k.radii, k.lengths, k.previous, k.scouted = take(d), take(d), take(d), take(bestScouts*d)
	k.fit = fit{&k.head.fit, r.terms, take(n), take(n * n)}
	k.history = history{&k.head.history, take(historySize), take(historySize * d)}

	rest = w.Floats(4*d + 2*n + len(s.Point))
	k.here, k.offset, k.move, k.reached = take(d), take(d), take(d), take(d)
	k.basis, k.gain, k.trial = take(n), take(n), take(len(s.Point))
}

// Begin leaves the point as it is, so that a key first plays the point it was given.
// After an edit of the set it keeps the fit, unless the axes have turned.
func (r *Rule) Begin(s *step.State, w *step.Scratch) {
	var k key
	r.view(&k, s, w)
	lengths := k.offset
	fingerprint := r.fingerprint(lengths)
	if k.published > 0 && math.Abs(fingerprint-k.frameID) < 1e-9 && k.refit(lengths) {
		copy(k.target, s.Point)
	} else {
		k.start(s.Point)
	}
	k.published, k.frameID = float64(s.Round), r.fingerprint(k.lengths)
	// Earlier positions were measured along other axes, so their losses will move nothing.
	clear(k.history.rounds)
}

// Resume begins a key that had reached a centre by another method, and leaves its point as it is.
func (r *Rule) Resume(s *step.State, centre []float64, w *step.Scratch) {
	r.Begin(s, w)
	var k key
	r.view(&k, s, w)
	copy(k.centre, centre)
	r.set.Project(k.centre, k.scratch)
	r.locate(k.here, k.centre)
	r.locate(k.offset, s.Point)
	for j := range k.radii {
		k.radii[j] = k.limitRadius(j, max(floats.Distance(k.here, k.offset, 2), minRadius*r.exploration))
	}
}

// Rearrange keeps the numbers if the coordinates and the number of axes are the same.
// Otherwise the key starts again from its point.
func (r *Rule) Rearrange(to, from *step.State, source []int) {
	if len(to.Head) == len(from.Head) && len(to.Rows) == len(from.Rows) && slices.IsSorted(source) && source[0] == 0 {
		copy(to.Head, from.Head)
		copy(to.Rows, from.Rows)
	}
}

// start forgets everything, and scouts around the point x.
func (k *key) start(x []float64) {
	*k.head = head{probes: k.probes, history: historyHead{hold: max(1, k.history.hold)}}
	copy(k.centre, x)
	copy(k.target, x)
	// The probes along all axes add up, so each starts narrower where there are more.
	radius := maxRadius * k.exploration * math.Sqrt(2.5/float64(len(k.axes)))
	for j := range k.radii {
		k.radii[j] = k.limitRadius(j, radius)
	}
	k.forget()
}

// forget drops the fit, and keeps the centre where it is until a new one can be trusted.
func (k *key) forget() {
	k.fit.reset()
	k.guard, k.scouts = guard{}, scouts{left: float64(2*len(k.axes) + bestScouts)}
}

// refit restates the fit for axes of new lengths, and for the centre's projection into
// the new set. It reports false if the set has changed too much for the fit to help.
func (k *key) refit(lengths []float64) bool {
	for j, length := range lengths {
		factor := length / k.lengths[j]
		if !(factor > 0.1 && factor < 10) {
			return false
		}
		k.fit.stretch(j, factor)
		k.radii[j] = k.limitRadius(j, k.radii[j]/factor)
	}
	k.locate(k.here, k.centre)
	k.set.Project(k.centre, k.scratch)
	k.locate(k.move, k.centre)
	for j, y := range k.move {
		if !(math.Abs(y-k.here[j]) < 1) {
			return false
		}
		k.fit.recentre(j, y-k.here[j])
	}
	return true
}

// Step credits the loss to the point that the event gives, or else to that of its round.
func (r *Rule) Step(s *step.State, f *step.Feedback, w *step.Scratch) {
	var k key
	r.view(&k, s, w)
	// The point is recorded only now, because max_move may have stopped it short of the target.
	r.locate(k.offset, s.Point)
	k.history.record(k.offset, k.published)
	played := k.move
	if f.Played != nil {
		r.locate(played, f.Played)
	} else {
		k.history.cover(float64(f.Delay))
		played = k.history.find(float64(s.Round - f.Delay))
	}
	// Every point of the set is within one width of the origin.
	if len(played) > 0 && vec.Finite(played) && floats.Norm(played, math.Inf(1)) < 2 {
		k.learn(played, f)
	}
	k.published = float64(s.Round + 1)
	k.play(s)
}

func (k *key) learn(played []float64, f *step.Feedback) {
	loss, stale := k.guard.admit(f.Loss, k.fit.fitHead)
	if stale {
		k.forget()
		loss, _ = k.guard.admit(f.Loss, k.fit.fitHead)
	}
	f.Clipped = loss != f.Loss
	if k.fit.count == 0 {
		k.fit.weights[0] = loss
	}
	// Many losses of one point share the fit's error there, which is no sign of drift.
	fresh := k.fit.count == 0 || !slices.Equal(played, k.previous)
	copy(k.previous, played)

	k.locate(k.here, k.centre)
	k.fit.expand(k.basis, floats.SubTo(k.offset, played, k.here))
	surprise := k.fit.observe(k.basis, loss-vec.Dot(k.fit.weights, k.basis), k.gain)
	if fresh {
		k.fit.adaptDrift(surprise)
		if k.fit.shocked(surprise) {
			for j, r := range k.radii {
				k.radii[j] = k.limitRadius(j, max(r, reopenRadius*k.exploration))
			}
			k.forget()
			return
		}
	}
	k.fit.fade(k.radii)
	switch {
	case k.scouts.left > 0 && fresh:
		k.scout(loss)
	case k.scouts.left == 0 && k.fit.noise > 0:
		k.descend()
	}
}
