package engine

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/event"
)

// lastPublished is a key's point, and then any intercept, as its readers last saw
// them. Only the keys of a stream with a [Config.MinChange] have one.
type lastPublished struct{ numbers []float64 }

// withholdSmallChange decides whether to publish the accepted event in hand.
func (e *Engine) withholdSmallChange(k *entry) {
	minChange, out := e.config().MinChange, &e.result.Output
	switch {
	case minChange == 0 || k.deleted || k.learner.Sparse():
		k.published = nil
	case e.result.Event.Op == event.Decide:
		// Its point is for one occasion's features, so readers do not take it for the key's.
	case k.published == nil:
		k.published = new(lastPublished)
		k.published.set(out)
	case e.result.Event.Op == event.Step && k.published.isNear(out, minChange):
		e.result.Kind, e.result.Value = Withheld, nil
	default:
		k.published.set(out)
	}
}

func (p *lastPublished) set(out *event.Output) {
	p.numbers = append(append(p.numbers[:0], out.Point.Values...), out.Intercept)
}

// isNear reports whether every number of the output is closer than distance.
func (p *lastPublished) isNear(out *event.Output, distance float64) bool {
	n := len(out.Point.Values)
	return len(p.numbers) == n+1 && math.Abs(p.numbers[n]-out.Intercept) < distance &&
		floats.Distance(p.numbers[:n], out.Point.Values, math.Inf(1)) < distance
}

func (p *lastPublished) all() []float64 {
	if p == nil {
		return nil
	}
	return p.numbers
}

func (p *lastPublished) sizeBytes() int {
	if p == nil {
		return 0
	}
	return 24 + 8*cap(p.numbers)
}
