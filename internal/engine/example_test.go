package engine_test

import (
	"fmt"
	"log"

	"github.com/ogd/ogd/internal/engine"
	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/rule"
	"github.com/ogd/ogd/learner/set"
)

func Example() {
	model := learner.Spec{
		Coordinates: []string{"eu", "us"},
		Set:         &set.Spec{Type: "simplex"},
		Rule:        &rule.Spec{Type: "constant", Rate: new(0.25)},
	}
	e, err := engine.New([]engine.Epoch{{Config: engine.Config{Model: model}}})
	if err != nil {
		log.Fatal(err)
	}
	for offset, value := range []string{`{"gradient":{"eu":1,"us":2}}`, `{"gradient":{"eu":1}}`} {
		result := e.Apply(&engine.Record{Key: []byte("checkout"), Value: []byte(value), Offset: int64(offset)})
		if result.Kind == engine.Rejected {
			fmt.Println("rejected:", result.Reason)
		} else {
			fmt.Printf("%s\n", result.Value)
		}
	}
	// Output:
	// {"key":"checkout","round":2,"point":{"eu":0.625,"us":0.375},"offset":0}
	// rejected: bad_coordinate
}
