package arms

import (
	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/learner/rule/step"
)

// anchor holds a key near an uneven start, such as the point of a rollback. The shares are
// a mix of the start and of what has been learnt, so one lucky outcome cannot move them far.
type anchor struct {
	begun   float64 // 1 once the key has a start
	hold    float64 // the start's part of the mix
	dissent float64 // the squared z-score of each option against the marginal one, averaged by the start
}

const (
	holdMemory   = 2000 // outcomes, if they say nothing against the start
	dissentPace  = 10   // how many outcomes more each counts for, at a dissent of 1
	shortestHold = 32   // events, however strong the evidence
	leastHold    = 1e-3
)

// placeStart takes a new key's point as its start. Later it moves that start into a new set.
func (r *Rule) placeStart(s *step.State, w *step.Scratch) {
	k, start := keyOf(s), w.Floats(len(s.Point))
	for i := range start {
		start[i] = k.options[i].start
	}
	r.set.Project(start, &w.Set)
	if k.begun == 0 {
		// The rows were all 0, so their projection is the most even split that the set allows.
		if floats.Distance(start, s.Point, 1) > 1e-9*r.set.Total {
			k.hold = 1
		}
		k.begun, start = 1, s.Point
	}
	for i, share := range start {
		k.options[i].start = share
	}
}

// loosen lets an event weaken the hold.
func (a *anchor) loosen(weight float64) {
	if a.hold *= 1 - min(weight*(1+dissentPace*a.dissent)/holdMemory, 1.0/shortestHold); a.hold < leastHold {
		a.hold = 0
	}
}

// weighStart measures the evidence against the start.
func (k key) weighStart(beliefs []belief, marginal int) {
	if k.hold == 0 {
		return
	}
	level, sum, total := beliefs[marginal], 0.0, 0.0
	for i, b := range beliefs {
		gap, start := b.score-level.score, k.options[i].start
		sum, total = sum+start*min(1e3, gap*gap/(b.variance+levelDoubt*level.variance+tiny)), total+start
	}
	k.dissent = sum / total
}

// holdBack mixes the start into some shares.
func (r *Rule) holdBack(shares []float64, k key) {
	if k.hold == 0 {
		return
	}
	for i, share := range shares {
		shares[i] = min(max(share+k.hold*(k.options[i].start-share), r.set.Lower[i]), r.set.Upper[i])
	}
}
