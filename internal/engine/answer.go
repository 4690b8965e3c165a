package engine

import (
	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/learner"
)

// answer builds the output for a key that the event in hand takes from before to
// after. before is nil for a new key. The caller must drop the change if the
// output turns out too large, since no reader would ever learn of it.
func (e *Engine) answer(after *learner.Learner, step *learner.Result, before *learner.Learner) error {
	if e.result.Event.Op == event.Delete {
		e.result.Kind = Tombstone
		return nil
	}
	config, out := e.config(), &e.result.Output
	e.describe(after, step, before)
	if e.Quiet && config.MaxOutputBytes == 0 {
		return nil
	}
	if e.ahead != nil { // Encoding is all arithmetic, so the memory can be busy with this meanwhile.
		e.cache.prefetchRecord(e.ahead)
		e.ahead = nil
	}
	e.value = config.Format.AppendOutput(e.value[:0], out)
	if size := len(out.Key) + len(e.value); config.MaxOutputBytes > 0 && size > config.MaxOutputBytes {
		return reject(ReasonOutputTooLarge,
			"the output would take %d bytes, and the output topic has room for %d: raise its max.message.bytes, or use protobuf or a sparse model",
			size, config.MaxOutputBytes)
	}
	e.result.Value = e.value
	return nil
}

// describe fills in the output.
func (e *Engine) describe(after *learner.Learner, step *learner.Result, before *learner.Learner) {
	out := &e.result.Output
	out.Round, out.ID = after.Round(), e.result.Event.ID
	out.Prediction, out.HasPrediction = step.Prediction, step.HasPrediction
	e.result.Score = step.Score
	out.Loss, out.HasLoss = step.Loss, step.HasLoss
	out.Point.Values, out.Point.Names = after.Point(), after.Names()
	if step.Shares != nil {
		out.Point.Values = step.Shares
	}
	if after.Sparse() {
		e.listChanges(out, step.Changed, before)
		e.addMoved(out)
	}
	out.Intercept, out.HasIntercept = after.Intercept()

	out.Chosen, out.Probability = step.Chosen, step.Probability
}

// listChanges cuts a sparse key's point down to what a reader needs to keep a copy
// up to date. A get lists every coordinate, for a reader who has none yet. A
// reset drops coordinates, which no list of changes could say, so it gives the
// whole point.
func (e *Engine) listChanges(out *event.Output, stepped learner.Vector, before *learner.Learner) {
	op := e.result.Event.Op
	out.Sparse = op != event.Reset
	switch op {
	case event.Step, event.Predict:
		out.Point = stepped
	case event.Freeze, event.Thaw:
		out.Point = learner.Vector{}
	case event.Configure:
		var moved learner.Vector
		for i, x := range out.Point.Values { // A new key has none.
			if x != before.Point()[i] {
				moved.Names, moved.Values = append(moved.Names, out.Point.Names[i]), append(moved.Values, x)
			}
		}
		out.Point = moved
	}
	if out.Point.Names == nil {
		out.Point.Names = []string{}
	}
}
