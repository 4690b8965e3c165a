package learner_test

import (
	"fmt"
	"log"

	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/loss"
	"github.com/ogd/ogd/learner/rule"
	"github.com/ogd/ogd/learner/set"
)

// Split traffic between three backends by their latency, and keep 5% on each.
func Example() {
	model, err := learner.NewModel(learner.Spec{
		Coordinates: []string{"eu", "us", "asia"},
		Set:         &set.Spec{Type: "simplex", Lower: set.Number(0.05)},
	})
	if err != nil {
		log.Fatal(err)
	}
	key, w := model.New(), new(learner.Scratch)
	latencies := learner.Feedback{Gradient: learner.Vector{Values: []float64{103, 100, 106}}}
	for range 10 {
		if _, err := key.Step(&latencies, w); err != nil {
			log.Fatal(err)
		}
	}
	regret, bound := key.Regret(w)
	fmt.Printf("round %d: %.2f, regret %.1f, at most %.1f\n", key.Round(), key.Point(), regret, bound)
	// Output:
	// round 11: [0.07 0.88 0.05], regret 10.0, at most 30.1
}

// Learn a running median from labels alone.
func ExampleLearner_Predict() {
	model, err := learner.NewModel(learner.Spec{
		Set:  &set.Spec{Type: "box", Lower: set.Number(0), Upper: set.Number(10)},
		Loss: &loss.Spec{Type: "absolute"},
	})
	if err != nil {
		log.Fatal(err)
	}
	key, w := model.New(), new(learner.Scratch)
	for i := range 3000 {
		label := []float64{1, 3, 500}[i%3]
		if _, err := key.Step(&learner.Feedback{Label: label, HasLabel: true}, w); err != nil {
			log.Fatal(err)
		}
	}
	result, err := key.Predict(&learner.Feedback{}, w)
	fmt.Printf("%.0f %v\n", result.Prediction, err)
	// Output: 3 <nil>
}

// Store a key, and go on from where it was.
func ExampleModel_Restore() {
	model, err := learner.NewModel(learner.Spec{Rule: &rule.Spec{Type: "constant", Rate: new(0.5)}})
	if err != nil {
		log.Fatal(err)
	}
	key, w := model.New(), new(learner.Scratch)
	if _, err := key.Step(&learner.Feedback{Gradient: learner.Vector{Values: []float64{1, -2}}}, w); err != nil {
		log.Fatal(err)
	}
	stored, _ := key.AppendBinary(nil)
	if key, err = model.Restore(stored); err != nil {
		log.Fatal(err)
	}
	fmt.Println(key.Round(), key.Point())
	// Output: 2 [-0.5 1]
}
