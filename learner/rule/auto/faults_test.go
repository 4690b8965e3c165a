package auto_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/loss"
)

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func coin(r *rand.Rand, chance float64) float64 {
	if r.Float64() < chance {
		return 1
	}
	return 0
}

// count draws from a Poisson distribution, or from a normal one that is close to it.
func count(r *rand.Rand, mean float64) (n float64) {
	if mean > 50 {
		return math.Round(mean + math.Sqrt(mean)*r.NormFloat64())
	}
	for time := r.ExpFloat64(); time < mean; time += r.ExpFloat64() {
		n++
	}
	return n
}

func TestAutoFindsAQuantileAfterAnIdleSpell(t *testing.T) {
	for quantile, best := range map[float64]float64{0.01: 0.2665, 0.5: 3.989, 0.9: 1.755, 0.99: 0.2665} {
		for _, idle := range [][2]int{{0, 5}, {0, 1000}, {500, 1000}} {
			rows := drawRows(2*idle[1]+1600, func(r *rand.Rand, row int) ([]float64, float64) {
				if idle[0] <= row && row < idle[1] {
					return []float64{1}, 0
				}
				return []float64{1}, 100 + 10*r.NormFloat64()
			})
			spec := learner.Spec{Loss: &loss.Spec{Type: "pinball", Quantile: quantile}}
			for _, spec.Sparse = range []bool{false, true} {
				what := fmt.Sprintf("quantile %v, idle in rows %v, sparse %v: loss over the best", quantile, idle, spec.Sparse)
				wantWithin(t, what, laterLoss(t, spec, rows)/best, 0.75, 1.25)
			}
		}
	}
}

func TestAutoTakesNoRoundingErrorForAScale(t *testing.T) {
	for name, values := range map[string][2]float64{
		"a sum":           {0.3, math.Nextafter(0.3, 1)},
		"a 32-bit float":  {0.3, float64(float32(0.3))},
		"a difference":    {0, 5.5e-17},
		"a fifth decimal": {0.3, 0.30001},
	} {
		for _, wakes := range []int{20, 1000} {
			rows := drawRows(2000, func(r *rand.Rand, row int) ([]float64, float64) {
				x := []float64{r.NormFloat64(), values[r.IntN(2)]}
				if row >= wakes {
					x[1] = 0.5 + r.Float64()
				}
				return x, 10 + 2*x[0] + x[1] + r.NormFloat64()
			})
			spec := autoSpec("squared")
			for _, spec.Sparse = range []bool{false, true} {
				_, losses := newAutoKey(t, spec).run(rows)
				what := fmt.Sprintf("%s until row %d, sparse %v: ", name, wakes, spec.Sparse)
				wantWithin(t, what+"largest loss", slices.Max(losses[15:]), 0, 40)
				wantWithin(t, what+"later loss", laterMean(losses), 0.9, 1.15)
			}
		}
	}
}

func TestAutoLearnsFromRareHeavyRows(t *testing.T) {
	rows := drawRows(40000, func(r *rand.Rand, _ int) ([]float64, float64) {
		x := normals(r, 4)
		return x, coin(r, sigmoid(x[0]-x[1]/2-6.8))
	}).edit(func(_ int, f *learner.Feedback) { f.Weight = 1 + 480*f.Label })
	var weights []float64
	for _, row := range rows {
		weights = append(weights, row.Weight)
	}
	// A constant prediction has 0.69, 0.25 and 1.
	for lossType, most := range map[string]float64{"logistic": 0.62, "squared": 0.22, "hinge": 0.8} {
		spec := autoSpec(lossType)
		for _, spec.Sparse = range []bool{false, true} {
			wantWithin(t, fmt.Sprint(lossType, " loss, sparse ", spec.Sparse), laterLoss(t, spec, rows)/laterMean(weights), 0, most)
		}
	}
}

func TestAutoShrugsOffAWildWeight(t *testing.T) {
	forEachAuto(t, func(t *testing.T, spec learner.Spec, rows labelled) {
		for _, at := range []int{0, 1, 5, 300} {
			bad := rows.edit(func(i int, f *learner.Feedback) {
				if i == at {
					f.Weight = 1e9
				}
			})
			wantWithin(t, fmt.Sprint("after row ", at, ", loss over the clean run's"), laterLoss(t, spec, bad)/laterLoss(t, spec, rows), 0, 1.15)
		}
	})
}

func TestAutoHoldsStillOnASteadyClickRate(t *testing.T) {
	rate := func(x []float64) float64 { return sigmoid(0.5*x[0] - 0.4*x[1] + 0.3*x[2] - 2.8) } // 7% on average
	rows := drawRows(20000, func(r *rand.Rand, _ int) ([]float64, float64) {
		x := normals(r, 6)
		return x, coin(r, rate(x))
	})
	spec := autoSpec("logistic")
	for _, spec.Sparse = range []bool{false, true} {
		gaps, _ := newAutoKey(t, spec).run(rows)
		for i, p := range gaps {
			gaps[i] = math.Abs(p - rate(rows[i].Features.Values))
		}
		wantWithin(t, fmt.Sprint("distance from the true rate, sparse ", spec.Sparse), laterMean(gaps), 0, 0.007)
	}
}

