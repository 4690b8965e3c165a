package set

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ogd/ogd/learner/field"
)

// Limits on a [Spec]. The largest matrices take some seconds to prepare.
const (
	// MaxMagnitude is the largest finite number in a set.
	MaxMagnitude = 1e300
	// MaxMatrixDimension is the most coordinates of an ellipsoid or a polytope.
	MaxMatrixDimension = 512
	// MaxConstraints is the most rows in each of a polytope's matrices.
	MaxConstraints = 2048
)

// Spec describes a set. A nil *Spec is the whole space.
//
//	box        Lower ≤ x ≤ Upper
//	ball       ‖x − Center‖ ≤ Radius
//	l1_ball    Σ|x| ≤ Radius
//	simplex    Σx = Total, within the bounds
//	budget     Costs·x ≤ Limit, within the bounds
//	ellipsoid  (x − Center)ᵀ Matrix (x − Center) ≤ 1
//	polytope   A x ≤ B and AEq x = BEq, within the bounds
//
// Total defaults to 1 and Center to 0. A bound that is left out is infinite,
// but for the Lower of a simplex or a budget, which is 0.
type Spec struct {
	Type   string    `json:"type" yaml:"type"`
	Lower  *Vector   `json:"lower,omitempty" yaml:"lower,omitempty"`
	Upper  *Vector   `json:"upper,omitempty" yaml:"upper,omitempty"`
	Radius float64   `json:"radius,omitempty" yaml:"radius,omitempty"`
	Center *Vector   `json:"center,omitempty" yaml:"center,omitempty"`
	Total  *float64  `json:"total,omitempty" yaml:"total,omitempty"`
	Costs  *Vector   `json:"costs,omitempty" yaml:"costs,omitempty"`
	Limit  *float64  `json:"limit,omitempty" yaml:"limit,omitempty"`
	Matrix []*Vector `json:"matrix,omitempty" yaml:"matrix,omitempty"`
	A      []*Vector `json:"a,omitempty" yaml:"a,omitempty"`
	B      *Vector   `json:"b,omitempty" yaml:"b,omitempty"`
	AEq    []*Vector `json:"a_eq,omitempty" yaml:"a_eq,omitempty"`
	BEq    *Vector   `json:"b_eq,omitempty" yaml:"b_eq,omitempty"`
}

// IsMatrix reports whether a field of a [Spec] is a list of rows. As in JSON, the
// letter case of its name does not matter.
func IsMatrix(name string) bool {
	return strings.EqualFold(name, "matrix") || strings.EqualFold(name, "a") || strings.EqualFold(name, "a_eq")
}

// kind is a type of set.
type kind struct {
	name               string
	required, optional []string
	build              func(*Spec, space) (Set, error)
}

var kinds = []kind{
	{"box", nil, []string{"lower", "upper"}, newBox},
	{"ball", []string{"radius"}, []string{"center"}, newBall},
	{"l1_ball", []string{"radius"}, nil, newL1Ball},
	{"simplex", nil, []string{"total", "lower", "upper"}, newSimplex},
	{"budget", []string{"costs", "limit"}, []string{"lower", "upper"}, newBudget},
	{"ellipsoid", []string{"matrix"}, []string{"center"}, newEllipsoid},
	{"polytope", nil, []string{"a", "b", "a_eq", "b_eq", "lower", "upper"}, newPolytope},
}

// Types lists the values that [Spec.Type] can take.
func Types() []string {
	names := make([]string, len(kinds))
	for i, k := range kinds {
		names[i] = k.name
	}
	return names
}

// New returns the set that s describes, in n coordinates that have the given
// names or, if names is nil, none. It refuses a set that is empty.
func New(s *Spec, n int, names []string) (Set, error) {
	if n < 0 || names != nil && len(names) != n {
		return nil, fmt.Errorf("a set of %d coordinates cannot have %d names", n, len(names))
	}
	if s == nil {
		s = &Spec{Type: "box"}
	}
	k, err := s.kind()
	if err != nil {
		return nil, err
	}
	return k.build(s, space{kind: k.name, n: n, names: names})
}

// setting is a field of a Spec, as a list of vectors that is empty if the
// field was left out.
type setting struct {
	name string
	rows []*Vector
}

func (s *Spec) settings() []setting {
	vector := func(v *Vector) []*Vector {
		if v == nil {
			return nil
		}
		return []*Vector{v}
	}
	scalar := func(v *float64) []*Vector {
		if v == nil {
			return nil
		}
		return vector(Number(*v))
	}
	radius := &s.Radius
	if s.Radius == 0 {
		radius = nil
	}
	return []setting{
		{"lower", vector(s.Lower)}, {"upper", vector(s.Upper)},
		{"radius", scalar(radius)}, {"center", vector(s.Center)},
		{"total", scalar(s.Total)}, {"costs", vector(s.Costs)}, {"limit", scalar(s.Limit)},
		{"matrix", s.Matrix}, {"a", s.A}, {"b", vector(s.B)}, {"a_eq", s.AEq}, {"b_eq", vector(s.BEq)},
	}
}

// kind finds the type of s, and checks each field by itself.
func (s *Spec) kind() (kind, error) {
	i := slices.IndexFunc(kinds, func(k kind) bool { return k.name == s.Type })
	if i < 0 {
		types := strings.Join(Types(), ", ")
		if s.Type == "" {
			return kind{}, field.Errorf("type", "the set needs a type: one of %s", types)
		}
		return kind{}, field.Errorf("type", "unknown set type %.40q; use one of %s", s.Type, types)
	}
	k := kinds[i]
	for _, f := range s.settings() {
		if err := k.check(f); err != nil {
			return kind{}, err
		}
	}
	if slices.Contains(k.required, "radius") && s.Radius <= 0 {
		return kind{}, field.Errorf("radius", "%s needs a radius above 0", k.name)
	}
	return k, nil
}

func (k kind) check(f setting) error {
	fields := slices.Concat(k.required, k.optional)
	switch {
	case len(f.rows) > 0 && !slices.Contains(fields, f.name):
		return field.Errorf(f.name, "%s takes no %s; its fields are %s", k.name, f.name, strings.Join(fields, ", "))
	case len(f.rows) == 0 && slices.Contains(k.required, f.name) && f.name != "radius":
		return field.Errorf(f.name, "%s needs %s, but %s is missing", k.name, strings.Join(k.required, " and "), f.name)
	case len(f.rows) > MaxConstraints:
		return field.Errorf(f.name, "%s %s has %d rows, above the limit of %d", k.name, f.name, len(f.rows), MaxConstraints)
	}
	for _, row := range f.rows {
		if row == nil || row.form == array && len(row.values) == 0 {
			return field.Errorf(f.name, "%s %s has an empty array or row; fill it in or remove it", k.name, f.name)
		}
		for _, v := range row.values {
			open := f.name == "lower" && v == -inf || f.name == "upper" && v == inf
			if !open && !(math.Abs(v) <= MaxMagnitude) {
				return field.Errorf(f.name, "%s %s holds %v; it needs a number within ±%g", k.name, f.name, v, MaxMagnitude)
			}
		}
	}
	return nil
}
