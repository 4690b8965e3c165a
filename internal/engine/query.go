package engine

import (
	"slices"

	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/learner"
)

// Query returns, as JSON, the output that a get, predict or decide event would have
// if it came at offset. A nil state is that of a new key. Nothing is stored, so the
// event is no repeat of any other, and seed gives a decision its draw.
//
// The error is a [*learner.Error] if the event is at fault.
func (r *Reader) Query(ev *event.Event, state []byte, offset int64, seed uint64) (output []byte, err error) {
	e := Engine{history: r.history}
	e.begin(ev, offset)
	e.seed = seed
	r.shared.moveTo(e.config().model)
	e.common.shared = r.shared
	if !slices.Contains([]event.Op{event.Get, event.Predict, event.Decide}, ev.Op) {
		return nil, reject(event.CodeUnknownOp, `a query changes nothing, so its "op" is get, predict or decide; send other events to the stream`)
	}
	if ev.Key == "" {
		return nil, reject(ReasonMissingKey, `the query has no "key"`)
	}
	var l *learner.Learner
	if state == nil {
		l = e.config().model.NewKey(ev.Key)
	} else {
		k, err := r.restoreAt(ev.Key, state, offset)
		if err != nil {
			return nil, err
		}
		l = &k.learner
	}
	p, err := e.propose(l)
	if err != nil {
		return nil, err
	}
	e.result.Output.Key = ev.Key
	e.describe(p.Next(), &p.Result, l)
	return event.JSON.AppendOutput(nil, &e.result.Output), nil
}
