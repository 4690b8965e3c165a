package learner

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/learner/internal/vec"
	"github.com/ogd/ogd/learner/rule"
)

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
		w.gradient = vec.Resize(w.gradient, len(in.Features))
		in.Gradient = floats.ScaleTo(w.gradient, w.slope*in.Weight, in.Features)
	} else if f.GivesWeight() {
		floats.Scale(in.Weight, in.Gradient)
	}
	if measure(in); !(in.Square <= MaxMagnitude*MaxMagnitude) {
		return cmp.Or(f.Gradient.check("gradient"), errOverflow())
	}
	if played != nil {
		l.regret.chargePlayed(p, played, w)
	} else if in.Delay > 0 || f.Played.given() {
		l.regret.unknown = true
	}
	if in.Level = 0; p.centred {
		if mean := centre(in.Gradient); form == formGradient {
			in.Level = math.Abs(mean)
		}
		measure(in)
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

// negligible is the norm below which a gradient counts as zero, because a step
// size that is divided by it would overflow.
const negligible = 1e-250

// measure sets the gradient's norm.
func measure(in *rule.Feedback) {
	in.Square = vec.Dot(in.Gradient, in.Gradient)
	if in.Norm = vec.Norm(in.Gradient, in.Square); in.Norm < negligible {
		clear(in.Gradient)
		in.Norm = 0
	}
}

// centre subtracts the mean from a gradient. On a simplex that changes neither
// the regret nor a projected step, but a common offset would swell the norm and
// so shrink every step size.
func centre(g []float64) (mean float64) {
	// Taking off one element first leaves exact zeros where all are equal.
	first, sum := g[0], 0.0
	for i := range g {
		g[i] -= first
		sum += g[i]
	}
	floats.AddConst(-sum/float64(len(g)), g)
	return first + sum/float64(len(g))
}
