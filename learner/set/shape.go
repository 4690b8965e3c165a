package set

import "slices"

// This file answers what can be known of a Spec before its coordinates are: a
// model may leave them to each key's first event.

// Shape returns the number of coordinates that s implies, or 0 if it fits any.
// Only costs by name imply names, since other vectors may leave some out.
func (s *Spec) Shape() (n int, names []string) {
	if s == nil {
		return 0, nil
	}
	if s.Costs.is(object) {
		return s.Costs.Shape()
	}
	for _, v := range s.perCoordinate() {
		if v.is(array) {
			return len(v.values), nil
		}
	}
	return len(s.Matrix), nil
}

// LongestVector returns the most values that any vector of s gives to coordinates.
func (s *Spec) LongestVector() (n int) {
	if s == nil {
		return 0
	}
	for _, v := range s.perCoordinate() {
		if v != nil {
			n = max(n, len(v.values))
		}
	}
	return n
}

// Validate reports the faults that no choice of coordinates can mend.
func (s *Spec) Validate() error {
	if s == nil {
		return nil
	}
	if _, err := s.kind(); err != nil {
		return err
	}
	n, names := s.Shape()
	var err error
	switch {
	case n == 0:
		err = s.validateOpenEnded()
	case names == nil && !s.has(object), names != nil && !s.has(array):
		// With both forms, the set depends on the order of the model's names.
		_, err = New(s, n, names)
	}
	return err
}

// validateOpenEnded builds the set in the coordinates that s names, and one
// more that has the room of any number of others. If that set is empty, so is
// every set that s can describe.
func (s *Spec) validateOpenEnded() error {
	names := s.mentioned()
	n := max(len(names), 1)
	if len(s.A)+len(s.AEq) > 0 { // Rows by name do not touch other coordinates.
		_, err := New(s, n, names)
		return err
	}
	if names != nil {
		names = append(names, names[n-1]+"…") // It sorts last, so it is new.
	}
	widen := func(bound *Vector, sign float64) *Vector {
		if !bound.is(number) {
			return bound
		}
		values := append(filled(n, bound.values[0]), 0)
		if bound.values[0]*sign > 0 {
			values[n] = sign * inf
		}
		return Array(values...)
	}
	wide := *s
	wide.Lower, wide.Upper = widen(s.Lower, -1), widen(s.Upper, 1)
	_, err := New(&wide, n+1, names)
	return err
}

// Bounded reports whether the set has a finite diameter. It takes the names in
// s to be all that there are; once those are known, [Set.Diameter] decides.
func (s *Spec) Bounded() bool {
	if s == nil {
		return false
	}
	n, _ := s.Shape()
	names := s.mentioned()
	switch {
	case n == 0 && names == nil:
		n = 2
	case n == 0:
		n = len(names)
	}
	if set, err := New(s, n, names); err == nil {
		return set.Diameter() < inf
	}
	// The guess at the coordinates did not fit, so go by the bounds alone.
	if s.Type == "box" || s.Type == "polytope" {
		return s.Lower.allFinite() && s.Upper.allFinite()
	}
	return s.Lower == nil || s.Lower.allFinite()
}

// mentioned returns the names in s, sorted.
func (s *Spec) mentioned() (names []string) {
	for _, v := range s.perCoordinate() {
		if v.is(object) {
			names = append(names, v.names...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *Spec) has(f form) bool {
	return slices.ContainsFunc(s.perCoordinate(), func(v *Vector) bool { return v.is(f) })
}

func (s *Spec) perCoordinate() []*Vector {
	return slices.Concat([]*Vector{s.Lower, s.Upper, s.Center, s.Costs}, s.Matrix, s.A, s.AEq)
}
