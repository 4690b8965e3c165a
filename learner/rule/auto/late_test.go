package auto_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/loss"
)

// traffic is the way in which predictions and labels reach a key.
type traffic struct {
	due        func(row int) int // after which row's prediction a row's label comes; -1 for never
	askEvery   int               // a predict event is sent for one row in so many; for none if 0
	givesRound bool
}

func late(rows int) func(int) int { return func(row int) int { return row + rows } }

// serve returns the score that the key had for each row before its label was due.
func (k *autoKey) serve(rows labelled, how traffic) (scores []float64) {
	k.t.Helper()
	waiting := map[int]labelled{}
	for i, row := range rows {
		p := k.Propose(&k.w)
		if err := p.Predict(&row); err != nil {
			k.t.Fatalf("row %d: %v", i, err)
		}
		if scores = append(scores, p.Result.Score); how.askEvery > 0 && i%how.askEvery == 0 {
			p.Commit()
		}
		if how.givesRound {
			row.Round = k.Round()
		}
		waiting[how.due(i)] = append(waiting[how.due(i)], row)
		k.run(waiting[i])
		delete(waiting, i)
	}
	return scores
}

// servedLoss returns a new key's mean loss over the second half of rows.
func servedLoss(t *testing.T, spec learner.Spec, rows labelled, how traffic) float64 {
	t.Helper()
	l, _ := loss.New(spec.Loss)
	losses := newAutoKey(t, spec).serve(rows, how)
	for i, score := range losses {
		y, _ := l.Label(rows[i].Label)
		losses[i] = l.Value(score, y)
	}
	return laterMean(losses)
}

// echoingRows have errors of variance 1, each 0.9 of the last and some news. To
// follow the last error gives a loss of 0.19 if labels are prompt, and nearly 2 if
// they are late. To ignore it gives 1.
func echoingRows(n, features int) labelled {
	noise := 0.0
	return drawRows(n, func(r *rand.Rand, _ int) ([]float64, float64) {
		noise = 0.9*noise + math.Sqrt(0.19)*r.NormFloat64()
		if features == 0 {
			return nil, noise
		}
		x := normals(r, features)
		return x, x[0] + noise
	})
}

func TestAutoIsJudgedOnPredictionsAsStaleAsTheRealOnes(t *testing.T) {
	const prompt, stale = 0.23, 1.25 // These rows happen to have a variance of 1.1.
	everyOther := func(due func(int) int) func(int) int {
		return func(row int) int { return []int{due(row), -1}[row%2] }
	}
	for name, c := range map[string]struct {
		traffic
		most          float64
		needsFeatures bool
	}{
		"prompt":                       {traffic{late(0), 1, false}, prompt, false},
		"prompt and never asked":       {traffic{late(0), 0, false}, prompt, false},
		"prompt by its round":          {traffic{late(0), 1, true}, prompt, false},
		"prompt, but some labels lost": {traffic{func(row int) int { return []int{row, -1}[row%50/49] }, 1, false}, prompt, false},
		"prompt, but half lost":        {traffic{everyOther(late(0)), 1, false}, 0.33, false},
		"prompt after an outage":       {traffic{func(row int) int { return []int{-1, row}[min(row/1000, 1)] }, 1, false}, prompt, true},
		"late":                         {traffic{late(50), 1, false}, stale, false},
		"very late":                    {traffic{late(1000), 1, false}, stale, false},
		"late by its round":            {traffic{late(50), 0, true}, stale, false},
		"late and seldom asked":        {traffic{late(50), 100, false}, stale, true},
		"late and half lost":           {traffic{everyOther(late(100)), 1, false}, stale, false},
		"late and out of order":        {traffic{func(row int) int { return row + 20 + row*37%100 }, 1, false}, stale, false},
		"late only from the middle on": {traffic{func(row int) int { return row + 50*min(row/2000, 1) }, 1, false}, stale, false},
		"in bursts":                    {traffic{func(row int) int { return row/100*100 + 99 }, 1, false}, stale, false},
		"in bursts by their rounds":    {traffic{func(row int) int { return row/100*100 + 99 }, 0, true}, stale, false},
	} {
		for _, form := range []struct {
			features int
			sparse   bool
		}{{3, false}, {3, true}, {0, false}} {
			if form.features == 0 && c.needsFeatures {
				continue
			}
			spec := autoSpec("squared")
			spec.Sparse = form.sparse
			got := servedLoss(t, spec, echoingRows(6000, form.features), c.traffic)
			wantWithin(t, fmt.Sprintf("%s, %+v: loss", name, form), got, 0.15, c.most)
		}
	}
}

// Clicks are sent at once, and the other labels in batches.
func TestAutoIsNotFooledByTheOrderOfLabels(t *testing.T) {
	rows := drawRows(12000, func(r *rand.Rand, _ int) ([]float64, float64) {
		return []float64{math.Round(100*r.NormFloat64()) / 100}, float64(r.IntN(25) / 24)
	})
	for name, nonClickDue := range map[string]func(int) int{
		"batches of 100":  func(row int) int { return row/100*100 + 99 },
		"batches of 1000": func(row int) int { return row/1000*1000 + 999 },
		"a window of 300": late(300),
	} {
		for _, how := range []traffic{{askEvery: 1}, {givesRound: true}} {
			how.due = func(row int) int { return []int{nonClickDue(row), row}[int(rows[row].Label)] }
			for _, spec := range []learner.Spec{autoSpec("logistic"), autoSpec("squared")} {
				for _, spec.Sparse = range []bool{false, true} {
					l, _ := loss.New(spec.Loss)
					rates := newAutoKey(t, spec).serve(rows, how)
					for i, score := range rates {
						rates[i] = l.Prediction(score)
					}
					what := fmt.Sprintf("%s, %s, sparse %v, rounds %v: mean prediction", name, spec.Loss.Type, spec.Sparse, how.givesRound)
					wantWithin(t, what, laterMean(rates), 0.03, 0.05)
				}
			}
		}
	}
}

func TestAutoQuantilesCoverLateLabels(t *testing.T) {
	rows := echoingRows(12000, 2)
	for _, quantile := range []float64{0.05, 0.95} {
		spec := learner.Spec{Loss: &loss.Spec{Type: "pinball", Quantile: quantile}}
		for _, spec.Sparse = range []bool{false, true} {
			covered := newAutoKey(t, spec).serve(rows, traffic{due: late(24), askEvery: 1})
			for i, score := range covered {
				covered[i] = (1 + math.Copysign(1, score-rows[i].Label)) / 2
			}
			wantWithin(t, fmt.Sprint("coverage, sparse ", spec.Sparse), laterMean(covered), quantile-0.015, quantile+0.015)
		}
	}
}

func TestBeingAskedChangesNoPrediction(t *testing.T) {
	forEachAuto(t, func(t *testing.T, spec learner.Spec, rows labelled) {
		key := newAutoKey(t, spec)
		key.run(rows[:100])
		scores := key.serve(labelled{rows[100], rows[101], rows[100]}, traffic{due: late(9), askEvery: 1})
		wantWithin(t, "the same row's second score", scores[2], scores[0], scores[0])
	})
}
