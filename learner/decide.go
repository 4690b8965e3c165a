package learner

import (
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/ogd/ogd/learner/internal/vec"
	"github.com/ogd/ogd/learner/set"
)

// Decide draws one option from the key's shares for the features of f, and learns
// nothing. It serves any rule on a simplex; one that takes no features ignores them.
//
// The key's name and the seed decide the draw, so give each decision a seed of its
// own: a counter will do, or a random number.
func (l *Learner) Decide(f *Feedback, seed uint64, w *Scratch) (Result, error) {
	p := l.Propose(w)
	return p.finish(p.Decide(f, seed))
}

// Decide proposes [Learner.Decide].
func (p *Proposal) Decide(f *Feedback, seed uint64) error {
	l, r := &p.next, &p.Result
	switch spec := l.plan.inForce.Set; {
	case spec == nil || spec.Type != "simplex":
		return refuse(CodeFeedback, "decide draws an option from shares, so the model's set must be a simplex; use get for the point")
	case l.plan.n == 0:
		return errNoOptions()
	case !hasShares(l.plan.set):
		return refuse(CodeFeedback, "decide draws an option from shares, so the simplex needs a total above 0 and no lower bound below 0")
	}
	shares, err := l.sharesFor(f, p.w)
	if err != nil {
		return err
	}
	if r.Shares = shares; shares == nil {
		shares = l.Point()
	}
	position, probability := Draw(shares, uniform(l.seed, seed))
	if r.Chosen, r.Probability = OptionAt(position), probability; l.plan.names != nil {
		r.Chosen.Name = l.plan.names[position]
	}
	return nil
}

// sharesFor returns the shares for the features of f, or nil if they are the key's point.
func (l *Learner) sharesFor(f *Feedback, w *Scratch) ([]float64, error) {
	if l.plan.contextual == nil || !f.Features.given() && len(f.Categories) == 0 {
		return nil, nil
	}
	if err := l.readContext(f, false, w); err != nil || l.context == nil {
		return nil, err
	}
	w.shares = vec.Resize(w.shares, l.plan.n)
	l.plan.contextual.Shares(w.shares, l.view(w), &w.feedback, &w.rule)
	return w.shares, nil
}

// hasShares reports whether every point of a simplex can be read as chances.
func hasShares(s set.Set) bool {
	simplex := s.(*set.Simplex)
	return simplex.Total > 0 && slices.Min(simplex.Lower) >= 0
}

// uniform hashes two seeds to a number in [0, 1).
func uniform(keySeed uint32, seed uint64) float64 {
	var both [12]byte
	binary.LittleEndian.PutUint32(both[:], keySeed)
	binary.LittleEndian.PutUint64(both[4:], seed)
	return float64(xxh3.Hash(both[:])>>11) / (1 << 53)
}

// Draw returns the option on which u in [0, 1) falls, and its part of the shares' sum.
// Rounding never makes it choose an option that has no share.
func Draw(shares []float64, u float64) (position int, probability float64) {
	total := 0.0
	for _, share := range shares {
		total += share
	}
	if total <= 0 { // A total near the smallest float can round to nothing when it is shared out.
		return 0, 1
	}
	left := u * total
	for i, share := range shares {
		if share > 0 {
			position = i
			if left -= share; left < 0 {
				break
			}
		}
	}
	return position, min(1, shares[position]/total)
}

// ChanceOf returns the chance that a decision on the features of f would draw f.Chosen.
// It is 0 for an event that the key would refuse.
func (l *Learner) ChanceOf(f *Feedback, w *Scratch) float64 {
	p := l.Propose(w)
	position, err := l.positionOf(f.Chosen, f.Round)
	if err != nil || position == removedOption || p.Decide(f, 0) != nil {
		return 0
	}
	shares := p.Result.Shares
	if shares == nil {
		shares = l.Point()
	}
	return shares[position] / l.plan.set.(*set.Simplex).Total
}
