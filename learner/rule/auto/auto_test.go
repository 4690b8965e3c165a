package auto_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ogd/ogd/internal/testenv"
	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/loss"
)

func TestAutoPublishesWhatItPredictsWith(t *testing.T) {
	forEachAuto(t, func(t *testing.T, spec learner.Spec, rows labelled) {
		key := newAutoKey(t, spec)
		l, _ := loss.New(spec.Loss)
		for i, row := range rows[:300] {
			score, _ := key.Intercept()
			for j, name := range row.Features.Names {
				score += key.weight(name) * row.Features.Values[j]
			}
			if got, _ := key.run(rows[i : i+1]); got[0] != l.Prediction(score) {
				t.Fatalf("row %d: predicted %v, but the point and intercept give %v", i, got[0], l.Prediction(score))
			}
		}
	})
}

func TestAutoLearnsUnderEveryLoss(t *testing.T) {
	// The loss of the true weights, which for classes is estimated by simulation.
	best := map[string]float64{"squared": 1, "absolute": 0.798, "huber": 0.425, "pinball": 0.175, "logistic": 0.205, "hinge": 0.218}
	forEachAuto(t, func(t *testing.T, spec learner.Spec, rows labelled) {
		most := 1.2
		if spec.Sparse { // it cannot centre these features
			most = 1.4
		}
		wantWithin(t, "loss over the best", laterLoss(t, spec, rows)/best[spec.Loss.Type], 0.8, most)
	})
}

func TestAutoIgnoresUnits(t *testing.T) {
	forEachAuto(t, func(t *testing.T, spec learner.Spec, rows labelled) {
		want, _ := newAutoKey(t, spec).run(rows)
		for _, unit := range []float64{0x1p-100, 0x1p100} { // powers of two, which round alike
			scaled, labelUnit := spec, 1/unit
			if classifies(spec) {
				labelUnit = 1
			}
			scaled.Loss = &loss.Spec{Type: spec.Loss.Type, Quantile: spec.Loss.Quantile, Delta: spec.Loss.Delta * labelUnit}
			got, _ := newAutoKey(t, scaled).run(rows.edit(func(_ int, f *learner.Feedback) {
				f.Features.Values[0] *= unit
				f.Features.Values[3] /= unit
				f.Label *= labelUnit
				f.Weight, f.HasWeight = unit, true
			}))
			for i := range got {
				if math.Abs(got[i]/labelUnit-want[i]) > 1e-9 {
					t.Fatalf("unit %g, row %d: predicted %v, want %v", unit, i, got[i]/labelUnit, want[i])
				}
			}
		}
	})
}

func TestDenseAutoIgnoresOrigins(t *testing.T) {
	rows := drawRows(1000, func(r *rand.Rand, _ int) ([]float64, float64) {
		x := normals(r, 3)
		return x, x[0] - x[1] + r.NormFloat64()
	})
	moved := rows.edit(func(_ int, f *learner.Feedback) {
		f.Features.Values[0] += 1e9
		f.Label -= 1e6
	})
	spec := autoSpec("squared")
	wantWithin(t, "loss over that near the origin", laterLoss(t, spec, moved)/laterLoss(t, spec, rows), 0.999, 1.001)
}

func TestAutoAimsAtWhatTheLossAsks(t *testing.T) {
	skewed := func(r *rand.Rand) float64 { return r.ExpFloat64() }
	rare := func(r *rand.Rand) float64 { return float64(r.IntN(100) / 99) }
	spoilt := func(r *rand.Rand) float64 { return r.NormFloat64() + 1000*float64(r.IntN(20)/19) }
	for _, c := range []struct {
		loss      loss.Spec
		label     func(*rand.Rand) float64
		low, high float64
	}{
		{loss.Spec{Type: "squared"}, skewed, 0.95, 1.05},
		{loss.Spec{Type: "squared"}, rare, 0.008, 0.012},
		{loss.Spec{Type: "absolute"}, skewed, 0.64, 0.75},
		{loss.Spec{Type: "absolute"}, spoilt, -0.2, 0.2},
		{loss.Spec{Type: "huber", Delta: 1}, spoilt, -0.2, 0.2},
		{loss.Spec{Type: "pinball", Quantile: 0.9}, skewed, 2.2, 2.45},
		{loss.Spec{Type: "logistic"}, rare, 0.008, 0.012},
	} {
		predictions, _ := newAutoKey(t, learner.Spec{Loss: &c.loss}).run(drawRows(60000, func(r *rand.Rand, _ int) ([]float64, float64) {
			return nil, c.label(r)
		}))
		wantWithin(t, "mean prediction under "+c.loss.Type, laterMean(predictions), c.low, c.high)
	}
}