func TestAutoLearnsCountsOfAnySize(t *testing.T) {
	for usual, most := range map[float64]float64{0.02: 0.35, 3: 0.05, 1e3: 0.005, 1e9: 1e-4} {
		mean := func(x []float64) float64 { return usual * math.Exp(0.7*x[0]-0.3*x[1]) }
		rows := drawRows(6000, func(r *rand.Rand, _ int) ([]float64, float64) {
			x := normals(r, 3)
			return x, count(r, mean(x))
		})
		gaps, _ := newAutoKey(t, autoSpec("poisson")).run(rows)
		for i, p := range gaps {
			gaps[i] = math.Abs(math.Log(p / mean(rows[i].Features.Values)))
		}
		wantWithin(t, fmt.Sprint("relative error of counts near ", usual), laterMean(gaps), 0, most)
	}
}

// The features are six factors and a little noise each, and the label needs them all.
func TestDenseAutoSeesThroughCorrelatedFeatures(t *testing.T) {
	for width, most := range map[int]float64{40: 1.1, 128: 1.35, 132: 2} {
		r := rand.New(rand.NewPCG(7, 8))
		loadings, weights := normals(r, 6*width), normals(r, width)
		rows := drawRows(1400, func(r *rand.Rand, _ int) (x []float64, y float64) {
			factors := normals(r, 6)
			for i, noise := range normals(r, width) {
				value := 0.3 * noise
				for j, factor := range factors {
					value += factor * loadings[6*i+j]
				}
				x, y = append(x, value), y+weights[i]*value
			}
			return x, y + r.NormFloat64()
		})
		wantWithin(t, fmt.Sprint("loss with ", width, " features"), laterLoss(t, autoSpec("squared"), rows), 0.9, most)
	}
}

// shopDays has a weekday, a promotion and two thermometers, and counts around a level.
func shopDays(days int, level func(day int) float64) labelled {
	return drawRows(days, func(r *rand.Rand, day int) ([]float64, float64) {
		promotion, celsius := coin(r, 0.15), 15+10*math.Sin(float64(day)/58)+3*r.NormFloat64()
		x := []float64{promotion, celsius, 1.8*celsius + 32, 0, 0, 0, 0, 0, 0, 0}
		x[3+day%7] = 1
		return x, count(r, level(day)*[]float64{1, 1, 1, 1.1, 1.3, 1.7, 0.6}[day%7]*(1+promotion/2))
	})
}

// The true means have a deviance of about 1.
func TestAutoFollowsCountsToANewLevel(t *testing.T) {
	for levels, most := range map[[2]float64]float64{
		{0, 5}: 1.6, {0, 300}: 1.6, {0.05, 300}: 1.6, {30, 300}: 1.6, {300, 3}: 1.6, {3, 1e4}: 2,
		{1, 20}: 3.5, // Among such noisy counts a rise may not stand out as a jump, and is then learnt slowly.
	} {
		for _, shift := range []int{30, 60, 500} {
			rows := shopDays(shift+300, func(day int) float64 { return levels[min(day/shift, 1)] })
			predictions, losses := newAutoKey(t, autoSpec("poisson")).run(rows)
			what := fmt.Sprintf("levels %v, from day %d: ", levels, shift)
			wantWithin(t, what+"later deviance", laterMean(losses[shift:]), 0.7, most)
			largest, worst := 1.0, 0.0
			for i, p := range predictions {
				worst, largest = max(worst, p/largest), max(largest, rows[i].Label)
			}
			wantWithin(t, what+"prediction over the largest label so far", worst, 0, 3)
		}
	}
}

func TestDenseAutoDoesNotFitItsFirstClicksByChance(t *testing.T) {
	const keys, rowsEach = 40, 300
	rate := func(x []float64) float64 { return sigmoid(0.4*x[0] - 0.3*x[1] - 3.3) } // 4% on average
	rows := drawRows(keys*rowsEach, func(r *rand.Rand, _ int) ([]float64, float64) {
		x := normals(r, 5)
		return x, coin(r, rate(x))
	})
	gap := 0.0
	for own := range slices.Chunk(rows, rowsEach) {
		gaps, _ := newAutoKey(t, autoSpec("logistic")).run(own)
		for i, p := range gaps {
			gaps[i] = math.Abs(math.Log(p / rate(own[i].Features.Values)))
		}
		gap += laterMean(gaps) / keys
	}
	wantWithin(t, "relative error of the rate", gap, 0, 0.55)
}
