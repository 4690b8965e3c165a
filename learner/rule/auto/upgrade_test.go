package auto_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/ogd/ogd/learner"
)

// releasedKey is a line of testdata/layout1.jsonl, which the first release wrote.
// It is a key after the first rows of [forEachAuto], with what it did next.
type releasedKey struct {
	Test  string
	Rows  int
	State []byte

	Point                    []float64
	Intercept                float64
	Prediction, WithoutFirst float64 // for the next row, and for that less its first feature
	Loss                     float64 // the mean over the remaining rows
}

func TestAutoUpgradesKeysOfLayout1(t *testing.T) {
	file, err := os.ReadFile("testdata/layout1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	byTest := map[string][]releasedKey{}
	for line := range bytes.Lines(file) {
		var old releasedKey
		if err := json.Unmarshal(line, &old); err != nil {
			t.Fatal(err)
		}
		byTest[old.Test] = append(byTest[old.Test], old)
	}
	forEachAuto(t, func(t *testing.T, spec learner.Spec, rows labelled) {
		keys := byTest[fmt.Sprint(spec.Loss.Type, " ", spec.Sparse)]
		wantWithin(t, "the number of stored keys", float64(len(keys)), 2, 2)
		for _, old := range keys {
			model, _ := learner.NewModel(spec)
			key := &autoKey{t: t}
			if key.Learner, err = model.Restore(old.State); err != nil {
				t.Fatal(err)
			}
			if intercept, _ := key.Intercept(); intercept != old.Intercept || !slices.Equal(key.Point(), old.Point) {
				t.Errorf("got %v and %v, want %v and %v", key.Point(), intercept, old.Point, old.Intercept)
			}
			whole, partial := rows[old.Rows], rows[old.Rows]
			partial.Features = learner.Vector{Values: whole.Features.Values[1:], Names: whole.Features.Names[1:]}
			for want, row := range map[float64]*learner.Feedback{old.Prediction: &whole, old.WithoutFirst: &partial} {
				p := key.Propose(nil)
				if err := p.Predict(row); err != nil {
					t.Fatal(err)
				}
				wantWithin(t, "prediction", p.Result.Prediction, want-1e-12, want+1e-12)
			}
			_, losses := key.run(rows[old.Rows:])
			total := 0.0
			for _, loss := range losses {
				total += loss
			}
			wantWithin(t, fmt.Sprint("after ", old.Rows, " rows, loss over the release's"), total/float64(len(losses))/old.Loss, 0, 1.08)
		}
	})
}