func TestAutoPutsTheEstimateFromLabelsAloneInThePoint(t *testing.T) {
	key := newAutoKey(t, autoSpec("absolute"))
	key.run(drawRows(500, func(r *rand.Rand, _ int) ([]float64, float64) { return nil, 30 + r.NormFloat64() }))
	intercept, _ := key.Intercept()
	wantWithin(t, "intercept", intercept, 0, 0)
	wantWithin(t, "point", key.Point()[0], 29, 31)
}

func TestAutoHonoursWeights(t *testing.T) {
	rows := drawRows(6000, func(r *rand.Rand, _ int) ([]float64, float64) {
		return []float64{1}, float64(r.IntN(2))
	}).edit(func(_ int, f *learner.Feedback) { f.Weight, f.HasWeight = 1+8*f.Label, true })
	for _, spec := range []learner.Spec{autoSpec("squared"), autoSpec("logistic")} {
		for _, spec.Sparse = range []bool{false, true} {
			predictions, _ := newAutoKey(t, spec).run(rows)
			wantWithin(t, fmt.Sprint("mean prediction under ", spec.Loss.Type, ", sparse ", spec.Sparse), laterMean(predictions), 0.88, 0.92)
		}
	}
}

func TestAutoTracksTheTaxiQuantile(t *testing.T) {
	text, err := os.ReadFile(testenv.Shared(t, "data/taxi.csv"))
	if err != nil {
		t.Fatal(err)
	}
	var rows labelled
	for _, line := range strings.Split(strings.TrimSpace(string(text)), "\n")[1:] {
		_, value, _ := strings.Cut(strings.TrimSpace(line), ",")
		label, err := strconv.ParseFloat(value, 64)
		if err != nil {
			t.Fatal(err)
		}
		rows = append(rows, learner.Feedback{Label: label, HasLabel: true})
	}
	predictions, _ := newAutoKey(t, learner.Spec{Loss: &loss.Spec{Type: "pinball", Quantile: 0.95}}).run(rows)
	covered := 0.0
	for i, p := range predictions {
		if rows[i].Label <= p {
			covered++
		}
	}
	wantWithin(t, "coverage", covered/float64(len(rows)), 0.94, 0.96)
}

func TestDenseAutoTakesAMissingFeatureAtItsMean(t *testing.T) {
	rows := drawRows(4000, func(r *rand.Rand, _ int) ([]float64, float64) {
		x := []float64{r.NormFloat64(), 1000 + r.NormFloat64()}
		return x, 5*x[0] + x[1] + r.NormFloat64()
	}).edit(func(i int, f *learner.Feedback) {
		if i%4 == 0 {
			f.Features.Values, f.Features.Names = f.Features.Values[:1], f.Features.Names[:1]
		}
	})
	wantWithin(t, "loss, at best 1.25,", laterLoss(t, autoSpec("squared"), rows), 1.15, 1.4)
}

func TestAutoLearnsCategories(t *testing.T) {
	rows := drawRows(4000, func(r *rand.Rand, _ int) ([]float64, float64) {
		shop, x := r.IntN(30), r.NormFloat64()
		return []float64{float64(shop), x}, float64(shop*7%11) + x + r.NormFloat64()
	})
	spec := autoSpec("squared")
	spec.Categorical = []string{"0"}
	for _, spec.Sparse = range []bool{false, true} {
		wantWithin(t, fmt.Sprint("loss, sparse ", spec.Sparse), laterLoss(t, spec, rows), 0.9, 1.2)
	}
}

