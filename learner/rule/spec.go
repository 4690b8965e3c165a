package rule

import (
	"math"
	"slices"
	"strings"

	"github.com/ogd/ogd/learner/field"
)

// Spec names a rule and its settings. A setting that the rule does not use is
// an error.
type Spec struct {
	Type string `yaml:"type" json:"type"`

	// Horizon is the number of rounds that fixed_horizon is tuned for.
	Horizon *float64 `yaml:"horizon,omitempty" json:"horizon,omitempty"`
	// GradientBound is the largest gradient norm that fixed_horizon and
	// decaying expect. A larger one is still applied, and raises the bound.
	GradientBound *float64 `yaml:"gradient_bound,omitempty" json:"gradient_bound,omitempty"`
	// Rate is the step size of constant, exponentiated and ftrl.
	Rate *float64 `yaml:"rate,omitempty" json:"rate,omitempty"`
	// Modulus is the least curvature of the losses, for strongly_convex. The
	// regret figure is true only if the losses have it.
	Modulus *float64 `yaml:"modulus,omitempty" json:"modulus,omitempty"`
	// L1 and L2 are the penalties of ftrl. Both default to 0.
	L1 *float64 `yaml:"l1,omitempty" json:"l1,omitempty"`
	L2 *float64 `yaml:"l2,omitempty" json:"l2,omitempty"`
	// Exploration scales how far bandit strays from the best point that it knows.
	// It is below 1, and 0.9 by default.
	Exploration *float64 `yaml:"exploration,omitempty" json:"exploration,omitempty"`
}

// setting is one number of a Spec, with the values that it may take.
type setting struct {
	name  string
	value *float64
	valid func(float64) bool
	want  string
}

func (s *Spec) settings() []setting {
	positive := func(v float64) bool { return v >= 1e-100 && v <= 1e100 }
	penalty := func(v float64) bool { return v >= 0 && v <= 1e100 }
	count := func(v float64) bool { return positive(v) && v == math.Trunc(v) }
	share := func(v float64) bool { return positive(v) && v < 1 }
	const wantPositive, wantPenalty = "a positive number, from 1e-100 to 1e100", "a number from 0 to 1e100"
	return []setting{
		{"horizon", s.Horizon, count, "a whole number of rounds, at least 1"},
		{"gradient_bound", s.GradientBound, positive, wantPositive},
		{"rate", s.Rate, positive, wantPositive},
		{"modulus", s.Modulus, positive, wantPositive},
		{"l1", s.L1, penalty, wantPenalty},
		{"l2", s.L2, penalty, wantPenalty},
		{"exploration", s.Exploration, share, "a number above 0 and below 1"},
	}
}

// Validate checks the type and its settings, whatever the rule is to serve.
func (s *Spec) Validate() error {
	k := kindOf(s.Type)
	switch {
	case s.Type == "":
		return field.Errorf("type", "the rule has no type; choose one of %s", strings.Join(Types(), ", "))
	case k == nil:
		return field.Errorf("type", "unknown rule %q; choose one of %s", s.Type, strings.Join(Types(), ", "))
	}
	for _, f := range s.settings() {
		required := slices.Contains(k.required, f.name)
		switch {
		case f.value == nil && required:
			return field.Errorf(f.name, "rule %s needs %s: %s", s.Type, f.name, f.want)
		case f.value == nil:
		case !required && !slices.Contains(k.optional, f.name):
			return field.Errorf(f.name, "rule %s does not use %s; remove it", s.Type, f.name)
		case !f.valid(*f.value):
			return field.Errorf(f.name, "rule %s has %s %g; give %s", s.Type, f.name, *f.value, f.want)
		}
	}
	return nil
}

// orDefault returns an optional setting's value.
func orDefault(setting *float64, fallback float64) float64 {
	if setting == nil {
		return fallback
	}
	return *setting
}
