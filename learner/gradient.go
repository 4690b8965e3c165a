package learner

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/learner/internal/vec"
	"github.com/ogd/ogd/learner/loss"
)

// mostOvershoot limits the slope of a loss for counts, in multiples of the label plus 1.
// That slope grows exponentially with the score, and one early overshoot would set a
// rule's scale for good. A rule that bounds its regret needs the true slope.
const mostOvershoot = 100

// takeGradient leaves in w.feedback the gradient at the played point, and adds
// it to the regret's sums.
func (l *Learner) takeGradient(f *Feedback, form form, w *Scratch) (err error) {
	p, in := l.plan, &w.feedback
	var played []float64
	if f.Played.given() {
		if played, err = l.readPlayed(&f.Played, w); err != nil {
			return err
		}
	}
	if form == formExample {
		if played != nil {
			score := vec.Dot(played, in.Features)
			if err := p.model.loss.Check(score); err != nil {
				return refuse(CodeDomain, "at the played point, %v", err)
			}
			_, w.slope = p.model.loss.At(score, in.Label)
		}
		if p.model.traits.Family == loss.LogMean && p.bounder == nil {
			w.slope = min(w.slope, mostOvershoot*(in.Label+1))
		}
		w.gradient = vec.Resize(w.gradient, len(in.Features))
		in.Gradient = floats.ScaleTo(w.gradient, w.slope*in.Weight, in.Features)
	} else if in.Features = nil; f.GivesWeight() {
		floats.Scale(in.Weight, in.Gradient)
	}
	if in.Measure(); !(in.Square <= MaxMagnitude*MaxMagnitude) {
		return cmp.Or(f.Gradient.check("gradient"), errOverflow())
	}
	if played != nil {
		l.regret.chargePlayed(p, played, w)
	} else if in.Delay > 0 && f.Predicted == nil || f.Played.given() {
		l.regret.unknown = true
	}
	// On a simplex the mean changes neither the regret nor a projected step, but it
	// would swell the norm and so shrink every step size.
	if in.Level = 0; p.centred {
		if mean := vec.Centre(in.Gradient); form == formGradient {
			in.Level = math.Abs(mean)
		}
		in.Measure()
	}
	if p.bounder != nil {
		l.regret.add(p, w)
	}
	return nil
}

// readPlayed returns the played point in order. It returns nil if the key is
// sparse, since such a key's steps do not publish its whole point.
func (l *Learner) readPlayed(v *Vector, w *Scratch) ([]float64, error) {
	if err := v.check("point"); err != nil || l.plan.sparse {
		return nil, err
	}
	w.played = vec.Resize(w.played, l.plan.n)
	partial, _, err := l.plan.arrange(w.played, v, "point", &w.reader)
	for i := 0; partial && i < l.plan.n; i++ {
		// A coordinate that can have joined since the point was played counts as 0.
		if w.missing[i] = w.missing[i] && !l.plan.admits(l.plan.names[i]); w.missing[i] {
			return nil, l.plan.leftOut("point", &w.reader)
		}
	}
	return w.played, err
}
