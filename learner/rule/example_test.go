package rule_test

import (
	"fmt"

	"github.com/ogd/ogd/learner/rule"
)

func ExampleDefault() {
	fmt.Println(rule.Default(rule.Outline{Set: "simplex", Bounded: true}).Type)
	fmt.Println(rule.Default(rule.Outline{Loss: "logistic"}).Type)
	// Output:
	// gradual
	// auto
}

func ExampleSpec_Serves() {
	spec := rule.Spec{Type: "adagrad"}
	fmt.Println(spec.Serves(rule.Outline{Set: "simplex", Bounded: true}))
	// Output: rule adagrad needs a box with both bounds; for this model use gradual
}
