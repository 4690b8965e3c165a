package learner

import (
	"cmp"
	"math"
	"strings"

	"github.com/ogd/ogd/learner/field"
	"github.com/ogd/ogd/learner/loss"
	"github.com/ogd/ogd/learner/rule"
	"github.com/ogd/ogd/learner/set"
)

// plan is all that is constant about a key: its model, with the set and the rule
// built for its shape and its overrides. It is immutable, and most keys of a model share one.
//
// A dense plan with no shape has no set and no rule yet. A sparse plan never has
// a shape; its set, origin and start have one dimension, which stands for all.
type plan struct {
	shape
	model       *Model
	sparse      bool
	own         overrides // what the key has chosen
	ownJSON     string
	inForce     overrides // with the model's and the defaults filled in
	inForceJSON string
	ruleText    string // inForce.Rule as it is stored
	index       map[string]int
	indicator   []bool // which coordinates are categories; nil if none is

	set     set.Set
	centred bool      // whether the set ignores a gradient's mean
	blends  bool      // see [plan.blendsForecasts]
	origin  []float64 // a point of the set, from which regret's sums are taken
	start   []float64

	problem       rule.Problem
	rule          rule.Rule
	input         rule.Input
	layout        rule.Layout
	layoutVersion int
	predictor     rule.Predictor     // nil unless the rule is one
	asker         rule.Asker         // likewise
	bounder       rule.RegretBounder // nil unless regret and its bound are finite
	contextual    rule.Contextual    // nil unless the rule is one
	maxFeatures   int                // that a contextual rule has room for
	modulus       float64

	shared    bool
	sizeBytes int
}

func (m *Model) newPlan(s shape, own overrides) (*plan, error) {
	if s.n > MaxDimension {
		return nil, field.Errorf("dimension", "there are %d coordinates; give at most %d, or use sparse", s.n, MaxDimension)
	}
	p := &plan{model: m, shape: shape{n: s.n}, sparse: m.spec.Sparse, own: own}
	p.inForce = overrides{Set: cmp.Or(own.Set, m.spec.Set), Rule: cmp.Or(own.Rule, m.spec.Rule)}
	if own != (overrides{}) {
		p.ownJSON = canonical(own)
	}
	if err := p.name(s.names); err != nil {
		return nil, err
	}
	if err := p.buildSet(); err != nil {
		return nil, err
	}
	if err := p.buildRule(); err != nil {
		return nil, err
	}
	p.inForceJSON, p.ruleText = canonical(p.inForce), ruleText(p.inForce.Rule)
	// A set keeps a few vectors and any matrices, of which a rule may hold a second
	// copy. Its spec is held as text and as values.
	p.sizeBytes += 768 + 8*8*p.n + 16*len(p.inForceJSON) + matrixRows(p.inForce.Set)*(128+2*8*p.n)
	return p, nil
}

// matrixRows returns how many rows the matrices of a set have.
func matrixRows(s *set.Spec) int {
	if s == nil {
		return 0
	}
	return len(s.Matrix) + len(s.A) + len(s.AEq)
}

func (p *plan) name(names []string) (err error) {
	for i, name := range names {
		p.names = append(p.names, strings.Clone(name))
		p.sizeBytes += namesBytes(1, len(name))
		if p.model.isCategory(name) {
			if p.indicator == nil {
				p.indicator = make([]bool, p.n)
			}
			p.indicator[i] = true
		}
	}
	p.index, err = indexOf(p.names)
	return err
}

