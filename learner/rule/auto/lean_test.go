package auto_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/loss"
)

// lossOfKeys deals rows out to so many keys in turn, and returns their later mean loss.
func lossOfKeys(t *testing.T, spec learner.Spec, rows labelled, count int) float64 {
	model, err := learner.NewModel(spec)
	if err != nil {
		t.Fatal(err)
	}
	common, keys, losses := model.NewCommon(), make([]*learner.Learner, count), make([]float64, len(rows))
	var w learner.Scratch
	for i := range rows {
		if i < count {
			keys[i] = model.New()
		}
		p := keys[i%count].Propose(&w)
		if spec.Shared {
			p.LeanOn(common)
		}
		if err := p.Step(&rows[i]); err != nil {
			t.Fatalf("row %d: %v", i, err)
		}
		p.Commit()
		losses[i] = p.Result.Loss
	}
	return laterMean(losses)
}

func TestSmallKeysGainByLeaningOnACommonModel(t *testing.T) {
	const keys = 150
	own := normals(rand.New(rand.NewPCG(3, 4)), 2*keys)
	for _, lossSpec := range append([]loss.Spec{{Type: "poisson"}}, autoLosses...) {
		spec := learner.Spec{Loss: &lossSpec}
		rows := drawRows(20*keys, func(r *rand.Rand, row int) ([]float64, float64) {
			x := normals(r, 4)
			score := own[row%keys] + (1+own[keys+row%keys])*x[0] - x[1] + x[2]
			switch {
			case classifies(spec):
				return x, coin(r, sigmoid(score))
			case lossSpec.Type == "poisson":
				return x, count(r, 20*sigmoid(score/2-1))
			}
			return x, 100 + score + r.NormFloat64()
		})
		best := min(lossOfKeys(t, spec, rows, keys), lossOfKeys(t, spec, rows, 1))
		spec.Shared = true
		wantWithin(t, lossSpec.Type+" loss over that of keys apart or of one model", lossOfKeys(t, spec, rows, keys)/best, 0.5, 0.98)
	}
}

func TestKeysOfVeryDifferentSizesLoseNothingByLeaning(t *testing.T) {
	const keys = 200
	logSizes := normals(rand.New(rand.NewPCG(5, 6)), keys)
	for _, lossSpec := range []loss.Spec{{Type: "squared"}, {Type: "absolute"}, {Type: "pinball", Quantile: 0.9}, {Type: "poisson"}} {
		rows := drawRows(10*keys, func(r *rand.Rand, row int) ([]float64, float64) {
			x := []float64{r.NormFloat64(), coin(r, 0.3)}
			mean := math.Exp(1.5*logSizes[row%keys]) * (100 + 15*x[0] + 20*x[1])
			if lossSpec.Type == "poisson" {
				return x, count(r, mean/5)
			}
			return x, mean * (1 + r.NormFloat64()/20)
		})
		apart := lossOfKeys(t, learner.Spec{Loss: &lossSpec}, rows, keys)
		shared := lossOfKeys(t, learner.Spec{Loss: &lossSpec, Shared: true}, rows, keys)
		wantWithin(t, lossSpec.Type+" loss over that of keys apart", shared/apart, 0, 1.05)
	}
}
