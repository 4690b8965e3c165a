package auto_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/loss"
)

// labelled is a stream of examples. Its methods return altered copies.
type labelled []learner.Feedback

var autoLosses = []loss.Spec{
	{Type: "squared"},
	{Type: "absolute"},
	{Type: "huber", Delta: 1},
	{Type: "pinball", Quantile: 0.9},
	{Type: "logistic"},
	{Type: "hinge"},
}

// forEachAuto runs a test for each loss, dense and sparse, with noisy linear rows
// that suit the loss.
func forEachAuto(t *testing.T, test func(*testing.T, learner.Spec, labelled)) {
	for _, l := range autoLosses {
		for form, sparse := range map[string]bool{"dense": false, "sparse": true} {
			t.Run(l.Type+"/"+form, func(t *testing.T) {
				spec := learner.Spec{Loss: &l, Sparse: sparse}
				test(t, spec, drawRows(1500, func(r *rand.Rand, _ int) ([]float64, float64) {
					x := []float64{3 + r.NormFloat64(), 500 * r.NormFloat64(), 0.01 * r.Float64(), float64(r.IntN(2))}
					y := 2*(x[0]-3) + x[1]/250 + 300*x[2] - 3*x[3] + r.NormFloat64()
					if classifies(spec) {
						return x, math.Copysign(1, y)
					}
					return x, 40 + y
				}))
			})
		}
	}
}

func classifies(spec learner.Spec) bool {
	return spec.Loss.Type == "logistic" || spec.Loss.Type == "hinge"
}

func autoSpec(lossType string) learner.Spec { return learner.Spec{Loss: &loss.Spec{Type: lossType}} }

// drawRows makes n rows from a fixed seed. Features are named by position.
func drawRows(n int, draw func(r *rand.Rand, row int) (features []float64, label float64)) labelled {
	r, rows := rand.New(rand.NewPCG(1, 2)), make(labelled, n)
	var names []string
	for i := range rows {
		x, y := draw(r, i)
		for len(names) < len(x) {
			names = append(names, strconv.Itoa(len(names)))
		}
		rows[i] = learner.Feedback{Features: learner.Vector{Values: x, Names: names}, Label: y, HasLabel: true}
	}
	return rows
}

func normals(r *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = r.NormFloat64()
	}
	return x
}

func (rows labelled) edit(change func(row int, f *learner.Feedback)) labelled {
	rows = slices.Clone(rows)
	for i := range rows {
		x := &rows[i].Features
		x.Values, x.Names = slices.Clone(x.Values), slices.Clone(x.Names)
		change(i, &rows[i])
	}
	return rows
}

func (rows labelled) withColumn(value func(row int) float64) labelled {
	return rows.edit(func(i int, f *learner.Feedback) {
		f.Features.Values, f.Features.Names = append(f.Features.Values, value(i)), append(f.Features.Names, "extra")
	})
}

// autoKey is a learner that fails the test on any error.
type autoKey struct {
	*learner.Learner
	t testing.TB
	w learner.Scratch
}

func newAutoKey(t testing.TB, spec learner.Spec) *autoKey {
	t.Helper()
	model, err := learner.NewModel(spec)
	if err != nil {
		t.Fatal(err)
	}
	return &autoKey{Learner: model.New(), t: t}
}

// run learns from rows, and returns the prediction made for each and its loss.
func (k *autoKey) run(rows labelled) (predictions, losses []float64) {
	k.t.Helper()
	for i := range rows {
		r, err := k.Step(&rows[i], &k.w)
		if err != nil {
			k.t.Fatalf("row %d: %v", i, err)
		}
		predictions, losses = append(predictions, r.Prediction), append(losses, r.Loss)
	}
	return predictions, losses
}

// weight returns the published weight of a feature, or 0 if it has none.
func (k *autoKey) weight(name string) float64 {
	if i := slices.Index(k.Names(), name); i >= 0 {
		return k.Point()[i]
	}
	return 0
}

// laterLoss returns a new key's mean loss over the second half of rows.
func laterLoss(t *testing.T, spec learner.Spec, rows labelled) float64 {
	t.Helper()
	_, losses := newAutoKey(t, spec).run(rows)
	return laterMean(losses)
}

func laterMean(values []float64) (mean float64) {
	later := values[len(values)/2:]
	for _, v := range later {
		mean += v / float64(len(later))
	}
	return mean
}

func wantWithin(t *testing.T, what string, got, low, high float64) {
	t.Helper()
	if !(low <= got && got <= high) {
		t.Errorf("%s is %.4g, want %.4g to %.4g", what, got, low, high)
	}
}
