package engine

import (
	"unsafe"

	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/internal/join"
	"github.com/ogd/ogd/learner"
)

// With a join, one output tells of the event and of every window that closed with
// it. Nothing may be learnt that the output has no room to publish, and it would be
// slow to encode it after each step. So this file works with upper bounds on its size.

const (
	// numberBytes is the most that a number takes in an output, with its punctuation.
	numberBytes = 30
	// otherFieldsBytes covers the names and numbers of all the fields but the point.
	otherFieldsBytes = 320
)

// textBytes is the most that a text takes in JSON, which may escape any byte but plain ASCII.
func textBytes(text string) int {
	size := len(text)
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			size += 5
		}
	}
	return size
}

func vectorBytes(v learner.Vector) int {
	size := numberBytes * len(v.Values)
	for _, name := range v.Names {
		size += textBytes(name)
	}
	return size
}

// checkOutputFits refuses the event in hand if its own output would be too large.
func (e *Engine) checkOutputFits(p *learner.Proposal, before *learner.Learner) error {
	limit, out := e.config().MaxOutputBytes, &e.result.Output
	if limit == 0 || e.result.Event.Op == event.Delete {
		return nil
	}
	e.describe(p.Next(), &p.Result, before)
	e.joining.moved.outputBytes = e.outputBytes(out.Point)
	if e.joining.moved.outputBytes <= limit {
		return nil
	}
	return e.answer(p.Next(), &p.Result, before)
}

func (e *Engine) outputBytes(point learner.Vector) int {
	out := &e.result.Output
	return otherFieldsBytes + 2*textBytes(out.Key) + textBytes(out.ID.Text) + textBytes(out.Chosen.Name) + vectorBytes(point)
}

// makeRoomInOutput judges whether the output can publish one more step, and notes
// what a sparse one changes. If it cannot, a sparse key's next output will.
func (e *Engine) makeRoomInOutput(p *learner.Proposal, before *learner.Learner) join.Verdict {
	limit, moved, next := e.config().MaxOutputBytes, &e.joining.moved, p.Next()
	if !before.Sparse() {
		grown := len(next.Point()) > len(before.Point())
		if grown && limit > 0 && e.outputBytes(learner.Vector{Values: next.Point(), Names: next.Names()}) > limit {
			return join.Refused
		}
		return join.Learnt
	}
	if changed := p.Result.Changed; limit > 0 && moved.outputBytes+vectorBytes(changed) > limit {
		if e.outputBytes(changed) > limit {
			return join.Refused
		}
		return join.Deferred
	}
	moved.merge(p.Result.Changed)
	return join.Learnt
}

// movedCoordinates holds the latest value of each coordinate that a sparse key has
// changed at the record in hand.
type movedCoordinates struct {
	learner.Vector
	positions map[string]int
	text      []byte // of the names
	// outputBytes is the most that the output takes so far.
	outputBytes int
}

func (m *movedCoordinates) clear() {
	// To clear a map costs as much as it has ever held.
	for _, name := range m.Names {
		delete(m.positions, name)
	}
	m.Names, m.Values, m.text, m.outputBytes = m.Names[:0], m.Values[:0], m.text[:0], 0
}

func (m *movedCoordinates) merge(changed learner.Vector) {
	if m.positions == nil {
		m.positions = map[string]int{}
	}
	for i, name := range changed.Names {
		if at, listed := m.positions[name]; listed {
			m.Values[at] = changed.Values[i]
			continue
		}
		m.text = append(m.text, name...)
		name = unsafe.String(&m.text[len(m.text)-len(name)], len(name))
		m.positions[name], m.outputBytes = len(m.Names), m.outputBytes+numberBytes+textBytes(name)
		m.Names, m.Values = append(m.Names, name), append(m.Values, changed.Values[i])
	}
}

// addMoved adds to a sparse output the coordinates that closed windows have changed.
func (e *Engine) addMoved(out *event.Output) {
	moved := &e.joining.moved
	if !e.joining.on || len(moved.Names) == 0 || !out.Sparse {
		return
	}
	// A get has the latest value of each coordinate, but not of those that lost their slots.
	moved.merge(out.Point)
	out.Point = moved.Vector
}
