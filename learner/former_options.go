package learner

import (
	"slices"

	"github.com/ogd/ogd/learner/rule"
)

// formerOptions is what a key remembers of the options that it had under earlier
// models. Outcomes come late, and producers hear of a change late, so events go on
// naming an option after it is removed. The key accepts those and learns nothing from
// them, while a name that it never had is still an error. It treats the outcomes of
// choices from before a reset alike, or they would undo a rollback. It is immutable.
type formerOptions struct {
	// names starts with the options before the latest change, in their order then.
	// Those that earlier changes removed follow, the most recent first.
	names []string
	count int   // how many options there were before the latest change
	round int64 // the round in which that change came

	resetRound int64 // the round that the latest reset began; 0 if there was none
}

const (
	// removedOption stands in for the position of an option that the key no longer has.
	removedOption = -1
	// maxRemoved is how many options a key remembers from before the latest change.
	maxRemoved = 256
)

// rememberOptions notes the options of the key's old plan, if the new one has removed or moved any.
func (l *Learner) rememberOptions(old *plan) {
	p := l.plan
	if p.input != rule.Outcomes || old.names == nil || p.names == nil || slices.Equal(old.names, p.names[:min(old.n, p.n)]) {
		return
	}
	next := &formerOptions{names: slices.Clone(old.names), count: old.n, round: l.round}
	if l.former != nil {
		next.resetRound = l.former.resetRound
		for _, name := range l.former.names {
			if _, listed := old.index[name]; !listed && len(next.names) < old.n+maxRemoved {
				next.names = append(next.names, name)
			}
		}
	}
	l.former = next
}

// rememberReset notes that the key's round is the first after a reset.
func (l *Learner) rememberReset() {
	if l.plan.input != rule.Outcomes {
		return
	}
	var next formerOptions
	if l.former != nil {
		next = *l.former
	}
	next.resetRound, l.former = l.round, &next
}

// predatesReset reports whether an event's round, if it gives one, is from before the latest reset.
func (f *formerOptions) predatesReset(round int64) bool {
	return f != nil && round > 0 && round < f.resetRound
}

func (f *formerOptions) had(name string) bool { return f != nil && slices.Contains(f.names, name) }

// translate returns today's position for one that an event must have taken from the
// earlier list: because its round is that old, or because today's list is too short.
func (f *formerOptions) translate(position int, round int64, p *plan) (now int, ok bool) {
	old := f != nil && round > 0 && round <= f.round
	if f == nil || position < 0 || position >= f.count || !old && position < p.n {
		return 0, false
	}
	now, kept := p.index[f.names[position]]
	// The round of the change was published with both lists, so a position that moved could be from either.
	if !kept || round == f.round && now != position {
		return removedOption, true
	}
	return now, true
}

func (f *formerOptions) sizeBytes() int {
	if f == nil {
		return 0
	}
	return namesSizeBytes(f.names)
}

func (f *formerOptions) append(b []byte) []byte {
	b = appendCounts(b, int64(len(f.names)), int64(f.count), f.round, f.resetRound)
	for _, name := range f.names {
		b = appendText(b, name)
	}
	return b
}

func (d *decoder) formerOptions() *formerOptions {
	f := &formerOptions{names: make([]string, d.count(int64(len(d.rest)/2)))}
	f.count, f.round, f.resetRound = int(d.count(int64(len(f.names)))), d.count(2*maxRound), d.count(2*maxRound)
	for i := range f.names {
		f.names[i] = string(d.bytes())
	}
	return f
}
