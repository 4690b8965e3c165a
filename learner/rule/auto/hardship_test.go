package auto_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ogd/ogd/learner"
)

func TestAutoShrugsOffBadData(t *testing.T) {
	forEachAuto(t, func(t *testing.T, spec learner.Spec, rows labelled) {
		cases := map[string]labelled{
			"a timestamp":       rows.withColumn(func(i int) float64 { return 1.8e9 + 60*float64(i) }),
			"a constant column": rows.withColumn(func(int) float64 { return 7 }),
		}
		for _, at := range []int{0, 1, 2, 3, 4, 10, 700} {
			cases[fmt.Sprint("a wild feature in row ", at)] = rows.edit(func(i int, f *learner.Feedback) {
				if i == at {
					f.Features.Values[0] *= 1000
				}
			})
			cases[fmt.Sprint("a wild label in row ", at)] = rows.edit(func(i int, f *learner.Feedback) {
				if i == at && !classifies(spec) {
					f.Label *= 1000
				}
			})
		}
		clean := laterLoss(t, spec, rows)
		for name, bad := range cases {
			wantWithin(t, "with "+name+", loss over the clean run's", laterLoss(t, spec, bad)/clean, 0, 1.1)
		}
	})
}

func TestDenseAutoShrugsOffAWildFeatureInPreciseData(t *testing.T) {
	rows := drawRows(1000, func(r *rand.Rand, _ int) ([]float64, float64) {
		x := normals(r, 3)
		return x, 100*x[0] + 100*x[1] + r.NormFloat64()
	})
	spec := autoSpec("squared")
	clean := laterLoss(t, spec, rows)
	rows[490].Features.Values[0] *= 1000
	wantWithin(t, "loss over the clean run's", laterLoss(t, spec, rows)/clean, 0, 1.1)
}

// Each stream has noise of variance 1, so a squared loss of 1 is perfect.
func TestDenseAutoOnHardStreams(t *testing.T) {
	walk := 0.0
	for name, c := range map[string]struct {
		most float64
		draw func(r *rand.Rand, row int) ([]float64, float64)
	}{
		"near twins whose difference matters": {1.2, func(r *rand.Rand, _ int) ([]float64, float64) {
			a, b := r.NormFloat64(), r.NormFloat64()
			return []float64{a, a + b/30, a}, 3 * b
		}},
		"heavy tails": {1.2, func(r *rand.Rand, _ int) ([]float64, float64) {
			x := math.Exp(1.5 * r.NormFloat64())
			return []float64{x}, x
		}},
		"a rare flag": {1.2, func(r *rand.Rand, _ int) ([]float64, float64) {
			flag := float64(r.IntN(100) / 99)
			return []float64{flag, r.NormFloat64()}, 20 * flag
		}},
		"many features": {1.3, func(r *rand.Rand, _ int) ([]float64, float64) {
			x := normals(r, 100)
			return x, 3*x[0] - 3*x[50] + x[99]
		}},
		"a wandering weight": {1.3, func(r *rand.Rand, _ int) ([]float64, float64) {
			walk += r.NormFloat64() / 10
			x := normals(r, 2)
			return x, walk * x[0]
		}},
		"a weight that flips": {1.2, func(r *rand.Rand, row int) ([]float64, float64) {
			x := normals(r, 4)
			return x, math.Copysign(10, float64(row-1800)) * x[0]
		}},
		"a level that jumps": {1.2, func(r *rand.Rand, row int) ([]float64, float64) {
			x := normals(r, 2)
			return x, x[0] + math.Copysign(1e4, float64(row-500))
		}},
		"a feature whose unit changes": {1.2, func(r *rand.Rand, row int) ([]float64, float64) {
			x := r.NormFloat64()
			if row < 1000 {
				return []float64{x}, 3 * x
			}
			return []float64{1e3 * x}, 3 * x
		}},
	} {
		rows := drawRows(4000, func(r *rand.Rand, row int) ([]float64, float64) {
			x, y := c.draw(r, row)
			return x, y + r.NormFloat64()
		})
		wantWithin(t, "loss with "+name, laterLoss(t, autoSpec("squared"), rows), 0.9, c.most)
	}
}

func TestAutoFitsExactDataAndThenMovesOn(t *testing.T) {
	for _, lossType := range []string{"squared", "absolute"} {
		for _, slope := range []float64{0, 2} {
			key := newAutoKey(t, autoSpec(lossType))
			for _, level := range []float64{5, 9} {
				_, losses := key.run(drawRows(20000, func(r *rand.Rand, _ int) ([]float64, float64) {
					x := normals(r, 2)
					return x, level + slope*x[0]
				}))
				what := fmt.Sprintf("%s loss on %v + %v·x", lossType, level, slope)
				wantWithin(t, "early "+what, laterMean(losses[:1000]), 0, 0.01)
				wantWithin(t, "late "+what, laterMean(losses), 0, 1e-6)
			}
		}
	}
}

func TestDenseAutoRemembersAFlagThroughALongSleep(t *testing.T) {
	const rowCount = 30_000
	key := newAutoKey(t, autoSpec("squared"))
	_, losses := key.run(drawRows(rowCount, func(r *rand.Rand, row int) ([]float64, float64) {
		flag := 0.0
		if row < 500 && row%5 == 0 || row == rowCount-1 {
			flag = 1
		}
		return []float64{flag, r.NormFloat64()}, 50*flag + r.NormFloat64()
	}))
	wantWithin(t, "loss when the flag returns", losses[rowCount-1], 0, 15)
}

func TestAutoRecoversFromASpellOfBadValues(t *testing.T) {
	forEachAuto(t, func(t *testing.T, spec learner.Spec, rows labelled) {
		rows = slices.Repeat(rows, 5)
		clean := laterLoss(t, spec, rows)
		for name, spoil := range map[string]func(*learner.Feedback){
			"features": func(f *learner.Feedback) { f.Features.Values[0] = -999_999 },
			"labels":   func(f *learner.Feedback) { f.Label *= 1000 },
		} {
			bad := rows.edit(func(i int, f *learner.Feedback) {
				if 500 <= i && i < 520 && (name != "labels" || !classifies(spec)) {
					spoil(f)
				}
			})
			wantWithin(t, "after bad "+name+", loss over the clean run's", laterLoss(t, spec, bad)/clean, 0, 1.2)
		}
	})
}

func TestAutoStaysFiniteInChaos(t *testing.T) {
	forEachAuto(t, func(t *testing.T, spec learner.Spec, rows labelled) {
		r := rand.New(rand.NewPCG(5, 6))
		wild := func() float64 { return math.Pow(10, 40*r.Float64()-20) }
		for range 20 {
			_, losses := newAutoKey(t, spec).run(rows[:200].edit(func(_ int, f *learner.Feedback) {
				f.Features.Values[r.IntN(4)] *= wild()
				f.Weight, f.HasWeight = wild(), true
				if !classifies(spec) {
					f.Label *= wild()
				}
			}))
			wantWithin(t, "loss", laterMean(losses), 0, math.MaxFloat64)
		}
	})
}

func TestAutoOutgrowsATinyFirstValue(t *testing.T) {
	forEachAuto(t, func(t *testing.T, spec learner.Spec, rows labelled) {
		joined := func(first float64) labelled {
			return rows[:400].withColumn(func(i int) float64 { return []float64{0, first, 1}[1+max(-1, min(1, i-100))] })
		}
		wantWithin(t, "loss over that after a usual first value", laterLoss(t, spec, joined(1e-9))/laterLoss(t, spec, joined(1)), 0, 1.1)
	})
}
