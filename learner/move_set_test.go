package learner_test

import (
	"strings"
	"testing"

	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/rule"
)

func TestMoveRewritesAKeysOwnSet(t *testing.T) {
	const simplex = "set: {type: simplex}"
	for _, c := range []struct {
		own, next   string
		asked, want []float64 // a point, and its projection on the rewritten set
	}{
		{"type: simplex, upper: {b: 0}", "dimension: 3, " + simplex, []float64{0, 9, 0}, []float64{0.5, 0, 0.5}},
		{"type: simplex, lower: 0.3", "coordinates: [a, b, c, d], " + simplex, []float64{0, 0, 0, 9}, []float64{0.3, 0.3, 0.3, 0.1}},
		{"type: simplex, lower: [0.1, 0, 0]", "coordinates: [d, a], set: {type: simplex, lower: 0.2}", []float64{0, 9}, []float64{0.2, 0.8}},
		{"type: budget, costs: [1, 2, 4], limit: 8", "coordinates: [d, b], set: {type: budget, costs: 8, limit: 1}", []float64{9, 0}, []float64{1, 0}},
		{"type: budget, costs: [1, 2, 4], limit: 8", "coordinates: [d, b], " + simplex, []float64{9, 9}, []float64{0, 4}},
		{"type: box, lower: 0, upper: [1, 2, 3]", "coordinates: [c, d], set: {type: box, lower: 0, upper: 5}", []float64{9, 9}, []float64{3, 5}},
		{"type: box, lower: 0, upper: [1, 2, 3]", "coordinates: [c, d], " + simplex, []float64{9, 9}, []float64{3, 0}},
		{"type: ellipsoid, matrix: [[1, 0, 0], [0, 4, 0], [0, 0, 16]]", "coordinates: [b, d, a], " + simplex, []float64{9, 0, 0}, []float64{0.5, 0, 0}},
		{"type: ellipsoid, matrix: [[1, 0, 0], [0, 4, 0], [0, 0, 16]]", "coordinates: [b, d], " + simplex, []float64{0, 9}, []float64{0, 0.25}},
		{"type: polytope, lower: 0, a: [{c: 1}, {a: 1}], b: [0.1, 0.25], a_eq: [[1, 1, 1]], b_eq: [1]", "coordinates: [a, d], " + simplex, []float64{9, 0}, []float64{0.25, 0.75}},
		{"type: ball, radius: 2", "coordinates: [a, b, c], rule: {type: exponentiated}, " + simplex, []float64{9, 0, 0}, []float64{2, 0, 0}},
	} {
		t.Run(c.own+" to "+c.next, func(t *testing.T) {
			k := newKey(t, "coordinates: [a, b, c], "+simplex)
			k.configure(c.own)
			k.model = newModel(t, c.next)
			if dropped := k.Move(k.model, &k.w); dropped != (learner.Dropped{}) {
				t.Errorf("dropped %+v", dropped)
			}
			k.restore()
			k.must(k.Reset(array(c.asked...), &k.w))
			k.wantPoint(1e-9, c.want...)
		})
	}
}

func TestMoveRewritesTheSetOfAKeyThatHasNoShapeYet(t *testing.T) {
	k := newKey(t, "set: {type: simplex}")
	k.configure("type: simplex, upper: {b: 0, z: 0.5}")
	k.move("coordinates: [a, b, c], set: {type: simplex}")
	k.wantPoint(0, 0.5, 0, 0.5)
}

func TestARuleThatWasLeftForAKeysSetLastsOnlyAsLongAsItMust(t *testing.T) {
	k := newKey(t, "dimension: 2, set: {type: simplex}")
	k.configure("type: ball, radius: 2")
	k.move("dimension: 2, set: {type: simplex}, rule: {type: exponentiated}")
	k.move("dimension: 2, set: {type: simplex}, rule: {type: tracking}")
	if got := k.status().Rule; got != "tracking" {
		t.Errorf("rule %s, want the model's", got)
	}
}

func TestMoveReportsWhatItCannotKeep(t *testing.T) {
	for _, c := range []struct {
		own, ownRule, next string
		want               learner.Dropped
	}{
		{"type: simplex, upper: {a: 0, b: 0}", "", "coordinates: [a, b], set: {type: simplex}", learner.Dropped{Set: true, Cause: "upper bounds add up to 0"}},
		{"type: ball, radius: 1", "", "coordinates: [a, b, c], set: {type: simplex}, rule: {type: arms}", learner.Dropped{Set: true, Cause: "needs a simplex"}},
		{"", "exponentiated", "coordinates: [a, b, c], set: {type: ball, radius: 1}", learner.Dropped{Rule: true, Cause: "needs a simplex"}},
	} {
		k := newKey(t, "coordinates: [a, b, c], set: {type: simplex}")
		if c.own != "" {
			k.configure(c.own)
		} else {
			k.must(k.Configure(nil, &rule.Spec{Type: c.ownRule}, &k.w))
		}
		if got := k.Move(newModel(t, c.next), &k.w); got.Set != c.want.Set || got.Rule != c.want.Rule || !strings.Contains(got.Cause, c.want.Cause) {
			t.Errorf("to %s: got %+v, want %+v", c.next, got, c.want)
		}
	}
}
