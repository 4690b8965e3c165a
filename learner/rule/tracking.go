package rule

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/learner/rule/step"
)

// tracking follows an optimum that moves. It runs descent at several step sizes,
// each suited to one speed, and plays a mixture of their points weighted by how
// little each has lost, as Ader does (Zhang, Lu and Zhou, 2018).
//
// It departs from Ader three times, and so claims no bound. Every sum fades, so an
// old key is as quick as a young one. Each descent is drawn back to the mixture: it
// sees only the mixture's gradient, and would otherwise wander far from it. And as
// a descent always lags a steady movement, all are first carried along by a drift,
// which is a second mixture, of running means of the point's own moves.
// [boldness] holds both the drift and the step sizes back where they would do harm.
type tracking struct {
	Problem
	diameter float64
}

const (
	trackingPaces     = 8      // how many descents run
	trackingFastest   = 4      // the first one's step size, over that of adaptive
	trackingPaceRatio = 0.25   // of each step size to the one before
	trackingPull      = 0.5    // the part of the way back to the mixture, each round
	trackingDrifts    = 5      // how many drifts are on offer; the first is none at all
	trackingNewest    = 0.25   // the weight of the latest move in the quickest drift
	trackingAgeRatio  = 0.2    // of that weight in each drift to the one before
	trackingFade      = 0.999  // what is left of a loss or a drift after a round
	trackingScaleFade = 0.9999 // and of Q, which must change slower than the weights can answer
)

type trackingHead struct {
	gradientScale
	paces, drifts panel
	heldRound     float64  // the round of the offers that await their gradient
	boldness      boldness // since layout 2
}

type trackingRow struct {
	offers
	held offers // as they were in heldRound
}

// offers is one coordinate of each descent's point, less the point played, and of
// each drift.
type offers struct {
	paces  [trackingPaces]float64
	drifts [trackingDrifts]float64
}

func newTracking(_ *Spec, p Problem) (Rule, error) { return &tracking{p, p.Set.Diameter()}, nil }

func (r *tracking) Layout() Layout {
	return Layout{Head: step.FloatsIn[trackingHead](), Row: step.FloatsIn[trackingRow]()}
}

// EarlierLayout is that of version 1, whose head ended before the boldness.
func (r *tracking) EarlierLayout(int) Layout {
	layout := r.Layout()
	layout.Head -= step.FloatsIn[boldness]()
	return layout
}

// Upgrade leaves the boldness at 0, since the key may be in the middle of a surge.
func (r *tracking) Upgrade(to, from *State, _ int, _ *Scratch) {
	copy(to.Head, from.Head)
	copy(to.Rows, from.Rows)
}

func (r *tracking) Begin(s *State, _ *Scratch) {
	clear(s.Rows)
	step.Head[trackingHead](s).heldRound = 0
}

func (r *tracking) Step(s *State, f *Feedback, w *Scratch) {
	if f.Norm == 0 {
		return
	}
	h, rows := step.Head[trackingHead](s), step.View[trackingRow](s.Rows)
	h.setRoot(h.gradientScale[scaleRoot] * math.Sqrt(trackingScaleFade))
	h.measure(f)
	// Offers are judged by the gradient of their own round. A late one would favour
	// whichever had chased it hardest, and the point would swing.
	due := float64(s.Round-f.Delay) >= h.heldRound
	if due {
		h.charge(rows, f.Gradient)
		h.heldRound = float64(s.Round + 1)
	}

	n := len(s.Point)
	// With the root that is in Q, steps shrink as 1/(1 + delay), as stability asks.
	eta := h.boldness.fastest(h.gradientScale[scaleRoot]) * h.rate(r.diameter) / math.Sqrt(float64(1+f.Delay))
	work := w.Floats(3 * n)
	ahead, x, mixture := work[:n], work[n:2*n], work[2*n:]
	for i := range rows {
		drift := floats.Dot(h.drifts.weights[:trackingDrifts], rows[i].drifts[:])
		ahead[i], mixture[i] = s.Point[i]+h.boldness.share*drift, 0
	}
	for k, weight := range h.paces.weights {
		for i := range rows {
			x[i] = ahead[i] + (1-trackingPull)*rows[i].paces[k]
		}
		r.descend(x, eta, f, w)
		for i, v := range x {
			rows[i].paces[k] = v
			mixture[i] += weight * v
		}
		eta *= trackingPaceRatio
	}
	r.project(mixture, w) // only rounding can have left the set
	for i, v := range mixture {
		if rows[i].follow(s.Point[i], v); due {
			rows[i].held = rows[i].offers
		}
	}
	copy(s.Point, mixture)
}

// measure adds a gradient to Q and to the boldness, after scaling it down if it is wild.
func (h *trackingHead) measure(f *Feedback) {
	b := &h.boldness
	b.observe(f.Norm, h.gradientScale[scaleRoot])
	excess, dropped := h.admit(f, wildRatio)
	if dropped > 0 {
		b.peak, b.count = 0, 0
	}
	if b.peak *= trackingFade; excess == 0 {
		b.peak = max(b.peak, f.Norm)
	}
}

// charge weighs each descent and each drift by what it would have lost.
func (h *trackingHead) charge(rows []trackingRow, gradient []float64) {
	var losses offers
	for i, g := range gradient {
		for k, v := range &rows[i].held.paces {
			losses.paces[k] += g * v
		}
		for k, v := range &rows[i].held.drifts {
			losses.drifts[k] += g * v
		}
	}
	h.paces.weigh(losses.paces[:], trackingFade, 1)
	h.drifts.weigh(losses.drifts[:], trackingFade, 1)
}

// follow takes in a move of the point, given the descents' own new points.
func (row *offers) follow(from, to float64) {
	for k := range row.paces {
		row.paces[k] -= to
	}
	newest := trackingNewest
	for k := 1; k < trackingDrifts; k++ {
		row.drifts[k] += newest * (trackingFade*(to-from) - row.drifts[k])
		newest *= trackingAgeRatio
	}
}
