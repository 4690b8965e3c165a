package learner

import (
	"slices"

	"github.com/ogd/ogd/learner/field"
	"github.com/ogd/ogd/learner/internal/vec"
	"github.com/ogd/ogd/learner/loss"
	"github.com/ogd/ogd/learner/rule"
	"github.com/ogd/ogd/learner/set"
)

// Limits on models and events.
const (
	// MaxDimension is the most coordinates of a dense key, or of any one event.
	MaxDimension = 1 << 18
	// MaxVocabulary is the most that Spec.Vocabulary may be.
	MaxVocabulary = 1 << 22
	// MaxNameBytes is the length of the longest coordinate name.
	MaxNameBytes = 1024
	// MaxMagnitude is the size of the largest number in an event, and the largest
	// norm of a gradient. It leaves room to sum the squares of such numbers for ever.
	MaxMagnitude = 1e100
	// MaxExactInteger is the size from which a float64 no longer holds every integer.
	MaxExactInteger = 1 << 53
	// MaxIDWindow is the most that Spec.IDWindow may be.
	MaxIDWindow = 1 << 16
)

// Defaults of a Spec.
const (
	DefaultDenseVocabulary  = 10_000
	DefaultSparseVocabulary = 1 << 18
	DefaultIDWindow         = 128
)

// Spec describes a model. Every field is optional.
type Spec struct {
	// Coordinates names the coordinates, and Dimension counts unnamed ones. With
	// neither, each key takes its shape from its first event; if there is no set
	// either, features with new names become new coordinates.
	Coordinates []string `yaml:"coordinates,omitempty" json:"coordinates,omitempty"`
	Dimension   int      `yaml:"dimension,omitempty" json:"dimension,omitempty"`

	// Set is where points must lie; the whole space by default.
	Set *set.Spec `yaml:"set,omitempty" json:"set,omitempty"`
	// Rule moves the point; [rule.Default] chooses one that needs no tuning.
	Rule *rule.Spec `yaml:"rule,omitempty" json:"rule,omitempty"`
	// Loss turns events with features or a label into gradients.
	Loss *loss.Spec `yaml:"loss,omitempty" json:"loss,omitempty"`
	// Start is projected onto the set to give the first point.
	Start *set.Vector `yaml:"start,omitempty" json:"start,omitempty"`
	// MaxMove is the most that one step may move each coordinate, under any rule.
	// By name, it does not limit the coordinates that it leaves out.
	MaxMove *set.Vector `yaml:"max_move,omitempty" json:"max_move,omitempty"`

	// Sparse makes an event cost only the coordinates that it names.
	Sparse bool `yaml:"sparse,omitempty" json:"sparse,omitempty"`
	// Vocabulary is the number of coordinates at which a key stops growing. A
	// full sparse key gives up a coordinate that it has not seen for long to
	// each new name. A full dense key learns on, and ignores new names.
	Vocabulary int `yaml:"vocabulary,omitempty" json:"vocabulary,omitempty"`
	// Categorical lists the features whose values are categories. Each value
	// becomes a coordinate named "feature=value".
	Categorical []string `yaml:"categorical,omitempty" json:"categorical,omitempty"`

	// Shared makes keys also learn one common model, on which a new or small key leans.
	// The caller keeps that model; see [Common].
	Shared bool `yaml:"shared,omitempty" json:"shared,omitempty"`

	// Join pairs requests with outcomes that come later. Like IDWindow, it is for the caller.
	Join *JoinSpec `yaml:"join,omitempty" json:"join,omitempty"`
	// IDWindow is how many event ids a key remembers, to drop repeats. It is for
	// the caller: a Learner sees no ids.
	IDWindow *int `yaml:"id_window,omitempty" json:"id_window,omitempty"`
}

// validate checks each field by itself. How they fit together is for the plan.
func (s *Spec) validate() error {
	switch {
	case s.Dimension < 0 || s.Dimension > MaxDimension:
		return field.Errorf("dimension", "dimension is %d; give 1 to %d, or use sparse", s.Dimension, MaxDimension)
	case len(s.Coordinates) > MaxDimension:
		return field.Errorf("coordinates", "there are %d coordinates; give at most %d, or use sparse", len(s.Coordinates), MaxDimension)
	case s.Dimension > 0 && len(s.Coordinates) > 0 && s.Dimension != len(s.Coordinates):
		return field.Errorf("dimension", "dimension is %d, but there are %d coordinates; remove dimension", s.Dimension, len(s.Coordinates))
	case s.Vocabulary < 0 || s.Vocabulary > MaxVocabulary:
		return field.Errorf("vocabulary", "vocabulary is %d; give 1 to %d", s.Vocabulary, MaxVocabulary)
	case s.Vocabulary > MaxDimension && !s.Sparse:
		return field.Errorf("vocabulary", "vocabulary is %d; above %d the model must be sparse", s.Vocabulary, MaxDimension)
	case s.IDWindow != nil && (*s.IDWindow < 0 || *s.IDWindow > MaxIDWindow):
		return field.Errorf("id_window", "id_window is %d; give 0 to %d", *s.IDWindow, MaxIDWindow)
	case len(s.Categorical) > 0 && s.Loss == nil && (s.Rule == nil || s.Rule.Type != "arms"):
		return field.Errorf("categorical", "categorical features need a loss or rule arms; add one, such as loss: {type: squared}")
	case s.Sparse && (s.Dimension > 0 || len(s.Coordinates) > 0):
		return field.Errorf("sparse", "a sparse model takes its coordinates from events; remove dimension and coordinates")
	case s.Sparse && !isNumber(s.Start):
		return field.Errorf("start", "the start of a sparse model is one number, for every coordinate")
	}
	if err := s.validateShared(); err != nil {
		return err
	}
	n, names := s.Start.Shape()
	if start, _ := s.Start.Resolve(max(n, 1), names, 0); !vec.Finite(start) {
		return field.Errorf("start", "start must hold finite numbers")
	}
	if _, err := indexOf(s.Coordinates); err != nil {
		return field.Errorf("coordinates", "coordinates: %w", err)
	}
	if _, err := indexOf(s.Categorical); err != nil {
		return field.Errorf("categorical", "categorical: %w", err)
	}
	if err := s.Join.validate(); err != nil {
		return err
	}
	return overrides{Set: s.Set, Rule: s.Rule}.validate()
}

// Shape returns the dimension, and the names if any, that every key starts
// with. The dimension is 0 if keys take it from their first event.
func (s *Spec) Shape() (n int, names []string) {
	shape := s.shape()
	return shape.n, shape.names
}

// shape returns the coordinates that every key starts with, if the spec tells.
func (s *Spec) shape() shape {
	if len(s.Coordinates) > 0 {
		// A categorical feature has a coordinate for each value, and none of its own.
		return named(slices.DeleteFunc(slices.Clone(s.Coordinates), func(name string) bool {
			return slices.Contains(s.Categorical, name)
		}))
	}
	if s.Dimension > 0 {
		return shape{n: s.Dimension}
	}
	if n, names := s.Set.Shape(); n > 0 {
		return shape{n, names}
	}
	n, names := s.Start.Shape()
	return shape{n, names}
}

// isNumber reports whether v is absent, or one number for all coordinates.
func isNumber(v *set.Vector) bool {
	n, _ := v.Shape()
	return n == 0
}
