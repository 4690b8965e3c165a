package learner

import (
	"fmt"

	"github.com/ogd/ogd/learner/rule"
)

// withLayout returns a plan under which to read numbers that were stored in a
// version of the rule's layout. Unless that is p itself, it serves for nothing else.
func (p *plan) withLayout(version int) (*plan, error) {
	upgrader, upgrades := p.rule.(rule.Upgrader)
	switch {
	case version > p.layoutVersion:
		return nil, fmt.Errorf("%w: it has layout %d of rule %s", ErrNewer, version, p.inForce.Rule.Type)
	case version == p.layoutVersion || p.rule == nil: // A key with no shape has no numbers.
		return p, nil
	case version < 1 || !upgrades:
		return nil, errCorrupt
	}
	earlier := *p
	earlier.layout, earlier.layoutVersion = upgrader.EarlierLayout(version), version
	return &earlier, nil
}

// upgrade converts the rule's numbers from the layout of the key's plan to that
// of p. The key keeps all else.
func (l *Learner) upgrade(p *plan, w *Scratch) {
	old, from := *l, *l.view(w)
	sum := w.sum
	l.reallocate(p)
	to := l.view(w)
	copy(to.Point, from.Point)
	copy(w.sum, sum)
	l.regret = old.regret
	p.rule.(rule.Upgrader).Upgrade(to, &from, old.plan.layoutVersion, &w.rule)
}
