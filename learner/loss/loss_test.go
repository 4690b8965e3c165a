package loss_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ogd/ogd/learner/field"
	"github.com/ogd/ogd/learner/loss"
)

func build(t testing.TB, kind string) loss.Loss {
	t.Helper()
	s := &loss.Spec{Type: kind}
	switch kind {
	case "huber":
		s.Delta = 2
	case "pinball":
		s.Quantile = 0.9
	}
	l, err := loss.New(s)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestSlopesMatchFiniteDifferencesAndLossesAreConvex(t *testing.T) {
	const h = 1e-6
	for _, kind := range loss.Types() {
		l, random := build(t, kind), rand.New(rand.NewPCG(1, 2))
		for range 1000 {
			p, other, y := 3*random.NormFloat64(), 3*random.NormFloat64(), 3*random.NormFloat64()
			if l.Classifier() {
				y = math.Copysign(1, y)
			}
			if l.Traits().Family == loss.LogMean {
				p, y = p/2, math.Abs(y)
			}
			if l.Check(p-0.01) != nil || l.Check(other) != nil {
				continue
			}
			value, slope := l.At(p, y)
			difference := (l.Value(p+h, y) - l.Value(p-h, y)) / (2 * h)
			if value != l.Value(p, y) || !(math.Abs(slope-difference) < 1e-6) {
				t.Fatalf("%s at %v, %v: value %v, slope %v, difference %v", kind, p, y, value, slope, difference)
			}
			if l.Value(other, y) < value+slope*(other-p)-1e-12 {
				t.Fatalf("%s for %v dips at %v below its tangent at %v", kind, y, other, p)
			}
		}
	}
}

func TestKnownValues(t *testing.T) {
	for _, c := range []struct {
		kind               string
		p, y, value, slope float64
	}{
		{"linear", -3, 0, -3, 1},
		{"squared", 1, 4, 9, -6},
		{"absolute", 1, 4, 3, -1},
		{"absolute", 4, 4, 0, 0},
		{"huber", 1, 0, 0.5, 1},
		{"huber", -5, 0, 8, -2},
		{"huber", 1e300, 0, 2e300, 2},
		{"pinball", 0, 10, 9, -0.9},
		{"pinball", 10, 0, 1, 0.1},
		{"pinball", 1, 1, 0, 0},
		{"logistic", 0, 1, math.Ln2, -0.5},
		{"logistic", 1e300, -1, 1e300, 1},
		{"logistic", 100, 1, math.Exp(-100), -math.Exp(-100)},
		{"hinge", 0.5, -1, 1.5, 1},
		{"hinge", 1, 1, 0, 0},
		{"poisson", 0, 0, 2, 2},
		{"poisson", 0, 1, 0, 0},
		{"poisson", 0, 4, 2 * (8*math.Ln2 - 3), -6},
		{"poisson", 1e9, 0, 2 * math.Exp(100) * (1e9 - 99), 2 * math.Exp(100)},
		{"log_wealth", 2, 0, -math.Ln2, -0.5},
	} {
		value, slope := build(t, c.kind).At(c.p, c.y)
		if !(math.Abs(value-c.value) <= 1e-15*math.Abs(c.value) && math.Abs(slope-c.slope) <= 1e-15*math.Abs(c.slope)) {
			t.Errorf("%+v: got %v, %v", c, value, slope)
		}
	}
}

func TestLabelsAndPredictions(t *testing.T) {
	logistic := build(t, "logistic")
	for label, want := range map[float64]float64{1: 1, 0: -1, -1: -1, 0.5: 0, 2: 0} {
		if y, err := logistic.Label(label); y != want || (err != nil) != (want == 0) {
			t.Errorf("label %v gives %v, %v", label, y, err)
		}
	}
	for p, want := range map[float64]float64{-1e300: 0, 0: 0.5, math.Log(3): 0.75, 1e300: 1} {
		if got := logistic.Prediction(p); !(math.Abs(got-want) < 1e-15) {
			t.Errorf("probability at %v is %v", p, got)
		}
	}
	if _, err := build(t, "squared").Label(math.NaN()); err == nil {
		t.Error("NaN passed as a label")
	}
	if wealth := build(t, "log_wealth"); wealth.Check(0) == nil || wealth.NeedsLabel() {
		t.Error("log_wealth takes a growth of 0, or needs a label")
	}
}

func TestBadSpecs(t *testing.T) {
	for _, c := range []struct {
		spec         loss.Spec
		field, cause string
	}{
		{loss.Spec{}, "type", "needs a type"},
		{loss.Spec{Type: "mse"}, "type", "use one of linear, squared"},
		{loss.Spec{Type: "squared", Delta: 1}, "delta", "takes no delta"},
		{loss.Spec{Type: "huber", Delta: 1, Quantile: 0.5}, "quantile", "takes no quantile"},
		{loss.Spec{Type: "huber"}, "delta", "above 0"},
		{loss.Spec{Type: "huber", Delta: math.NaN()}, "delta", "above 0"},
		{loss.Spec{Type: "pinball"}, "quantile", "between 0 and 1"},
		{loss.Spec{Type: "pinball", Quantile: 95}, "quantile", "such as 0.95"},
	} {
		err, ok := errors.AsType[*field.Error](c.spec.Validate())
		if !ok || err.Field() != c.field || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%+v: %v", c.spec, err)
		}
	}
}

func BenchmarkAt(b *testing.B) {
	for _, kind := range loss.Types() {
		b.Run(kind, func(b *testing.B) {
			l := build(b, kind)
			for b.Loop() {
				l.At(0.3, 1)
			}
		})
	}
}

func Example() {
	p95, err := loss.New(&loss.Spec{Type: "pinball", Quantile: 0.95})
	if err != nil {
		panic(err)
	}
	// To fall short of the label costs 19 times as much as to exceed it.
	fmt.Printf("%.1f %.1f\n", p95.Value(90, 100), p95.Value(110, 100))
	// Output: 9.5 0.5
}
