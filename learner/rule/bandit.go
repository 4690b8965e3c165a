package rule

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/learner/field"
	"github.com/ogd/ogd/learner/internal/vec"
	"github.com/ogd/ogd/learner/set"
)

// bandit learns from the loss alone (Flaxman, Kalai and McMahan, 2005). It keeps
// an iterate x in the set shrunk by δ, plays x + δ·u for a random unit vector u,
// and descends along (loss − mean)·u/δ, which points along the gradient on
// average. Distances are measured in the radii of the set's interior, in units
// that make the set even, so a long thin set is as easy as a cube.
//
// u follows from the key and the round, so late feedback needs no stored history.
// A row holds the point's offset from the iterate.
type bandit struct {
	Problem
	even        Problem // with the set in those units
	units       []float64
	interior    set.Interior // of the even set
	diameter    float64      // in radii
	exploration float64
}

// The head of bandit.
const (
	banditBorn   = scaleSize + iota // the round from which δ shrinks
	banditSince                     // the round of Begin
	banditSeen                      // losses so far, up to banditWarmUp
	banditMean                      // their exponential mean
	banditSecond                    // the second of them
	banditHead
)

const (
	banditWarmUp = 3    // the mean starts at the median of this many, as one may be wild
	banditMemory = 0.1  // the weight of a new loss in the mean
	banditPace   = 0.25 // of the adaptive step, as the estimates are mostly noise
)

func newBandit(s *Spec, p Problem) (Rule, error) {
	even, units := set.Even(p.Set, p.Dimension)
	interior, ok := even.Interior()
	if !ok {
		return nil, field.Errorf("type", "rule bandit needs a set with room to explore in; widen the set, or send gradients to adaptive")
	}
	r := &bandit{Problem: p, even: Problem{Set: even}, units: units, interior: interior, exploration: orDefault(s.Exploration, 0.9)}
	if _, isBox := p.Set.(*set.Box); isBox {
		r.diameter = 2 * math.Sqrt(float64(floats.Count(func(v float64) bool { return v > 0 }, interior.Radii)))
	} else if radius := floats.Max(interior.Radii); radius > 0 {
		r.diameter = even.Diameter() / radius
	}
	return r, nil
}

func (r *bandit) Layout() Layout { return Layout{Head: banditHead, Row: 1} }

func (r *bandit) Begin(s *State, w *Scratch) {
	if s.Head[banditBorn] == 0 {
		s.Head[banditBorn] = float64(s.Round)
	}
	s.Head[banditSince] = float64(s.Round)
	r.recall(s)
	r.play(s, s.Round, w)
}

func (r *bandit) Step(s *State, f *Feedback, w *Scratch) {
	r.recall(s)
	// A round from before Begin was played around another point, or in another set.
	if played := s.Round - f.Delay; float64(played) >= s.Head[banditSince] && !r.warmUp(s.Head, f.Loss) {
		r.learn(s, f, played, w)
	}
	r.play(s, s.Round+1, w)
}

// Restrain keeps the iterate where it is, and notes the offset that is really played.
func (r *bandit) Restrain(s *State, wanted []float64) {
	floats.Add(s.Rows, s.Point)
	floats.Sub(s.Rows, wanted)
}

// recall replaces the point played by the iterate, in the even set's units.
func (r *bandit) recall(s *State) {
	floats.Sub(s.Point, s.Rows)
	floats.Div(s.Point, r.units)
}

// warmUp reports whether the loss went to start the mean.
func (r *bandit) warmUp(head []float64, loss float64) bool {
	switch a, b := head[banditMean], head[banditSecond]; head[banditSeen] {
	case banditWarmUp:
		return false
	case 0:
		head[banditMean] = loss
	case 1:
		head[banditSecond] = loss
	default:
		head[banditMean] = vec.Median(a, b, loss)
	}
	head[banditSeen]++
	return true
}

// learn moves the iterate, which is in s.Point, by the loss of a round.
func (r *bandit) learn(s *State, f *Feedback, round int64, w *Scratch) {
	delta := r.delta(s, round)
	slope := (f.Loss - s.Head[banditMean]) / delta
	if math.Abs(slope) < tiny {
		return
	}
	f.Norm, f.Square = math.Abs(slope), slope*slope
	q := scaleOf(s)
	q.admit(f, wildRatio)
	slope = math.Copysign(f.Norm, slope)
	if !f.Clipped {
		s.Head[banditMean] += banditMemory * slope * delta
	}
	floats.AddScaled(s.Point, -banditPace*q.rate(r.diameter)*slope, r.direction(s, round, w))
}

// play replaces the iterate in s.Point by the point to play in a round.
func (r *bandit) play(s *State, round int64, w *Scratch) {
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
func (r *bandit) delta(s *State, round int64) float64 {
	return r.exploration / math.Sqrt(math.Sqrt(float64(round)-s.Head[banditBorn]+1))
}

// direction returns u for a round, stretched by the radii.
func (r *bandit) direction(s *State, round int64, w *Scratch) []float64 {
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
