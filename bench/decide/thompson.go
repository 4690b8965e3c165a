package main

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// thompsonMemories are the forms of Thompson sampling. Their memory fits perRun times into a run.
var thompsonMemories = []struct {
	name   string
	perRun float64
}{{"Thompson", 0}, {"Thompson, memory ½", 2}, {"Thompson, memory ⅕", 5}, {"Thompson, memory 1/15", 15}}

// thompson is Thompson sampling, with a beta belief about clicks and a normal one about
// other outcomes. It is told which they are, their deviation, and the length of the run.
type thompson struct {
	world                    *armsWorld
	random                   *rand.Rand
	kept                     float64 // of the counts and sums, at each outcome
	count, sum, draws, point []float64
}

func newThompson(w *armsWorld, perRun float64, r *rand.Rand) *thompson {
	zeros := func() []float64 { return make([]float64, w.options) }
	return &thompson{w, r, 1 - perRun/float64(w.rounds), zeros(), zeros(), zeros(), zeros()}
}

func (t *thompson) shares([]float64) []float64 {
	w := t.world
	for i, n := range t.count {
		if w.deviation == 0 {
			t.draws[i] = distuv.Beta{Alpha: 1 + t.sum[i], Beta: 1 + max(0, n-t.sum[i]), Src: t.random}.Rand()
		} else {
			t.draws[i] = (t.sum[i]+(w.worst+w.best)/2)/(n+1) + w.deviation/math.Sqrt(n+1)*t.random.NormFloat64()
		}
	}
	return w.bestShares(t.point, t.draws)
}

func (t *thompson) learn(c *choice) {
	if t.kept < 1 {
		floats.Scale(t.kept, t.count)
		floats.Scale(t.kept, t.sum)
	}
	t.count[c.option]++
	t.sum[c.option] += c.reward
}
