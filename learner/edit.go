package learner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ogd/ogd/learner/rule"
	"github.com/ogd/ogd/learner/set"
)

// Limits on an ellipsoid or a polytope that is given to [Learner.Configure]. A key's
// own set is built again whenever the key is restored, and other keys wait for that.
const (
	MaxOwnMatrixDimension = 256
	MaxOwnMatrixCells     = 256 * 256 // rows times coordinates
)

// Reset proposes [Learner.ResetWithIntercept].
func (p *Proposal) Reset(point Vector, intercept float64) error {
	l := &p.next
	l.round++
	if err := l.restart(point, intercept, p.w); err != nil {
		return err
	}
	l.rememberReset()
	switch _, kept := l.Intercept(); {
	case kept || intercept == 0:
		return nil
	case l.plan.rule == nil:
		return refuse(CodeDimension, "the key has no coordinates yet, so a reset with an intercept also needs a point")
	}
	return refuse(CodeFeedback, "the reset has an intercept, but rule %s keeps none; leave it out", l.plan.inForce.Rule.Type)
}

// Seed makes a new key go on from a point that was published for a round, when
// the rest of its state is lost. Its step size and regret start again.
func (l *Learner) Seed(round int64, point Vector, intercept float64, w *Scratch) error {
	if round < 1 || round > maxRound {
		return refuse(CodeRound, "round is %d; rounds count from 1", round)
	}
	if len(point.Values) == 0 {
		point = Vector{}
	}
	next := *l
	next.round = round
	if point.Names != nil && len(point.Names) == len(point.Values) && !l.plan.sparse {
		// The key may have grown since it started.
		p, err := l.plan.reshaped(l.plan.model.shapeFor(named(point.Names)))
		if err != nil {
			return err
		}
		next.plan = p
	}
	if err := next.restart(point, intercept, w.orNew()); err != nil {
		return err
	}
	*l = next
	return nil
}

// Configure proposes [Learner.Configure].
func (p *Proposal) Configure(s *set.Spec, r *rule.Spec) error {
	if s == nil && r == nil {
		return refuse(CodeModel, "configure needs a set, a rule or both")
	}
	l := &p.next
	own := l.plan.own.chosen()
	configured, err := l.plan.configured(overrides{Set: cmp.Or(s, own.Set), Rule: cmp.Or(r, own.Rule)})
	if err != nil {
		return refuse(CodeModel, "%v", err)
	}
	l.round++
	if l.change(configured, p.w); !l.finite() {
		return errOverflow()
	}
	return nil
}

func (p *plan) configured(wanted overrides) (*plan, error) {
	s := p.shape
	if s.n == 0 && !p.sparse {
		s.n, s.names = wanted.Set.Shape()
	}
	// The size is checked first, because to validate a set is to build it.
	if err := checkOwnSetSize(wanted.Set, s.n); err != nil {
		return nil, err
	}
	if err := wanted.validate(); err != nil {
		return nil, err
	}
	own, err := parseOverrides([]byte(canonical(wanted)))
	if err != nil {
		return nil, err
	}
	return p.model.planFor(s, own)
}

// checkOwnSetSize refuses a set that is too large to be the own set of a key with n
// coordinates, or with as many as the set's longest vector.
func checkOwnSetSize(s *set.Spec, n int) error {
	n = max(n, s.LongestVector())
	if n > MaxDimension {
		return fmt.Errorf("the set has %d coordinates, above the limit of %d", n, MaxDimension)
	}
	if rows := matrixRows(s); rows > 0 && (n > MaxOwnMatrixDimension || n*rows > MaxOwnMatrixCells) {
		return fmt.Errorf("the set has %d rows of %d coordinates, and a key's own set may have %d coordinates and %d cells; put a larger set in the model",
			rows, n, MaxOwnMatrixDimension, MaxOwnMatrixCells)
	}
	return nil
}

// restart checks a point from an event, and begins from it.
func (l *Learner) restart(point Vector, intercept float64, w *Scratch) (err error) {
	p := l.plan
	switch err = point.check("point"); {
	case err != nil:
		return err
	case !inRange(intercept):
		return outOfRange("intercept", intercept)
	case !point.given():
	case p.sparse:
		if point.Names == nil || len(point.Names) > p.model.maxCoordinates {
			return refuse(CodeDimension, "the point of a sparse key is given by name, with at most %d coordinates", p.model.maxCoordinates)
		}
		if _, err := indexOf(point.Names); err != nil {
			return refuse(CodeCoordinate, "point: %v", err)
		}
		point.Names = slices.Clone(point.Names)
		for i, name := range point.Names {
			point.Names[i] = strings.Clone(name)
		}
	case len(point.Values) == 0:
		return refuse(CodeDimension, "point is empty; leave it out to go back to the start")
	default:
		if p.n == 0 {
			if p, err = p.reshaped(shape{len(point.Values), point.Names}); err != nil {
				return err
			}
		}
		ordered := make([]float64, p.n)
		if err := p.arrangeAll(ordered, &point, "point", &w.reader); err != nil {
			return err
		}
		point = Vector{Values: ordered}
	}
	if l.begin(p, point, intercept, w); !l.finite() {
		return errOverflow()
	}
	return nil
}

// begin gives the key a plan and a fresh rule, at the projection of a checked
// point that is in order, or else at the start.
func (l *Learner) begin(p *plan, point Vector, intercept float64, w *Scratch) {
	l.allocate(p, point.Names)
	if p.rule == nil {
		return
	}
	s := l.view(w)
	if point.given() {
		copy(s.Point, point.Values)
		p.project(s.Point, w)
	} else {
		copy(s.Point, p.start)
	}
	if p.predictor != nil {
		p.predictor.SetIntercept(s, intercept)
	}
	p.rule.Begin(s, &w.rule)
	l.noteIntercept(w)
}

func (p *plan) project(x []float64, w *Scratch) {
	if !p.sparse {
		p.set.Project(x, &w.rule.Set)
		return
	}
	for i := range x {
		p.set.Project(x[i:i+1], &w.rule.Set)
	}
}
