package set

import (
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestRangesOfAPolytopeTooLargeToMeasure(t *testing.T) {
	const n = 80
	s, err := New(&Spec{Type: "polytope", Lower: Number(0), AEq: []*Vector{Array(filled(n, 1)...)}, BEq: Array(3)}, n, nil)
	if err != nil {
		t.Fatal(err)
	}
	if s.(*polytope).isSmall() {
		t.Fatal("the polytope is small enough to measure")
	}
	if got := Ranges(s, n); floats.Max(got) > 3+1e-9 || floats.Min(got) < 2.5 {
		t.Errorf("ranges from %g to %g, want 3 or a little less", floats.Min(got), floats.Max(got))
	}
}
