package learner_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/internal/testenv"
	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/rule"
)

// readColumns returns the named columns of a data file, or all if none is named.
func readColumns(t *testing.T, file string, names ...string) (rows [][]float64) {
	f, err := os.Open(testenv.Shared(t, "data/"+file))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	records, err := csv.NewReader(f).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	if names == nil {
		names = records[0]
	}
	for _, record := range records[1:] {
		row := make([]float64, len(names))
		for i, name := range names {
			if row[i], err = strconv.ParseFloat(record[slices.Index(records[0], name)], 64); err != nil {
				t.Fatal(err)
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func TestWealthMatchesIndependentFigures(t *testing.T) {
	for _, c := range []struct {
		file                    string
		stocks                  []string
		exponentiated, constant float64
	}{
		{"msci.csv", nil, 0.9260, 0.9062},
		{"nyse.csv", nil, 27.095, 25.450},
		{"nyse.csv", []string{"ibm", "coke"}, 14.904, 14.784},
		{"nyse.csv", []string{"iroqu", "kinar"}, 64.429, 57.280},
	} {
		rows := readColumns(t, c.file, c.stocks...)
		for spec, want := range map[string]float64{"": c.exponentiated, ", rule: {type: constant, rate: 0.05}": c.constant} {
			k := newKey(t, "set: {type: simplex}, loss: {type: log_wealth}"+spec)
			for _, row := range rows {
				k.step(&learner.Feedback{Features: array(row...)})
			}
			if s := k.status(); math.Abs(math.Exp(-s.LossTotal)/want-1) > 6e-5 || !(s.Regret <= s.Bound) {
				t.Errorf("%s %v, %s: wealth %g, want %g; regret %g, bound %g", c.file, c.stocks, s.Rule, math.Exp(-s.LossTotal), want, s.Regret, s.Bound)
			}
		}
	}
}

func TestPollsBlendUntuned(t *testing.T) {
	k := newKey(t, "set: {type: simplex}, loss: {type: squared}")
	for _, row := range readColumns(t, "polls.csv", "five_thirty_eight", "gallup", "ipsos", "morning_consult", "rasmussen", "you_gov") {
		k.step(example(array(row[1:]...), row[0]))
	}
	if got := k.status().LossMean; !(got <= 0.23) {
		t.Errorf("mean squared error %g, want at most 0.23", got)
	}
}

func TestAdaptiveIsTheTextbookOnOrdinaryGradients(t *testing.T) {
	model, rng := newModel(t, "rule: {type: adaptive}, set: {type: ball, radius: 1}"), seeded(5)
	for range 200 {
		k := &key{Learner: model.New(), t: t}
		x, q := make([]float64, 16), 0.0
		for range 100 {
			g := noise(rng, 16)
			k.push(g...)
			var gg, xx float64
			for _, v := range g {
				gg += float64(v * v)
			}
			q += gg
			for i, v := range g {
				x[i] -= float64(2 / math.Sqrt(2*q) * v)
				xx += float64(x[i] * x[i])
			}
			if xx > 1 {
				floats.Scale(1/math.Sqrt(xx), x)
			}
			if !slices.Equal(k.point(), x) {
				t.Fatalf("round %d: point %v, want the very bits of %v", k.Round(), k.point(), x)
			}
		}
	}
}

func TestFastConvergenceIsNotTakenForAWildFirstGradient(t *testing.T) {
	// The first step lands at 7.07, so all later gradients are small beside the first.
	k := newKey(t, "rule: {type: adaptive}, set: {type: box, lower: 0, upper: 10}, start: [0]")
	k.push(-14)
	for range 200 {
		k.push(2 * (k.point()[0] - 7))
		k.wantPoint(0.02, 7)
	}
}

func TestAdaptiveIgnoresACommonOffset(t *testing.T) {
	k := newKey(t, "rule: {type: adaptive}, set: {type: simplex}")
	for range 3 {
		k.push(0.1, 0.1, 0.1)
	}
	k.wantPoint(1e-15, 1.0/3, 1.0/3, 1.0/3)
	for range 3 {
		k.push(100, 103, 106)
	}
	k.wantPoint(1e-9, 1, 0, 0)
}

func TestAdaptiveTakesSmallerStepsOnLateFeedback(t *testing.T) {
	k := newKey(t, "rule: {type: adaptive}, set: {type: box, lower: -1, upper: 1}")
	k.push(1)
	k.push(0)
	k.step(&learner.Feedback{Gradient: array(-1), Round: 1})
	k.wantPoint(1e-15, -1+2/math.Sqrt(2*(1+3)))
}

func TestAnEditOfTheSetKeepsTheStepSize(t *testing.T) {
	k, rng := newKey(t, "dimension: 2, set: {type: budget, costs: 1, limit: 1000}"), seeded(6)
	for range 5000 {
		k.push(minus(times(0.01, minus(k.point(), []float64{600, 500})), noise(rng, 2))...)
	}
	before := k.point()
	k.configure("type: budget, costs: 1, limit: 1010")
	k.wantPoint(1e-12, before...)
	k.push(-1, 0)
	if moved := floats.Distance(before, k.point(), 2); moved > 15 {
		t.Errorf("the next step moved by %g", moved)
	}
}

func TestWildGradientsAreClippedLessAndLess(t *testing.T) {
	k := newKey(t, "rule: {type: adaptive}, set: {type: box, lower: -1, upper: 1}")
	k.push(3)
	k.push(4)
	if r := k.push(-1e9); !r.Clipped {
		t.Errorf("a gradient of 1e9 was not clipped")
	}
	k.wantPoint(1e-12, -1+2*5/math.Sqrt(2*50))
	for range 10 {
		k.push(-1e9)
	}
	if s := k.status(); s.Clipped != 4 {
		t.Errorf("the new scale was accepted after %d clipped gradients, want 4", s.Clipped)
	}
}

func untuned(p pairing) bool { return p.rule == rule.Spec{Type: p.rule.Type} && p.rule.Type != "ftrl" }

func TestUntunedRulesIgnoreTheScaleOfGradients(t *testing.T) {
	forEachPairing(t, func(t *testing.T, p pairing) {
		if !untuned(p) || p.rule.Input() == rule.Examples {
			return
		}
		for _, scale := range []float64{1e-9, 1e9} {
			plain, scaled, rng := p.start(t), p.start(t), seeded(7)
			for range 60 {
				g := noise(rng, 3)
				plain.step(p.feedback(g))
				scaled.step(p.feedback(times(scale, g)))
				scaled.wantPoint(1e-7, plain.point()...)
			}
		}
	})
}

func TestUntunedRulesOutliveShocks(t *testing.T) {
	type shock struct {
		after, times int
		size         float64
	}
	shocks := []shock{{0, 1, 0}, {0, 1, 1e-200}, {0, 1, 5e-324}, {50, 1, 1e-200}, {0, 1, 1e12}, {0, 1, 1e5}, {0, 1, 1e99}, {1, 1, 1e12}, {50, 1, 1e12},
		{0, 2, 1e12}, {0, 5, 1e12}, {1, 3, 1e12}, {50, 2, 1e12}, {50, 3, 1e9}, {50, 10, 1e12}, {50, 300, 1e6}}
	target := []float64{0.2, 0.5, 0.3}
	for _, spec := range []string{
		"set: {type: ball, radius: 1}",
		"set: {type: simplex}",
		"set: {type: ball, radius: 1}, rule: {type: adaptive}",
		"set: {type: simplex}, rule: {type: adaptive}",
		"set: {type: box, lower: -1, upper: 1}, rule: {type: adagrad}",
		"set: {type: ball, radius: 1}, rule: {type: tracking}",
		"set: {type: simplex}, rule: {type: exponentiated}",
		"set: {type: box, lower: 0}",
		"rule: {type: coin}",
	} {
		for _, s := range shocks {
			t.Run(fmt.Sprintf("%s/%+v", spec, s), func(t *testing.T) {
				k, rng := newKey(t, "dimension: 3, "+spec), seeded(8)
				for round := range 2000 {
					if round >= s.after && round < s.after+s.times {
						k.push(s.size, 0, -s.size)
					} else {
						k.push(minus(minus(k.point(), target), times(0.05, noise(rng, 3)))...)
					}
				}
				k.wantPoint(0.06, target...)
			})
		}
	}
}

func TestAMillionGradientsOfOneSignLeaveAKeyLearning(t *testing.T) {
	for _, spec := range []string{"set: {type: box, lower: -1, upper: 1}", "rule: {type: coin}"} {
		k, push := newKey(t, spec), gradient(1)
		for range 1_000_000 {
			k.step(push)
		}
		for range 5000 {
			k.push(math.Copysign(1, k.point()[0]-0.5))
		}
		k.wantPoint(0.05, 0.5)
	}
}

func TestCoinFindsOptimaNearAndFar(t *testing.T) {
	for spec, want := range map[string][]float64{
		"dimension: 3": {1e6, -0.01, 40},
		"set: {type: box, lower: 0}, dimension: 3":       {1e6, 0, 40},
		"set: {type: polytope, a: [[0, 0, 1]], b: [10]}": {1e6, -0.01, 10},
	} {
		k := newKey(t, spec)
		for range 3000 {
			k.push(minus(k.point(), []float64{1e6, -0.01, 40})...)
		}
		k.wantPoint(1e-3, want...)
	}
}

func TestFTRLMatchesItsFormulaAndZeroesWeakWeights(t *testing.T) {
	const rate, l1, l2 = 0.3, 25.0, 1.0
	k, rng := newKey(t, fmt.Sprintf("loss: {type: squared}, rule: {type: ftrl, rate: %g, l1: %g, l2: %g}", rate, l1, l2)), seeded(9)
	var x, z, n [3]float64
	for range 500 {
		features := noise(rng, 3)
		label := 2*features[0] + 0.1*rng.NormFloat64()
		k.step(example(array(features...), label))
		for i, g := range times(2*(floats.Dot(x[:], features)-label), features) {
			z[i] += g - x[i]*(math.Sqrt(n[i]+g*g)-math.Sqrt(n[i]))/rate
			n[i] += g * g
			x[i] = -math.Copysign(max(math.Abs(z[i])-l1, 0), z[i]) / ((1+math.Sqrt(n[i]))/rate + l2)
		}
		k.wantPoint(1e-9, x[:]...)
	}
	if math.Abs(x[0]-2) > 0.1 || x[1] != 0 || x[2] != 0 {
		t.Errorf("weights %v, want about 2 and two exact zeros", x)
	}
}

func TestTrackingFollowsAMovingOptimumAtAnyAge(t *testing.T) {
	circle := func(period float64) func(int) []float64 {
		return func(round int) []float64 {
			sin, cos := math.Sincos(2 * math.Pi * float64(round) / period)
			return []float64{0.7 * sin, 0.7 * cos}
		}
	}
	jumps := func(round int) []float64 { return circle(7)(round / 200 * 3) }
	for _, c := range []struct {
		name    string
		optimum func(int) []float64
		ages    []int
	}{
		{"fast circle", circle(100), []int{0, 1000, 100_000}},
		{"slow circle", circle(1000), []int{1000, 100_000}},
		// The steps of a young adaptive key are still large enough for these.
		{"jumps", jumps, []int{1000, 100_000}},
	} {
		for _, age := range c.ages {
			errorOf := func(ruleType string) (sum float64) {
				k, rng := newKey(t, "dimension: 2, set: {type: ball, radius: 1}, rule: {type: "+ruleType+"}"), seeded(10)
				for range age {
					k.push(noise(rng, 2)...)
				}
				for round := range 10_000 {
					sum += squaredDistance(k.point(), c.optimum(round))
					k.push(minus(minus(k.point(), c.optimum(round)), times(0.1, noise(rng, 2)))...)
				}
				return sum
			}
			tracking, adaptive := errorOf("tracking"), errorOf("adaptive")
			t.Logf("%s, age %d: %.3f of adaptive's error", c.name, age, tracking/adaptive)
			if !(tracking <= adaptive/3) {
				t.Errorf("%s, age %d: error %g, against adaptive's %g", c.name, age, tracking, adaptive)
			}
		}
	}
}

func TestTrackingDoesNotLagASteadyMovement(t *testing.T) {
	for _, c := range []struct {
		period float64
		delay  int
	}{{50, 0}, {300, 0}, {2000, 0}, {1000, 10}} {
		errorOf := func(ruleType string) (sum float64) {
			k := newKey(t, "dimension: 1, set: {type: box, lower: -1, upper: 1}, rule: {type: "+ruleType+"}")
			var offs []float64
			for round := range 8000 {
				offs = append(offs, k.point()[0]-0.7*math.Cos(2*math.Pi*float64(round)/c.period))
				played := max(round-c.delay, 0)
				k.step(&learner.Feedback{Gradient: array(offs[played]), Round: int64(played + 1)})
			}
			return floats.Dot(offs[4000:], offs[4000:])
		}
		if tracking, adaptive := errorOf("tracking"), errorOf("adaptive"); !(tracking <= adaptive/3) {
			t.Errorf("%+v: error %g, against adaptive's %g", c, tracking, adaptive)
		}
	}
}
