package auto_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/loss"
)

var roughSeeds = flag.Uint64("rough-seeds", 3, "how many rough streams to try for each loss and form")

const roughRows, roughSettled = 4000, 2500

// roughStream mixes, by its seed, a flat start, a shift of level, gaps in the
// features, rare large weights, a column that is nearly constant and late labels.
func roughStream(l loss.Loss, seed uint64) (rows labelled, delay int, story string) {
	r := rand.New(rand.NewPCG(seed, 9))
	maybe := func(v float64) float64 { return v * coin(r, 0.5) }
	flat, shiftAt, wakeAt := int(maybe(1000*r.Float64())), r.IntN(1500), r.IntN(roughRows)
	shift, signal := maybe(r.NormFloat64()), maybe(1)
	gaps, heavy, delay := maybe(0.3), maybe(math.Pow(10, 1+r.Float64())), int(maybe(100*r.Float64()))
	unit, shiftSize, skewed := math.Pow(10, 6*r.Float64()-3), math.Pow(10, 3*r.Float64()), r.IntN(2) == 0
	for i := range roughRows {
		x := []float64{r.NormFloat64(), 0.3 + 5.6e-17*coin(r, 0.5), 50 + 10*r.NormFloat64()}
		if i >= wakeAt {
			x[1] = r.Float64()
		}
		effect, level := signal*x[0], shift*float64(min(i/(shiftAt+1), 1))
		row := learner.Feedback{Features: learner.Vector{Values: x, Names: []string{"a", "b", "c"}}, HasLabel: true}
		switch {
		case i < flat:
		case l.Classifier():
			row.Label = coin(r, sigmoid(effect+2*level-1))
		case l.Traits().Family == loss.LogMean:
			row.Label = count(r, math.Sqrt(unit)*math.Exp(effect/2+2*level))
		case skewed:
			row.Label = unit * (20 + effect + shiftSize*level + math.Exp(r.NormFloat64()))
		default:
			row.Label = unit * (20 + effect + shiftSize*level + r.NormFloat64())
		}
		row.Weight = 1 + heavy*coin(r, 0.01)
		if r.Float64() < gaps {
			row.Features.Values, row.Features.Names = x[1:], row.Features.Names[1:]
		}
		rows = append(rows, row)
	}
	return rows, delay, fmt.Sprintf("flat %d, shift %.2g×%.2g at %d, signal %v, gaps %v, heavy %.0f, delay %d, unit %.2g, skewed %v, wakes %d",
		flat, shift, shiftSize, shiftAt, signal, gaps, heavy, delay, unit, skewed, wakeAt)
}

// bestConstant returns the score that has the least loss on rows, of which there are many.
func bestConstant(l loss.Loss, rows labelled) float64 {
	low, high := -20.0, 20.0
	if l.Traits().Family == loss.Residual {
		low, high = -1e8, 1e8
	}
	for range 60 {
		middle, slope := (low+high)/2, 0.0
		for _, row := range rows {
			y, _ := l.Label(row.Label)
			_, s := l.At(middle, y)
			slope += row.Weight * s
		}
		if slope > 0 {
			high = middle
		} else {
			low = middle
		}
	}
	return low
}

// The constant is fitted to the rows before those that count, and after any shift.
// Losses are compared without their weights, which are independent of the rows and
// would only add noise.
func TestAutoIsNeverMuchWorseThanAConstant(t *testing.T) {
	specs := append(slices.Clone(autoLosses), loss.Spec{Type: "pinball", Quantile: 0.02}, loss.Spec{Type: "poisson"})
	for _, lossSpec := range specs {
		l, _ := loss.New(&lossSpec)
		most := 1.5
		if lossSpec.Quantile == 0.02 { // Skewed labels have a sharp lower edge, which only a constant can hug.
			most = 2
		}
		for seed := range *roughSeeds {
			rows, delay, story := roughStream(l, seed)
			slack := 0.0
			if l.Traits().Family != loss.Residual {
				slack = 10 // With few clicks or none, a constant may lose next to nothing.
			}
			constant := bestConstant(l, rows[1500:roughSettled])
			for _, sparse := range []bool{false, true} {
				key := newAutoKey(t, learner.Spec{Loss: &lossSpec, Sparse: sparse})
				var ours, theirs float64
				for i, score := range key.serve(rows, traffic{due: late(delay), askEvery: 1})[roughSettled:] {
					y, _ := l.Label(rows[roughSettled+i].Label)
					ours, theirs = ours+l.Value(score, y), theirs+l.Value(constant, y)
				}
				wantWithin(t, fmt.Sprintf("%+v, sparse %v, seed %d (%s): loss over a constant's", lossSpec, sparse, seed, story), (ours+slack)/(theirs+slack), 0, most)
			}
		}
	}
}
