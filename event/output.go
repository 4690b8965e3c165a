package event

import "github.com/ogd/ogd/learner"

// Output is the answer to one accepted event.
type Output struct {
	Key string
	// Round numbers the point. The start is round 1.
	Round int64
	// Point is the point to play next. If Sparse is set, it has only the
	// coordinates that the event changed.
	Point  learner.Vector
	Sparse bool
	// Prediction and Loss are those of the point held before the event.
	Intercept, Prediction, Loss float64
	// These tell a value of 0 from one that was left out.
	HasIntercept, HasPrediction, HasLoss bool
	// Chosen is the option that a Decide drew from Point, and Probability the chance that it had.
	Chosen      learner.Option
	Probability float64
	// ID and Offset are the event's.
	ID     ID
	Offset int64
}