func (p *plan) buildSet() (err error) {
	spec, n := p.inForce.Set, p.n
	if p.sparse {
		if n = 1; spec != nil && (spec.Type != "box" || !isNumber(spec.Lower) || !isNumber(spec.Upper)) {
			return field.Errorf("set", "a sparse model takes no set, or a box whose lower and upper are single numbers")
		}
	} else if len(p.model.categorical) > 0 && p.model.loss != nil && p.n > 0 && p.names == nil {
		return field.Errorf("categorical", "categorical features need named coordinates; give names in place of a dimension or arrays")
	}
	if n == 0 {
		return nil
	}
	if p.set, err = set.New(spec, n, p.names); err != nil {
		return field.Under("set", err)
	}
	_, p.centred = p.set.(*set.Simplex)

	var w set.Scratch
	p.origin = make([]float64, n)
	p.set.Start(p.origin, &w)
	p.blends = p.blendsForecasts()
	if p.start = p.origin; p.model.spec.Start == nil {
		return nil
	}
	if p.start, err = p.model.spec.Start.Resolve(n, p.names, math.NaN()); err != nil {
		return field.Errorf("start", "start %w", err)
	}
	for i, v := range p.start {
		if math.IsNaN(v) {
			p.start[i] = p.startOfNew(p.origin, i)
		}
	}
	p.set.Project(p.start, &w)
	return nil
}

// startOfNew returns the value for coordinate i when only others are given: what
// it has in fallback, except that on a simplex it takes nothing from them.
func (p *plan) startOfNew(fallback []float64, i int) float64 {
	if p.centred {
		return 0
	}
	return fallback[min(i, len(fallback)-1)]
}

func (p *plan) buildRule() (err error) {
	o := p.outline()
	if advice := loss.TraitsOf(o.Loss).SetAdvice; advice != "" && !o.Bounded {
		return field.Errorf("loss.type", "loss %s has no minimum on an unbounded set; %s", o.Loss, advice)
	}
	if p.inForce.Rule == nil {
		p.inForce.Rule = p.defaultRule(o)
	}
	if err := p.inForce.Rule.Serves(o); err != nil {
		return field.Under("rule", err)
	}
	p.input, p.layoutVersion = p.inForce.Rule.Input(), p.inForce.Rule.LayoutVersion()
	if p.set == nil {
		return nil
	}
	if p.input == rule.Outcomes && !hasShares(p.set) {
		return field.Errorf("set", "rule %s shares out a total among options, so it needs a total above 0 and no lower bound below 0", p.inForce.Rule.Type)
	}
	p.problem = rule.Problem{Set: p.set, Dimension: p.n, Sparse: p.sparse, Loss: p.model.loss}
	if limit := p.model.maxMove; limit != nil {
		p.problem.MaxMove = limit.appendLimits(nil, p.shape)
	}
	if p.rule, err = rule.New(p.inForce.Rule, p.problem); err != nil {
		return field.Under("rule", err)
	}
	p.layout = p.rule.Layout()
	p.predictor, _ = p.rule.(rule.Predictor)
	p.asker, _ = p.rule.(rule.Asker)
	if p.contextual, _ = p.rule.(rule.Contextual); p.contextual != nil {
		p.maxFeatures = p.featureLimit()
	}
	if curved, ok := p.rule.(rule.StronglyConvex); ok {
		p.modulus = curved.Modulus()
	}
	if o.Bounded || p.modulus > 0 {
		p.bounder, _ = p.rule.(rule.RegretBounder)
	}
	return nil
}

// defaultRule returns the rule for a key when neither it nor its model names one.
func (p *plan) defaultRule(o rule.Outline) *rule.Spec {
	if former := cmp.Or(p.own.Default, p.model.formerDefault); former != nil && former.Serves(o) == nil {
		return former
	}
	return rule.Default(o)
}

func (p *plan) outline() rule.Outline {
	o := rule.Outline{Sparse: p.sparse}
	if spec := p.inForce.Set; p.set != nil && spec != nil {
		o.Set, o.Bounded = spec.Type, !math.IsInf(p.set.Diameter(), 1)
	} else if spec != nil {
		o.Set, o.Bounded = spec.Type, spec.Bounded()
	}
	if spec := p.model.spec.Loss; spec != nil {
		o.Loss = spec.Type
	}
	return o
}

// admits reports whether a feature of a new name may become a coordinate.
func (p *plan) admits(name string) bool {
	return p.inForce.Set == nil && len(p.model.spec.Coordinates) == 0 || p.model.isCategory(name)
}

// sums returns how many of regret's sums a key of n coordinates keeps.
func (p *plan) sums(n int) int {
	if p.bounder == nil {
		return 0
	}
	return n
}
