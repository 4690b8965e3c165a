package rule

import (
	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/learner/field"
	"github.com/ogd/ogd/learner/rule/surface"
	"github.com/ogd/ogd/learner/set"
)

// defaultExploration is the setting exploration of a bandit that gives none.
const defaultExploration = 0.9

// newBandit returns a rule that learns from the loss alone. A set of few dimensions
// gets a quadratic fit, whose cost grows with their square. Any other gets the
// one-point gradient estimate, whose cost is that of a projection.
func newBandit(s *Spec, p Problem) (Rule, error) {
	even, units := set.Even(p.Set, p.Dimension)
	interior, ok := even.Interior()
	if !ok {
		return nil, field.Errorf("type", "rule bandit needs a set with room to explore in; widen the set, or send gradients to adaptive")
	}
	problem := surface.Problem{
		Set: p.Set, Even: even, Units: units, Interior: interior,
		Exploration: orDefault(s.Exploration, defaultExploration), MaxMove: p.MaxMove,
	}
	if fitted, ok := surface.New(problem); ok {
		return fittedBandit{fitted}, nil
	}
	return newOnePoint(p, even, units, interior, problem.Exploration), nil
}

// fittedBandit takes over the keys of layout 1, in which onePoint served every set.
type fittedBandit struct{ *surface.Rule }

func (fittedBandit) EarlierLayout(int) Layout { return onePointLayout }

// Upgrade starts a fit around the iterate that the key had reached.
func (r fittedBandit) Upgrade(to, from *State, _ int, w *Scratch) {
	r.Resume(to, floats.SubTo(make([]float64, len(from.Point)), from.Point, from.Rows), w)
}
