package learner

import (
	"cmp"

	"github.com/ogd/ogd/learner/rule"
)

// Format 1 differs from format 2 in its header, which has no rule and tells by
// flags what follows:
//
//	flags                 a byte
//	seed, round, steps    counts
//	own set and rule      text, if format1Own
//	shape                 if format1Shape
//
// The regret's sums and the numbers are the same, and so are the sections, which
// have no tags. Every rule had layout 1.
const (
	format1Own = 1 << iota
	format1Shape
	format1Totals
	format1UnknownRegret
	format1FlagsEnd
)

// readFormat1Header returns the header, and the tags that the sections lack.
func (m *Model) readFormat1Header(d *decoder) (h header, tags []byte) {
	flags := d.count(format1FlagsEnd - 1)
	h, tags = header{layout: 1}, []byte{}
	h.readCounts(d)
	if flags&format1Own != 0 {
		h.own = d.bytes()
	}
	if h.hasShape = flags&format1Shape != 0; h.hasShape {
		h.shape = d.shape()
	}
	if flags&format1Totals != 0 {
		tags = append(tags, tagTotals)
	}
	if flags&format1UnknownRegret != 0 {
		tags = append(tags, tagUnknownRegret)
	}
	if m.spec.Sparse {
		tags = append(tags, tagVocabulary)
	}
	return h, tags
}

// Format1Rule is like [Model.Rule], as the defaults of stored format 1 had it.
func (m *Model) Format1Rule() ResolvedRule {
	return ResolvedRule{Spec: *cmp.Or(m.spec.Rule, rule.Format1Default(m.first.outline())), Layout: 1}
}

// format1RuleText returns the rule that a key with this plan had in format 1.
func (p *plan) format1RuleText() string {
	if p.own.Rule != nil || p.model.spec.Rule != nil {
		return p.ruleText
	}
	return ruleText(rule.Format1Default(p.outline()))
}
