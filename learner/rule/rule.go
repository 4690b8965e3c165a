// Package rule holds the update rules: the ways in which feedback moves a point.
//
// A [Rule] is immutable and shared by every key of a model. What differs between
// keys is a [State], which is only numbers, so that one codec stores every rule.
// Package learner checks events, takes gradients and counts regret; a rule does
// none of these. To add a rule, write its file and give it a row in table.go.
package rule

import (
	"github.com/ogd/ogd/learner/loss"
	"github.com/ogd/ogd/learner/rule/step"
	"github.com/ogd/ogd/learner/set"
)

// Rule moves a key's point. Its methods depend on nothing but their arguments,
// and allocate nothing once the scratch space has grown. They need not guard
// against overflow: the caller discards a step that leaves a number not finite.
type Rule interface {
	// Layout says how many numbers the rule keeps for a key.
	Layout() Layout

	// Begin makes the state agree with its Point, which lies in the set. Head
	// and Rows are zero for a new key. After a change of set or of coordinates
	// they are carried over, with zero rows for new coordinates; the rule then
	// keeps its step size and starts its bound again.
	Begin(s *State, w *Scratch)

	// Step learns from f and leaves the next point to play in s.Point. The
	// model's max_move may then pull that back, so the next Step can find in s.Point,
	// which is always the point really played, less of a move than it asked for.
	Step(s *State, f *Feedback, w *Scratch)
}

// RegretBounder is a rule whose regret a theorem bounds.
type RegretBounder interface {
	// Bound returns the most that regret can be over the steps since Begin.
	// It must hold when steps are shortened, given the cost that [Problem.Shorten] returns.
	Bound(s *State) float64
}

// Restrainable is a rule that must know when max_move has held its point back.
type Restrainable interface {
	// Restrain tells that s.Point stopped short of wanted, which the rule left there.
	Restrain(s *State, wanted []float64)
}

// StronglyConvex is a rule that assumes every loss to be strongly convex.
type StronglyConvex interface {
	// Modulus returns the least curvature that the rule assumes.
	Modulus() float64
}

// Predictor is a rule that learns from features and labels by itself, and keeps
// an intercept. It is given no gradient.
type Predictor interface {
	// Predict returns the intercept plus Point·Features, with the rule's own
	// stand-ins for missing features.
	Predict(s *State, f *Feedback) float64
	// Intercept returns the intercept in the label's units.
	Intercept(s *State) float64
	// SetIntercept gives a new key's state an intercept. Begin follows.
	SetIntercept(s *State, intercept float64)
}

// Estimator is a rule that learns from the outcomes of single options. Every rule
// whose input is [Outcomes] is one.
type Estimator interface {
	// Estimate returns the total weight of the outcomes that an option has had, and
	// the loss that the rule now expects of it, which means nothing if count is 0.
	Estimate(s *State, option int) (count, loss float64)
}

// Contextual is a rule that learns from outcomes, and takes features with them. A key's
// features are not its coordinates, so they have numbers of their own in State.Context.
// While that is not nil, Feedback has every feature's value, Missing and Indicator.
type Contextual interface {
	// ContextLayout returns the size of a context: a head, and then a row for each option.
	// When features join, zeros are appended to the head and to each row.
	ContextLayout(features int) Layout
	// Shares writes the point for the features of f to shares, and changes no state.
	Shares(shares []float64, s *State, f *Feedback, w *Scratch)
}

// Asker is a rule that takes note of the predictions that it is asked for.
type Asker interface {
	// Asked is told of a prediction for the features of f. It may change only
	// s.Head, and neither the intercept nor any prediction.
	Asked(s *State, f *Feedback)
}

// Leaner is a Predictor whose keys can lean on a common model, and learn only how they
// differ from it. A key that leans, and is stepped with no pool, stands alone from then on.
type Leaner interface {
	// PoolSize returns the length of a pool's Blend.
	PoolSize() int
	// Leans reports whether a key leans, or may begin to. AtStart tells whether its
	// point and intercept are still those of a new key.
	Leans(s *State, atStart bool) bool
	// Recognises reports whether a key that leans has learnt from no other pool.
	Recognises(s *State, pool *Pool) bool
	// Lean brings a key's point and intercept up to date with the pool.
	Lean(s *State, pool *Pool, w *Scratch)
	// StandAlone makes a key go on by itself from its point and intercept.
	StandAlone(s *State, w *Scratch)
}

// Rearranger is a rule whose numbers are not simply one row for each coordinate.
type Rearranger interface {
	// Rearrange fills the zeroed Head and Rows of to, whose coordinate i was
	// coordinate source[i] of from, or is new if source[i] is -1.
	Rearrange(to, from *State, source []int)
}

// Heir is a rule that can go on from the state of another, as a new default must
// from the one before it.
type Heir interface {
	// Inherit fills the zeroed Head and Rows of to from the state of an earlier type
	// of rule, in the same set and at the same Point. It reports false, and writes
	// nothing, unless it keeps that rule's step size and its Bound goes on covering
	// that rule's steps. Begin is not called.
	Inherit(to, from *State, earlier string) bool
}

// Upgrader is a rule whose layout has changed since it was first released. A rule
// that changes the size or meaning of its numbers must raise the layout version in
// its row of the table, and implement this, or stored keys could not be read.
type Upgrader interface {
	// EarlierLayout returns the layout of an earlier version.
	EarlierLayout(version int) Layout
	// Upgrade fills the zeroed Head and Rows of to from a state in an earlier
	// version's layout. Both have the same Point, which it must leave as it is.
	// Begin is not called.
	Upgrade(to, from *State, version int, w *Scratch)
}

type (
	// Layout is the size of a rule's state.
	Layout = step.Layout
	// State is one key as its rule sees it.
	State = step.State
	// Feedback is one checked event.
	Feedback = step.Feedback
	// Scratch is working space for one goroutine.
	Scratch = step.Scratch
	// Pool is what the keys of a shared model learn together.
	Pool = step.Pool
)

// Problem is what a rule is built to serve.
type Problem struct {
	// Set is the feasible set. For a sparse model it is a box of one dimension,
	// which bounds every coordinate.
	Set       set.Set
	Dimension int
	Sparse    bool
	Loss      loss.Loss // nil if the model takes only gradients
	// MaxMove is how far one step may move each coordinate. It is nil if the model
	// has no limit, or is sparse. The caller enforces it.
	MaxMove []float64
}

// limits returns the bounds of a box's coordinate i. The one pair of bounds of
// a sparse model stands for every coordinate.
func limits(box *set.Box, i int) (lower, upper float64) {
	i = min(i, len(box.Lower)-1)
	return box.Lower[i], box.Upper[i]
}

// confine returns the value nearest to x that a box allows its coordinate i.
func confine(box *set.Box, i int, x float64) float64 {
	lower, upper := limits(box, i)
	return min(max(x, lower), upper)
}

// side returns the range of a box's coordinate i.
func side(box *set.Box, i int) float64 {
	lower, upper := limits(box, i)
	return upper - lower
}
