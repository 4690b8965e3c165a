package main

import (
	"math"
	"math/rand/v2"
	"slices"
)

// grid is UCB on the centres of equal cells, with a pooled variance.
type grid struct {
	settings, side, plays int
	counts, means         []float64
	square, repeats       float64
}

func newGrid(settings, side int) *grid {
	cells := int(math.Pow(float64(side), float64(settings)))
	return &grid{settings: settings, side: side, counts: make([]float64, cells), means: make([]float64, cells)}
}

func (g *grid) play() (x []float64) {
	cell, top := g.plays%len(g.counts), math.Inf(-1)
	if g.plays++; g.repeats >= float64(len(g.counts)) && g.square > 0 {
		bonus := math.Sqrt(g.square / g.repeats * math.Log(float64(g.plays)))
		for i, count := range g.counts {
			if score := g.means[i] + bonus/math.Sqrt(count); score > top {
				cell, top = i, score
			}
		}
	}
	for range g.settings {
		x, cell = append(x, (float64(cell%g.side)+0.5)/float64(g.side)), cell/g.side
	}
	return x
}

func (g *grid) learn(x []float64, reward float64) {
	cell := 0
	for _, v := range slices.Backward(x) {
		cell = cell*g.side + int(v*float64(g.side))
	}
	miss := reward - g.means[cell]
	g.counts[cell]++
	if g.means[cell] += miss / g.counts[cell]; g.counts[cell] > 1 {
		g.square, g.repeats = g.square+miss*(reward-g.means[cell]), g.repeats+1
	}
}

// spsa is simultaneous perturbation stochastic approximation, with the usual exponents.
// It plays the two sides of each perturbation in turn.
type spsa struct {
	r                  *rand.Rand
	gain, width, steps float64
	x, otherSide       []float64
	first              []float64 // the first side of a pair, once its reward has come
	firstReward        float64
}

func (s *spsa) play() (x []float64) {
	if x, s.otherSide = s.otherSide, nil; x != nil {
		return x
	}
	for _, v := range s.x {
		offset := s.width / math.Pow(s.steps+1, 0.101) * float64(2*s.r.IntN(2)-1)
		x, s.otherSide = append(x, inUnit(v+offset)), append(s.otherSide, inUnit(v-offset))
	}
	return x
}

func (s *spsa) learn(x []float64, reward float64) {
	if s.first == nil {
		s.first, s.firstReward = x, reward
		return
	}
	s.steps++
	rate := s.gain / 10 / math.Pow(s.steps+10, 0.602)
	for i := range x {
		slope := (reward - s.firstReward) / (x[i] - s.first[i])
		s.x[i] = inUnit(s.x[i] + min(max(rate*slope, -0.1), 0.1))
	}
	s.first = nil
}
