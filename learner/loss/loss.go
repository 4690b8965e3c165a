// Package loss holds the convex losses that a learner can minimise.
//
// Each is a function of a prediction p, the product of the point and an
// event's features, and of the event's label y. The gradient with respect to
// the point is the slope with respect to p, times the features.
package loss

import (
	"fmt"
	"math"
	"strings"

	"github.com/ogd/ogd/learner/field"
)

// Loss is a convex function of a prediction. It is immutable.
type Loss interface {
	// At returns the loss of prediction p for label y, and its slope in p.
	// Where the loss has a corner, the slope is the subgradient nearest zero.
	At(p, y float64) (value, slope float64)
	// Value returns the loss alone.
	Value(p, y float64) float64
	// Traits tells rules what kind of loss this is.
	Traits() Traits
	// NeedsLabel reports whether the loss depends on y.
	NeedsLabel() bool
	// Classifier reports whether labels are two classes.
	Classifier() bool
	// Label checks a label as a user gives it, and returns the y that At takes.
	Label(label float64) (float64, error)
	// Check returns an error if the loss is not defined at p.
	Check(p float64) error
	// Prediction returns p as it is published.
	Prediction(p float64) float64
}

// Spec describes a loss.
type Spec struct {
	// Type is one of [Types].
	Type string `json:"type" yaml:"type"`
	// Delta is the error at which huber turns from quadratic to linear.
	Delta float64 `json:"delta,omitempty" yaml:"delta,omitempty"`
	// Quantile is the share of labels that pinball leaves below its prediction.
	Quantile float64 `json:"quantile,omitempty" yaml:"quantile,omitempty"`
}

var kinds = []struct {
	name string
	zero Loss // the loss itself if it has no setting
	// A loss takes one setting at most, which build checks.
	setting string
	build   func(*Spec) (Loss, error)
}{
	{name: "linear", zero: linear{}},
	{name: "squared", zero: squared{}},
	{name: "absolute", zero: absolute{}},
	{name: "huber", zero: huber{}, setting: "delta", build: newHuber},
	{name: "pinball", zero: pinball{}, setting: "quantile", build: newPinball},
	{name: "logistic", zero: logistic{}},
	{name: "hinge", zero: hinge{}},
	{name: "poisson", zero: poisson{}},
	{name: "log_wealth", zero: logWealth{}},
}

// Types lists the values that [Spec.Type] can take.
func Types() []string {
	names := make([]string, len(kinds))
	for i, k := range kinds {
		names[i] = k.name
	}
	return names
}

// New returns the loss that s describes, or nil if s is nil.
func New(s *Spec) (Loss, error) {
	if s == nil {
		return nil, nil
	}
	for _, k := range kinds {
		switch {
		case k.name != s.Type:
		case s.Delta != 0 && k.setting != "delta":
			return nil, field.Errorf("delta", "the %s loss takes no delta; remove it, or use huber", k.name)
		case s.Quantile != 0 && k.setting != "quantile":
			return nil, field.Errorf("quantile", "the %s loss takes no quantile; remove it, or use pinball", k.name)
		case k.build == nil:
			return k.zero, nil
		default:
			return k.build(s)
		}
	}
	types := strings.Join(Types(), ", ")
	if s.Type == "" {
		return nil, field.Errorf("type", "the loss needs a type: one of %s", types)
	}
	return nil, field.Errorf("type", "unknown loss type %.40q; use one of %s", s.Type, types)
}

// Validate returns the error that [New] would.
func (s *Spec) Validate() error {
	_, err := New(s)
	return err
}

// regression gives a loss the defaults for a label that is any number.
type regression struct{}

func (regression) NeedsLabel() bool             { return true }
func (regression) Classifier() bool             { return false }
func (regression) Check(float64) error          { return nil }
func (regression) Prediction(p float64) float64 { return p }

func (regression) Label(label float64) (float64, error) {
	if math.IsNaN(label) || math.IsInf(label, 0) {
		return 0, fmt.Errorf("label is %v, not a finite number", label)
	}
	return label, nil
}

// unlabelled gives a loss the defaults for needing no label.
type unlabelled struct{ regression }

func (unlabelled) NeedsLabel() bool { return false }

// classification gives a loss the defaults for labels of two classes.
type classification struct{ regression }

func (classification) Classifier() bool { return true }

func (classification) Label(label float64) (float64, error) {
	switch label {
	case 1:
		return 1, nil
	case 0, -1:
		return -1, nil
	}
	return 0, fmt.Errorf("label %v is not a class; send 0 or 1, -1 or 1, or false or true", label)
}
