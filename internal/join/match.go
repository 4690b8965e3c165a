package join

import "github.com/ogd/ogd/learner"

// Role is what an event is to a join.
type Role uint8

// The roles. Every one but NoRole needs an id.
const (
	NoRole   Role = iota
	Asks          // a request that ogd answers: a predict or a decide
	Chooses       // a request that names the option which the program used
	Answers       // an outcome
	Complete      // an outcome that also has its request's features or choice
)

// Event is what a join needs to know of an event.
type Event struct {
	Role     Role
	ID       string
	TimeMs   int64
	Feedback *learner.Feedback
	// WindowMs is the model's window. InOrder says that the model has a default, so
	// that pairs are learnt only as their windows close.
	WindowMs int64
	InOrder  bool
}

// Action is what an event does to the queue.
type Action uint8

// The actions.
const (
	// Repeat: the id already has what the event brings. Drop the event.
	Repeat Action = iota + 1
	// Add: the event is the first of its id, and waits for the other half.
	Add
	// LearnAlone: a Complete event has no request. Learn it as any other step.
	LearnAlone
	// Amend: the program reports the option that it used after a decide.
	Amend
	// Attach: the outcome has found its request, and they wait for the window to close.
	Attach
	// LearnPair: the outcome has found its request. Learn [Match.Pair] now.
	LearnPair
	// TakeEarly: the request has found an outcome that came before it.
	TakeEarly
	// Replace: the event is too far in time from the early outcome of its id, which is orphaned.
	Replace
	// Orphan: the outcome is too far in time from its request.
	Orphan
)

// Match is an event with what the key holds under its id.
type Match struct {
	Event
	Action Action
	// Pair is the request with its outcome, if the action is LearnPair. It is valid
	// until the next call of [Key.Match] with the same Scratch.
	Pair *learner.Feedback

	found entry
	at    place
}

// Match decides what the event in m does, and changes nothing. If the caller accepts
// the event, it calls [Key.Accept] next, may then close windows, and ends with [Key.Remember].
func (k *Key) Match(m *Match, w *Scratch) error {
	at, found, err := k.queue.find(m.ID, &m.found)
	if err != nil {
		return err
	}
	if m.Action = m.decide(found); !found || m.Action == Repeat {
		return nil
	}
	// Closing windows moves entries within their pages.
	m.at, w.found = at, m.found.append(w.found[:0])
	if _, err := m.found.read(w.found); err != nil {
		return err
	}
	if m.Action == LearnPair {
		w.outcomeBytes = appendOutcome(w.outcomeBytes[:0], m.Feedback)
		if m.Pair, err = k.pair(m.found.request, w.outcomeBytes, &w.matched); err == nil {
			amend(m.Pair, m.Feedback)
		}
	}
	return err
}

func (m *Match) decide(found bool) Action {
	e := &m.found
	near := max(m.TimeMs-e.timeMs, e.timeMs-m.TimeMs) <= m.WindowMs
	switch isRequest := m.Role == Asks || m.Role == Chooses; {
	case !found && m.Role == Complete:
		return LearnAlone
	case !found:
		return Add
	case isRequest && e.hasRequest() && m.Role == Chooses && e.request[0]&wasDrawn != 0:
		return Amend
	case isRequest && !e.hasRequest() && e.hasOutcome() && near:
		return TakeEarly
	case isRequest && !e.hasRequest() && e.hasOutcome():
		return Replace
	case isRequest || e.hasOutcome() || !e.hasRequest():
		return Repeat
	case !near:
		return Orphan
	case m.InOrder:
		return Attach
	}
	return LearnPair
}

// amend gives a request the choice that a later event reports, if it reports one.
func amend(request, later *learner.Feedback) {
	if !later.Chosen.Given() {
		return
	}
	was, now := request.Chosen, later.Chosen
	same := now.Name != "" && now.Name == was.Name || now.HasPosition && was.HasPosition && now.Position == was.Position
	if !same || later.Probability != 0 {
		request.Chosen, request.Probability = later.Chosen, later.Probability
	}
	if later.GivesWeight() {
		request.Weight, request.HasWeight = later.Weight, true
	}
}

// pair decodes a request, and adds its outcome if it has one.
func (k *Key) pair(request, outcome []byte, r *requestReader) (*learner.Feedback, error) {
	if err := r.read(request); err != nil {
		return nil, errDamaged
	}
	if !r.Chosen.Given() && r.lossChanges == k.lossChanges {
		r.Predicted = &r.Score
	}
	if len(outcome) > 0 && readOutcome(outcome, &r.Feedback) != nil {
		return nil, errDamaged
	}
	return &r.Feedback, nil
}

// Accept changes the entry that an accepted event has found.
func (k *Key) Accept(m *Match, w *Scratch) error {
	e := m.found
	switch m.Action {
	case Orphan:
		k.Orphaned++
		return nil
	case Replace:
		k.Orphaned++
		fallthrough
	case TakeEarly:
		k.Early--
		return k.queue.remove(m.at)
	case LearnPair:
		k.Pending--
		k.Joined++
		e.request = nil
	case Attach, Amend:
		if m.Action == Attach {
			w.outcomeBytes = appendOutcome(w.outcomeBytes[:0], m.Feedback)
			e.outcome = w.outcomeBytes
		}
		if m.Feedback.Chosen.Given() {
			if err := w.matched.read(e.request); err != nil {
				return errDamaged
			}
			amend(&w.matched.Feedback, m.Feedback)
			w.matched.Drawn = false
			w.requestBytes = w.matched.append(w.requestBytes[:0])
			e.request = w.requestBytes
		}
	default:
		return nil
	}
	w.entryBytes = e.append(w.entryBytes[:0])
	return k.queue.replace(m.at, w.entryBytes)
}

// Remember adds an accepted event to the queue, if it must wait. request is the
// event as it was answered, if it is a request. If that completes a pair which need
// not wait, Remember passes it to learn.
func (k *Key) Remember(m *Match, request *Request, learn Learn, w *Scratch) error {
	e := entry{id: m.ID, timeMs: m.TimeMs}
	switch {
	case m.Action == LearnAlone:
		// The empty entry keeps a request that is still on its way from being learnt too.
	case m.Action == Add && m.Role == Answers:
		w.outcomeBytes = appendOutcome(w.outcomeBytes[:0], m.Feedback)
		e.outcome = w.outcomeBytes
		k.Early++
	case m.Action == Add || m.Action == Replace || m.Action == TakeEarly:
		request.lossChanges = k.lossChanges
		w.requestBytes = request.append(w.requestBytes[:0])
		e.request = w.requestBytes
		k.Pending++
	default:
		return nil
	}
	if m.Action == TakeEarly {
		e.outcome = m.found.outcome
		if !m.InOrder {
			if done, err := k.finish(&e, nil, learn, w); err != nil {
				return err
			} else if done {
				e.request, e.outcome = nil, nil
			}
		}
	}
	k.clock.lastAddedMs, w.entryBytes = m.TimeMs, e.append(w.entryBytes[:0])
	return k.queue.add(&e, w.entryBytes, m.WindowMs)
}
