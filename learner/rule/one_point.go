package rule

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/learner/internal/vec"
	"github.com/ogd/ogd/learner/set"
)

// onePoint is bandit in many dimensions (Flaxman, Kalai and McMahan, 2005). It keeps
// an iterate x in the set shrunk by δ, plays x + δ·u for a random unit vector u,
// and descends along (loss − mean)·u/δ, which points along the gradient on
// average. Distances are measured in the radii of the set's interior, in units
// that make the set even, so a long thin set is as easy as a cube.
//
// u follows from the key and the round, so late feedback needs no stored history.
// A row holds the point's offset from the iterate.
type onePoint struct {
	Problem
	even        Problem // with the set in those units
	units       []float64
	interior    set.Interior // of the even set
	diameter    float64      // in radii
	exploration float64
}

// The head of onePoint.
const (
	onePointBorn   = scaleSize + iota // the round from which δ shrinks
	onePointSince                     // the round of Begin
	onePointSeen                      // losses so far, up to onePointWarmUp
	onePointMean                      // their exponential mean
	onePointSecond                    // the second of them
	onePointHead
)

const (
	onePointWarmUp = 3    // the mean starts at the median of this many, as one may be wild
	onePointMemory = 0.1  // the weight of a new loss in the mean
	onePointPace   = 0.25 // of the adaptive step, as the estimates are mostly noise
)

var onePointLayout = Layout{Head: onePointHead, Row: 1}

func newOnePoint(p Problem, even set.Set, units []float64, interior set.Interior, exploration float64) *onePoint {
	r := &onePoint{Problem: p, even: Problem{Set: even}, units: units, interior: interior, exploration: exploration}
	if _, isBox := p.Set.(*set.Box); isBox {
		r.diameter = 2 * math.Sqrt(float64(floats.Count(func(v float64) bool { return v > 0 }, interior.Radii)))
	} else if radius := floats.Max(interior.Radii); radius > 0 {
		r.diameter = even.Diameter() / radius
	}
	return r
}

func (r *onePoint) Layout() Layout { return onePointLayout }

func (r *onePoint) EarlierLayout(int) Layout { return onePointLayout }

func (r *onePoint) Upgrade(to, from *State, _ int, _ *Scratch) {
	copy(to.Head, from.Head)
	copy(to.Rows, from.Rows)
}

// Rearrange starts afresh if the key comes from a set so small that it had a fit.
func (r *onePoint) Rearrange(to, from *State, source []int) {
	if len(from.Head) != onePointHead {
		return
	}
	copy(to.Head, from.Head)
	for i, j := range source {
		if j >= 0 {
			to.Rows[i] = from.Rows[j]
		}
	}
}

func (r *onePoint) Begin(s *State, w *Scratch) {
	if s.Head[onePointBorn] == 0 {
		s.Head[onePointBorn] = float64(s.Round)
	}
	s.Head[onePointSince] = float64(s.Round)
	r.recall(s)
	r.play(s, s.Round, w)
}

func (r *onePoint) Step(s *State, f *Feedback, w *Scratch) {
	// A round from before Begin was played around another point, or in another set.
	played := s.Round - f.Delay
	learns := float64(played) >= s.Head[onePointSince] && !r.warmUp(s.Head, f.Loss)
	var u []float64
	if learns {
		u = r.probe(s, f, played, w)
	}
	r.recall(s)
	if learns {
		r.learn(s, f, r.delta(s, played), u)
	}
	r.play(s, s.Round+1, w)
}

// Restrain keeps the iterate where it is, and notes the offset that is really played.
func (r *onePoint) Restrain(s *State, wanted []float64) {
	floats.Add(s.Rows, s.Point)
	floats.Sub(s.Rows, wanted)
}

// recall replaces the point played by the iterate, in the even set's units.
func (r *onePoint) recall(s *State) {
	floats.Sub(s.Point, s.Rows)
	floats.Div(s.Point, r.units)
}

// warmUp reports whether the loss went to start the mean.
func (r *onePoint) warmUp(head []float64, loss float64) bool {
	switch a, b := head[onePointMean], head[onePointSecond]; head[onePointSeen] {
	case onePointWarmUp:
		return false
	case 0:
		head[onePointMean] = loss
	case 1:
		head[onePointSecond] = loss
	default:
		head[onePointMean] = vec.Median(a, b, loss)
	}
	head[onePointSeen]++
	return true
}

// probe returns the u that a loss is about. That is the direction of its round, unless
// the event tells what was played only by its point.
func (r *onePoint) probe(s *State, f *Feedback, round int64, w *Scratch) []float64 {
	if f.Played == nil || f.Delay > 0 || slices.Equal(f.Played, s.Point) {
		return r.direction(s, round, w)
	}
	u, square := floats.SubTo(w.Floats(len(s.Point)), f.Played, s.Point), 0.0
	floats.Add(u, s.Rows)
	floats.Div(u, r.units)
	r.interior.Tangent(u)
	for i, radius := range r.interior.Radii {
		if radius > 0 {
			square += float64(u[i] / radius * (u[i] / radius))
		}
	}
	if square > 0 {
		floats.Scale(1/math.Sqrt(square), u)
	}
	return u
}

// learn moves the iterate, which is in s.Point, by the loss that the probe δ·u had.
func (r *onePoint) learn(s *State, f *Feedback, delta float64, u []float64) {
	slope := (f.Loss - s.Head[onePointMean]) / delta
	if math.Abs(slope) < tiny {
		return
	}
	f.Norm, f.Square = math.Abs(slope), slope*slope
	q := scaleOf(s)
	q.admit(f, wildRatio)
	slope = math.Copysign(f.Norm, slope)
	if !f.Clipped {
		s.Head[onePointMean] += onePointMemory * slope * delta
	}
	floats.AddScaled(s.Point, -onePointPace*q.rate(r.diameter)*slope, u)
}

// play replaces the iterate in s.Point by the point to play in a round.
func (r *onePoint) play(s *State, round int64, w *Scratch) {
	x, centre, delta := s.Point, r.interior.Center, r.delta(s, round)
	for i, c := range centre {
		x[i] = c + (x[i]-c)/(1-delta)
	}
	r.even.project(x, w)
	floats.ScaleTo(s.Rows, delta, r.direction(s, round, w))
	for i, c := range centre {
		x[i] = c + (x[i]-c)*(1-delta) + s.Rows[i]
	}
	floats.Mul(x, r.units)
	floats.Mul(s.Rows, r.units)
	r.project(x, w) // only rounding can have left the set
}

// delta returns δ, which shrinks as t^(−1/4).
func (r *onePoint) delta(s *State, round int64) float64 {
	return r.exploration / math.Sqrt(math.Sqrt(float64(round)-s.Head[onePointBorn]+1))
}

// direction returns u for a round, stretched by the radii.
func (r *onePoint) direction(s *State, round int64, w *Scratch) []float64 {
	const golden = 0x9e3779b97f4a7c15 // spreads neighbouring seeds over all 64 bits
	var source rand.PCG
	source.Seed(uint64(s.Seed)*golden, uint64(round)*golden)
	u := w.Floats(len(s.Point))
	for i, radius := range r.interior.Radii {
		if u[i] = float64(int64(source.Uint64())); radius == 0 {
			u[i] = 0
		}
	}
	r.interior.Tangent(u)
	if norm := math.Sqrt(vec.Dot(u, u)); norm > 0 {
		floats.Scale(1/norm, u)
	}
	floats.Mul(u, r.interior.Radii)
	return u
}