func TestAutoGoesOnFromAPublishedPoint(t *testing.T) {
	forEachAuto(t, func(t *testing.T, spec learner.Spec, rows labelled) {
		old, seeded := newAutoKey(t, spec), newAutoKey(t, spec)
		old.run(rows[:1000])
		intercept, _ := old.Intercept()
		if err := seeded.Seed(old.Round(), learner.Vector{Values: old.Point(), Names: old.Names()}, intercept, &seeded.w); err != nil {
			t.Fatal(err)
		}
		want, wantLosses := old.run(rows[1000:])
		got, gotLosses := seeded.run(rows[1000:])
		if got[0] != want[0] {
			t.Errorf("the first prediction is %v, want %v", got[0], want[0])
		}
		wantWithin(t, "loss over the old key's", laterMean(gotLosses)/laterMean(wantLosses), 0, 1.15)
	})
}

func TestDenseAutoKeepsWhatItKnowsWhenAFeatureIsDropped(t *testing.T) {
	rows := drawRows(1200, func(r *rand.Rand, _ int) ([]float64, float64) {
		x := normals(r, 12)
		x[0] += 100
		return x, x[0]/10 + 4*x[8] - 4*x[11] + r.NormFloat64()
	})
	spec := autoSpec("squared")
	spec.Coordinates = rows[0].Features.Names
	key := newAutoKey(t, spec)
	key.run(rows[:1000])

	spec.Coordinates = spec.Coordinates[1:]
	narrower, err := learner.NewModel(spec)
	if err != nil {
		t.Fatal(err)
	}
	key.Move(narrower, &key.w)
	_, losses := key.run(rows[1000:].edit(func(_ int, f *learner.Feedback) {
		f.Features.Values, f.Features.Names = f.Features.Values[1:], f.Features.Names[1:]
	}))
	wantWithin(t, "largest loss after the change", slices.Max(losses), 0, 15)
}

func TestSparseAutoTouchesOnlyTheRowsFeatures(t *testing.T) {
	spec := autoSpec("logistic")
	spec.Sparse = true
	key := newAutoKey(t, spec)
	rows := wordRows(500, 200)
	key.run(rows[:499])
	names, before := slices.Clone(key.Names()), slices.Clone(key.Point())
	key.run(rows[499:])
	for i, name := range names {
		if moved, given := key.weight(name) != before[i], slices.Contains(rows[499].Features.Names, name); moved != given {
			t.Errorf("word %s: moved %v, in the row %v", name, moved, given)
		}
	}
}

// wordRows makes rows of 20 words from a vocabulary.
func wordRows(n, vocabulary int) labelled {
	r := rand.New(rand.NewPCG(3, 4))
	return drawRows(n, func(r *rand.Rand, _ int) ([]float64, float64) {
		return slices.Repeat([]float64{1}, 20), float64(r.IntN(2))
	}).edit(func(_ int, f *learner.Feedback) {
		for j := range f.Features.Names {
			f.Features.Names[j] = strconv.Itoa(20*r.IntN(vocabulary/20) + j)
		}
	})
}

func BenchmarkAuto(b *testing.B) {
	measure := func(name string, spec learner.Spec, rows labelled) {
		b.Run(spec.Loss.Type+"/"+name, func(b *testing.B) {
			key := newAutoKey(b, spec)
			key.run(rows)
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if _, err := key.Step(&rows[i%len(rows)], &key.w); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	for _, spec := range []learner.Spec{autoSpec("squared"), autoSpec("logistic")} {
		for _, n := range []int{2, 16, 1024, 10_000} {
			measure(fmt.Sprint("dense=", n), spec, drawRows(500, func(r *rand.Rand, _ int) ([]float64, float64) {
				x := normals(r, n)
				return x, math.Copysign(1, x[0]+r.NormFloat64())
			}).edit(func(_ int, f *learner.Feedback) { f.Features.Names = nil }))
		}
		spec.Sparse = true
		for _, vocabulary := range []int{1000, 100_000} {
			measure(fmt.Sprint("vocabulary=", vocabulary), spec, wordRows(20_000, vocabulary))
		}
	}
}
