package learner_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/set"
)

// tenths returns a tenth of each coordinate's range in a set of three, as linear minima find it.
func tenths(s set.Set) (limits []float64) {
	var w set.Scratch
	start := make([]float64, 3)
	s.Start(start, &w)
	for i := range start {
		axis := make([]float64, 3)
		axis[i] = 1
		limits = append(limits, 1e-9-(s.Minimum(axis, start, &w)+s.Minimum(times(-1, axis), start, &w))/10)
	}
	return limits
}

func TestByDefaultAGradientMovesACoordinateATenthOfItsRange(t *testing.T) {
	for _, s := range sets {
		for _, shape := range []string{"dimension: 3", "sparse: true", "dimension: 3, loss: {type: squared}"} {
			p, ok := pair("type: gradual", s.spec, shape)
			if !ok {
				continue
			}
			p.model = fmt.Sprintf("%s, set: {%s}", shape, s.spec)
			t.Run(p.model, func(t *testing.T) {
				k, rng, limits := p.start(t), seeded(40), tenths(p.set)
				for round := range 200 {
					if round%50 == 49 && shape == "dimension: 3, loss: {type: squared}" {
						k.step(example(array(noise(rng, 3)...), 5))
					}
					before := k.point()
					k.push(times([]float64{1, 1, 1, 30, 1e9}[rng.IntN(5)], noise(rng, 3))...)
					k.wantMoveWithin(before, limits...)
					p.wantFeasible(k)
				}
			})
		}
	}
}

func TestGradualDoubtsATinyDifferenceUntilItLasts(t *testing.T) {
	k := newKey(t, "dimension: 5, set: {type: simplex, lower: 0.02}")
	k.push(99.999, 100, 100, 100, 100)
	k.wantPoint(0.001, 0.2, 0.2, 0.2, 0.2, 0.2)
	for range 150 {
		k.push(99.999, 100, 100, 100, 100)
	}
	k.wantPoint(1e-9, 0.92, 0.02, 0.02, 0.02, 0.02)
}

// changesOfScale give the factor on the gradient of each round.
var changesOfScale = map[string]func(round int) float64{
	"at once":    func(round int) float64 { return math.Pow(1e-3, float64(min(round/1000, 1))) },
	"by degrees": func(round int) float64 { return math.Pow(0.99, float64(min(round, 1000))) },
	"twice":      func(round int) float64 { return math.Pow(1e-4, float64(min(round/500, 2))) },
	"with wild ones": func(round int) float64 {
		if round%150 == 149 {
			return 1e9
		}
		return math.Pow(1e-3, float64(min(round/1000, 1)))
	},
}

func TestGradualRecoversWhenGradientsShrinkForGood(t *testing.T) {
	first, second := []float64{0.2, 0.5, 0.3}, []float64{0.7, 0.1, 0.2}
	for _, model := range [][2]string{{"type: simplex", "dimension: 3"}, {"type: box, lower: 0, upper: 1", "sparse: true"}} {
		p, _ := pair("type: gradual", model[0], model[1])
		for name, scale := range changesOfScale {
			for _, spread := range []float64{0, 0.1} {
				t.Run(fmt.Sprint(model[1], "/", name, "/", spread), func(t *testing.T) {
					k, twin, rng, target := p.start(t), p.start(t), seeded(41), first
					for round := range 1340 {
						if round == 1000 {
							target = second
						}
						g := times(scale(round), minus(minus(k.point(), target), times(spread, noise(rng, 3))))
						k.push(g...)
						twin.push(g...)
						k.restore()
					}
					k.wantPoint(0.09, second...)
					if !bytes.Equal(k.stored(), twin.stored()) {
						t.Error("the key that was restored after each event differs from its twin")
					}
				})
			}
		}
	}
}

func TestGradualKeepsARareQuantile(t *testing.T) {
	k, rng, above := newKey(t, "dimension: 1, set: {type: box, lower: 0, upper: 2}"), seeded(42), 0.0
	const rounds = 40_000
	for range rounds {
		if rng.Float64() > k.Point()[0] {
			above++
			k.push(-0.99)
		} else {
			k.push(0.01)
		}
	}
	if share := above / rounds; math.Abs(share-0.01) > 0.002 {
		t.Errorf("%g of the values were above the 99%% quantile", share)
	}
}

// The adversary lulls the key into cutting R, and then punishes its long steps.
func TestCutsKeepRegretWithinABoundThatGrowsAsARoot(t *testing.T) {
	for _, shape := range []string{"dimension: 3", "sparse: true"} {
		p, _ := pair("type: gradual", "type: box, lower: -1, upper: 1", shape)
		for seed := range uint64(4) {
			k, rng, scale, squares := p.start(t), seeded(seed), 1.0, 0.0
			for round := range 5000 {
				if rng.IntN(40) == 0 {
					scale = math.Pow(10, -3*rng.Float64())
				}
				g := times(scale, unit(k.point()))
				k.push(g...)
				squares += floats.Dot(g, g)
				regret, bound := k.Regret(&k.w)
				if !(regret <= bound && bound <= 30*p.set.Diameter()*math.Sqrt(2*squares)) {
					t.Fatalf("%s, round %d: regret %g, bound %g, Q %g", shape, round, regret, bound, squares)
				}
			}
		}
	}
}

func TestAKeyOfTheFormerDefaultKeepsItsStepSizeAndRegret(t *testing.T) {
	for _, spec := range []string{"set: {type: simplex}", "sparse: true, set: {type: box, lower: -1, upper: 1}", "set: {type: simplex}, loss: {type: squared}"} {
		today := newModel(t, spec)
		former, err := today.WithRule(today.Format1Rule())
		if err != nil {
			t.Fatal(err)
		}
		moved, stayed := &key{Learner: former.New(), t: t, model: today}, &key{Learner: former.New(), t: t}
		push := func(rng *rand.Rand, rounds int) {
			for range rounds {
				f := &learner.Feedback{Gradient: array(noise(rng, 3)...)}
				moved.step(f)
				stayed.step(f)
			}
		}
		push(seeded(43), 2000)
		moved.Move(today, &moved.w)
		moved.restore()
		push(seeded(44), 10)
		moved.wantPoint(1e-9, stayed.point()...)
		got, want := moved.status(), stayed.status()
		if got.Rule == want.Rule || math.Abs(got.Regret-want.Regret) > 1e-9 || math.Abs(got.Bound-want.Bound) > 1e-9 {
			t.Errorf("%s: status %+v, against %+v under the former default", spec, got, want)
		}
	}
}
