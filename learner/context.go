package learner

import (
	"slices"
	"strings"

	"github.com/ogd/ogd/learner/internal/vec"
	"github.com/ogd/ogd/learner/rule"
)

// Limits on the features that come with outcomes. Each value of a category counts as
// a feature. The rule keeps about options × features² / 2 numbers, and a step or a
// decision goes through them all.
const (
	MaxContextFeatures = 256
	MaxContextNumbers  = 1 << 20
)

// context is what a key has learnt of how its options' outcomes depend on features.
// The key's coordinates are its options, so the features have a shape of their own,
// which the key takes from its events. Only numbers changes once a context is made.
type context struct {
	shape
	index     map[string]int
	indicator []bool    // which features are values of a category
	numbers   []float64 // the rule's head, and then a row for each option
}

// newContext returns a zeroed context. It keeps the names of s.
func (p *plan) newContext(s shape) (c *context, err error) {
	layout := p.contextual.ContextLayout(s.n)
	c = &context{shape: s, indicator: make([]bool, s.n), numbers: make([]float64, layout.Head+p.n*layout.Row)}
	for i, name := range s.names {
		c.indicator[i] = p.model.isCategory(name)
	}
	c.index, err = indexOf(s.names)
	return c, err
}

// featureLimit returns the most features that a key of this plan has room for.
func (p *plan) featureLimit() int {
	n := MaxContextFeatures
	for n > 0 && p.n*p.contextual.ContextLayout(n).Row > MaxContextNumbers {
		n--
	}
	return n
}

// copyFrom fills c with what old has learnt of the features that both have. Option i
// of c was option source(i) of old, or is new if that is -1.
func (c *context) copyFrom(old *context, p *plan, source func(i int) int) {
	to, from := p.contextual.ContextLayout(c.n), p.contextual.ContextLayout(old.n)
	copy(c.numbers[:to.Head], old.numbers[:from.Head])
	for i := range p.n {
		if j := source(i); j >= 0 {
			copy(c.numbers[to.Head+i*to.Row:][:to.Row], old.numbers[from.Head+j*from.Row:][:from.Row])
		}
	}
}

// carriedTo returns the context for a key's next plan, which has the same rule. If more
// options leave less room, the features that joined last are dropped.
func (c *context) carriedTo(p *plan, source []int) *context {
	if c == nil {
		return nil
	}
	s := c.shape
	if limit := p.maxFeatures; s.n > limit {
		if s.names == nil || limit == 0 {
			return nil
		}
		s = named(s.names[:limit])
	}
	next, _ := p.newContext(s) // the names have been checked
	next.copyFrom(c, p, func(i int) int { return source[i] })
	return next
}

// readContext puts the features of an outcome or a decision in w.feedback. If grow is
// set, features that are new to the key join its context, as far as there is room.
func (l *Learner) readContext(f *Feedback, grow bool, w *Scratch) (err error) {
	v := &Vector{}
	if f.Features.given() || len(f.Categories) > 0 {
		if v, err = l.plan.model.featuresOf(f, &w.reader); err != nil {
			return err
		}
	}
	if w.ignored = len(v.Values); l.context != nil {
		if err := l.context.arrange(v, w); err != nil {
			return err
		}
	}
	if !grow || w.ignored == 0 {
		return nil
	}
	if err := l.growContext(v); err != nil || l.context == nil {
		return err
	}
	return l.context.arrange(v, w)
}

// arrange puts v in w.feedback in the context's order, and counts in w.ignored the
// names that the context does not have. A feature that v leaves out is missing, but
// a category's value that it leaves out is 0.
func (c *context) arrange(v *Vector, w *Scratch) error {
	w.features, w.missing, w.ignored = vec.Resize(w.features, c.n), vec.Resize(w.missing, c.n), 0
	w.feedback.Features, w.feedback.Missing, w.feedback.Indicator = w.features, w.missing, c.indicator
	given := len(v.Values) > 0
	switch {
	case given && v.Names != nil && c.names == nil:
		return refuse(CodeDimension, "features are given by name, but the key has learnt from arrays of %d; send an array, or reset the key", c.n)
	case given && v.Names == nil && len(v.Values) != c.n:
		return refuse(CodeDimension, "features has length %d, but the key has learnt from %d; send as many, or reset the key", len(v.Values), c.n)
	case given && (v.Names == nil || slices.Equal(v.Names, c.names)):
		copy(w.features, v.Values)
		clear(w.missing)
		return nil
	}
	for i := range c.n {
		w.features[i], w.missing[i] = 0, true
	}
	for j, name := range v.Names {
		switch i, known := c.index[name]; {
		case !known:
			w.ignored++
		case !w.missing[i]:
			return refuse(CodeCoordinate, "features gives %.80q twice", name)
		default:
			w.features[i], w.missing[i] = v.Values[j], false
		}
	}
	for i, isCategory := range c.indicator {
		if isCategory && given {
			w.missing[i] = false
		}
	}
	return nil
}

// growContext gives the key a context that has the features of v too.
func (l *Learner) growContext(v *Vector) error {
	p, old := l.plan, l.context
	if old == nil {
		old = &context{}
	}
	s := shape{n: len(v.Values)}
	switch limit := min(p.maxFeatures, p.model.maxCoordinates); {
	case v.Names == nil && s.n > limit:
		return refuse(CodeDimension, "features has length %d, and a key with %d options has room for %d; send fewer", s.n, p.n, limit)
	case old.n >= limit:
		return nil
	case v.Names != nil:
		names := slices.Clone(old.names)
		for _, name := range v.Names {
			if _, known := old.index[name]; !known && len(names) < limit {
				names = append(names, strings.Clone(name))
			}
		}
		s = named(names)
	}
	next, err := p.newContext(s)
	if err != nil {
		return refuse(CodeCoordinate, "features: %v", err)
	}
	if l.context != nil {
		next.copyFrom(old, p, func(i int) int { return i })
	}
	l.context = next
	return nil
}

// draft returns a copy of c in w, which a rule may write to.
func (c *context) draft(w *Scratch) *context {
	spare := w.contextDraft.numbers
	w.contextDraft = *c
	w.contextDraft.numbers = vec.Resize(spare, len(c.numbers))
	copy(w.contextDraft.numbers, c.numbers)
	return &w.contextDraft
}

// view points s at the context, which may be nil.
func (c *context) view(s *rule.State) {
	if s.Context, s.Features = nil, 0; c != nil {
		s.Context, s.Features = c.numbers, c.n
	}
}

func (c *context) finite() bool { return c == nil || vec.Finite(c.numbers) }

func (c *context) sizeBytes() int {
	if c == nil {
		return 0
	}
	return 128 + 8*len(c.numbers) + c.n + namesSizeBytes(c.names)
}

func (c *context) append(b []byte) []byte {
	return appendNumbers(appendNames(appendCounts(b, int64(c.n)), c.names), c.numbers...)
}

func (d *decoder) context(p *plan) *context {
	s := d.shape()
	if p.contextual == nil || s.n == 0 || s.n > p.maxFeatures || s.names != nil && len(s.names) != s.n {
		d.fail()
		return nil
	}
	c, err := p.newContext(s)
	if d.numbers(c.numbers); err != nil {
		d.fail()
	}
	return c
}
