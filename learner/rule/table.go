package rule

import (
	"slices"

	"github.com/ogd/ogd/learner/field"
	"github.com/ogd/ogd/learner/loss"
	"github.com/ogd/ogd/learner/rule/arms"
	"github.com/ogd/ogd/learner/rule/auto"
	"github.com/ogd/ogd/learner/rule/balance"
	"github.com/ogd/ogd/learner/set"
)

// Outline is what must be known of a model to choose its rule. It can be told
// before the dimension is known.
type Outline struct {
	Set     string // the set's type; "" for the whole space
	Bounded bool
	Loss    string // the loss's type; "" for none
	Sparse  bool
}

// Input is the kind of feedback that a rule learns from.
type Input int

// The kinds of feedback.
const (
	Gradients Input = iota // a gradient, or features from which to take one
	Examples               // features and a label
	Losses                 // the loss alone
	Outcomes               // the option that was chosen, and its loss
)

// need is a condition that a rule puts on the model.
type need struct {
	what string
	met  func(Outline) bool
}

var (
	anySet        = need{"", func(Outline) bool { return true }}
	boundedSet    = need{"a bounded set", func(o Outline) bool { return o.Bounded }}
	boxOrNoSet    = need{"a box or no set", func(o Outline) bool { return o.Set == "" || o.Set == "box" }}
	boundedBox    = need{"a box with both bounds", func(o Outline) bool { return o.Set == "box" && o.Bounded }}
	aSimplex      = need{"a simplex", func(o Outline) bool { return o.Set == "simplex" }}
	noLoss        = need{"a bounded set and no loss function", func(o Outline) bool { return o.Bounded && o.Loss == "" }}
	options       = need{"a simplex and no loss function", func(o Outline) bool { return o.Set == "simplex" && o.Loss == "" }}
	boundedLabels = need{"a bounded set, and a loss that takes labels", func(o Outline) bool {
		family := loss.TraitsOf(o.Loss).Family
		return o.Bounded && o.Loss != "" && family != loss.Cost && family != loss.Growth
	}}
	labelsOnly = need{"no set, and a loss that takes labels", func(o Outline) bool {
		return o.Set == "" && auto.Learns(loss.TraitsOf(o.Loss).Family)
	}}
)

// kind is one row of the table of rules.
type kind struct {
	name               string
	layout             int      // the version of the rule's stored numbers; see [Upgrader]
	required, optional []string // settings
	needs              need
	sparse             bool // whether a step can leave the other coordinates alone
	input              Input
	costs              bool // whether it refuses a negative loss
	build              func(*Spec, Problem) (Rule, error)
}

var table = []kind{
	{name: "adaptive", layout: 1, needs: boundedSet, build: newAdaptive},
	{name: "adagrad", layout: 1, needs: boundedBox, sparse: true, build: newAdagrad},
	{name: "arms", layout: 1, needs: options, input: Outcomes, build: newArms},
	{name: "auto", layout: 2, needs: labelsOnly, sparse: true, input: Examples, build: newAuto},
	{name: "balance", layout: 1, needs: options, input: Outcomes, costs: true, build: newBalance},
	{name: "bandit", layout: 2, optional: []string{"exploration"}, needs: noLoss, input: Losses, build: newBandit},
	{name: "blend", layout: 1, needs: boundedLabels, build: newBlend},
	{name: "coin", layout: 1, needs: anySet, sparse: true, build: newCoin},
	{name: "constant", layout: 1, required: []string{"rate"}, needs: anySet, sparse: true, build: newConstant},
	{name: "decaying", layout: 1, required: []string{"gradient_bound"}, needs: boundedSet, build: newDecaying},
	{name: "exponentiated", layout: 1, optional: []string{"rate"}, needs: aSimplex, build: newExponentiated},
	{name: "fixed_horizon", layout: 1, required: []string{"horizon", "gradient_bound"}, needs: boundedSet, build: newFixedHorizon},
	{name: "ftrl", layout: 1, optional: []string{"rate", "l1", "l2"}, needs: boxOrNoSet, sparse: true, build: newFTRL},
	{name: "gradual", layout: 1, needs: boundedSet, sparse: true, build: newGradual},
	{name: "strongly_convex", layout: 1, required: []string{"modulus"}, needs: anySet, build: newStronglyConvex},
	{name: "tracking", layout: 2, needs: boundedSet, build: newTracking},
}

func kindOf(name string) *kind {
	if i := slices.IndexFunc(table, func(k kind) bool { return k.name == name }); i >= 0 {
		return &table[i]
	}
	return nil
}

// Types returns the name of every rule.
func Types() []string {
	names := make([]string, len(table))
	for i, k := range table {
		names[i] = k.name
	}
	return names
}

// Default returns the rule for a model that names none.
func Default(o Outline) *Spec {
	switch {
	case loss.TraitsOf(o.Loss).Family == loss.Growth && aSimplex.met(o):
		return &Spec{Type: "exponentiated", Rate: new(0.05)}
	case boundedLabels.met(o) && !o.Sparse:
		return &Spec{Type: "blend"}
	case o.Bounded:
		return &Spec{Type: "gradual"}
	case labelsOnly.met(o):
		return &Spec{Type: "auto"}
	}
	return &Spec{Type: "coin"}
}

// Serves checks that s is valid and can serve a model. The error names a rule
// that can.
func (s *Spec) Serves(o Outline) error {
	if err := s.Validate(); err != nil {
		return err
	}
	switch k := kindOf(s.Type); {
	case o.Sparse && !k.sparse:
		return field.Errorf("type", "rule %s cannot serve a sparse model; use %s", s.Type, Default(o).Type)
	case !k.needs.met(o):
		return field.Errorf("type", "rule %s needs %s; for this model use %s", s.Type, k.needs.what, Default(o).Type)
	}
	return nil
}

// Input returns the kind of feedback that a valid rule learns from.
func (s *Spec) Input() Input { return kindOf(s.Type).input }

// NeedsCosts reports whether a valid rule learns only from losses that are not negative.
func (s *Spec) NeedsCosts() bool { return kindOf(s.Type).costs }

// LayoutVersion returns the version of the numbers that a valid rule keeps for a key.
func (s *Spec) LayoutVersion() int { return kindOf(s.Type).layout }

// New builds a rule for a problem that it serves, as [Spec.Serves] tells.
func New(s *Spec, p Problem) (Rule, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	return kindOf(s.Type).build(s, p)
}

func newArms(_ *Spec, p Problem) (Rule, error) { return arms.New(p.Set.(*set.Simplex)), nil }

func newBalance(_ *Spec, p Problem) (Rule, error) { return balance.New(p.Set.(*set.Simplex)), nil }

func newAuto(_ *Spec, p Problem) (Rule, error) {
	if p.Sparse {
		return auto.NewSparse(p.Loss), nil
	}
	return auto.NewDense(p.Loss, p.Dimension), nil
}
