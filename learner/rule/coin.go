package rule

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/learner/internal/vec"
	"github.com/ogd/ogd/learner/set"
)

// coin has no step size. Each coordinate is a gambler that stakes a share of its
// wealth on the sign of the next gradient (COCOB: Orabona and Tommasi, 2017):
//
//	bet = wealth · (−Σg)/(Σ|g| + L),   wealth ← max(wealth − bet·g/L, 1),
//
// where L is the largest |g| so far. Wealth compounds, so an optimum at any
// distance is reached in logarithmic time. The key plays its start plus the bets,
// projected onto the set.
type coin struct {
	Problem
	box *set.Box // nil if the set is not a box
}

// The head of coin.
const (
	coinEra = scaleSize + iota // how often wild gradients were dropped from Q
	coinHead
)

// A row of coin.
const (
	coinAnchor  = iota // where the coordinate began
	coinWinning        // wealth − 1
	coinLead           // −Σg
	coinTotal          // Σ|g|
	coinLargest        // L
	coinRowEra         // the era of those sums; a sparse row learns of a new one late
	coinRow
)

// maxWinning stops a long run of one sign from overflowing.
const maxWinning = 1e30

func newCoin(_ *Spec, p Problem) (Rule, error) {
	box, _ := p.Set.(*set.Box)
	return &coin{p, box}, nil
}

func (r *coin) Layout() Layout { return Layout{Head: coinHead, Row: coinRow} }

func (r *coin) Begin(s *State, _ *Scratch) {
	for i, x := range s.Point {
		// A gambler whose bet the set overrules starts again from there.
		if row := s.Rows[i*coinRow:][:coinRow]; row[coinAnchor]+coinBet(row) != x {
			clear(row)
			row[coinAnchor] = x
		}
	}
}

func (r *coin) Step(s *State, f *Feedback, w *Scratch) {
	for i, x := range s.Point {
		if row := s.Rows[i*coinRow:]; row[coinLargest] == 0 && r.box != nil {
			row[coinAnchor] = x
		}
	}
	r.discountWalls(s, f, w)
	if f.Norm == 0 {
		return
	}
	if _, dropped := scaleOf(s).admit(f, wildRatio); dropped > 0 {
		s.Head[coinEra]++
	}
	for i, g := range f.Gradient {
		row := s.Rows[i*coinRow:][:coinRow]
		if g != 0 {
			coinSettle(row, g, s.Head[coinEra])
		}
		s.Point[i] = row[coinAnchor] + coinBet(row)
	}
	r.project(s.Point, w)
}

// discountWalls takes out of the gradient whatever would push the bets further
// outside the set (Cutkosky, 2020). Otherwise a gambler would grow rich on moves
// that the key never makes.
func (r *coin) discountWalls(s *State, f *Feedback, w *Scratch) {
	outward := w.Floats(len(s.Point))
	for i, x := range s.Point {
		row := s.Rows[i*coinRow:]
		outward[i] = row[coinAnchor] + coinBet(row) - x
	}
	if r.box != nil {
		for i, g := range f.Gradient {
			lower, upper := limits(r.box, i)
			// A bet is ahead of its coordinate beyond a wall, or where max_move holds that back.
			ahead := g > 0 && outward[i] < 0 || g < 0 && outward[i] > 0
			if x := s.Point[i]; ahead || outward[i] == 0 && (g > 0 && x == lower || g < 0 && x == upper) {
				f.Gradient[i] = 0
			}
		}
		return
	}
	// A distance within rounding of the point has no direction to speak of.
	if distance := floats.Norm(outward, 2); distance > 1e-12*floats.Norm(s.Point, math.Inf(1)) {
		floats.Scale(1/distance, outward)
		if along := vec.Dot(f.Gradient, outward); along < 0 {
			floats.AddScaled(f.Gradient, -along, outward)
		}
	}
}

// coinSettle pays out one coordinate's bet on the gradient g.
func coinSettle(row []float64, g, era float64) {
	bet := coinBet(row)
	// After a runaway, the lead would take as long to undo as it took to build.
	bust := row[coinWinning] == maxWinning && bet*g > 0
	if bust || row[coinRowEra] != era {
		clear(row[coinWinning:])
		row[coinRowEra] = era
		if bust {
			return
		}
		bet = 0
	}
	row[coinLargest] = max(row[coinLargest], math.Abs(g))
	row[coinWinning] = min(max(row[coinWinning]-bet*(g/row[coinLargest]), 0), maxWinning)
	row[coinLead] -= g
	row[coinTotal] += math.Abs(g)
}

func coinBet(row []float64) float64 {
	if row[coinLargest] == 0 {
		return 0
	}
	return (1 + row[coinWinning]) * (row[coinLead] / (row[coinTotal] + row[coinLargest]))
}
