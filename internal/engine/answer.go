package engine

import (
	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/learner"
)

// answer builds the output. The learner calls it before it commits to a
// change, and undoes the change if the output turns out too large.
func (e *Engine) answer(l *learner.Learner, step *learner.Result) error {
	config, out := e.config(), &e.result.Output
	out.Round, out.ID = l.Round(), e.result.Event.ID
	out.Prediction, out.HasPrediction = step.Prediction, step.HasPrediction
	out.Loss, out.HasLoss = step.Loss, step.HasLoss
	if e.Quiet && config.MaxOutputBytes == 0 {
		return nil
	}
	out.Point.Values, out.Point.Names = l.Point(), l.Names()
	if l.Sparse() {
		e.narrow(out, step.Changed)
	}
	out.Intercept, out.HasIntercept = l.Intercept()

	e.value = config.Format.AppendOutput(e.value[:0], out)
	if size := len(out.Key) + len(e.value); config.MaxOutputBytes > 0 && size > config.MaxOutputBytes {
		return reject(ReasonOutputTooLarge,
			"the output would take %d bytes, and the output topic has room for %d: raise its max.message.bytes, or use protobuf or a sparse model",
			size, config.MaxOutputBytes)
	}
	e.result.Value = e.value
	return nil
}

// narrow cuts a sparse key's point down to what a reader needs to keep a copy
// up to date. A get lists every coordinate, for a reader who has none yet. A
// reset drops coordinates, which no list of changes could say, so it gives the
// whole point.
func (e *Engine) narrow(out *event.Output, stepped learner.Vector) {
	op := e.result.Event.Op
	out.Sparse = op != event.Reset
	switch op {
	case event.Step, event.Predict:
		out.Point = stepped
	case event.Configure:
		var moved learner.Vector
		for i, x := range out.Point.Values {
			if i >= len(e.before) || x != e.before[i] {
				moved.Names, moved.Values = append(moved.Names, out.Point.Names[i]), append(moved.Values, x)
			}
		}
		out.Point = moved
	}
	if out.Point.Names == nil {
		out.Point.Names = []string{}
	}
}
