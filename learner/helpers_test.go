package learner_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/field"
	"github.com/ogd/ogd/learner/rule"
	"github.com/ogd/ogd/learner/set"
)

func parse[T any](text string) (spec T) {
	decoder := yaml.NewDecoder(strings.NewReader("{" + text + "}"))
	decoder.KnownFields(true)
	if err := decoder.Decode(&spec); err != nil {
		panic(fmt.Sprintf("%s: %v", text, err))
	}
	return spec
}

func newModel(t testing.TB, spec string) *learner.Model {
	t.Helper()
	m, err := learner.NewModel(parse[learner.Spec](spec))
	if err != nil {
		t.Fatalf("%s: %v", spec, err)
	}
	return m
}

// key is a learner whose every call must succeed.
type key struct {
	*learner.Learner
	t     testing.TB
	model *learner.Model
	w     learner.Scratch
}

func newKey(t testing.TB, spec string) *key {
	t.Helper()
	m := newModel(t, spec)
	return &key{Learner: m.New(), t: t, model: m}
}

func (k *key) must(err error) {
	if err != nil {
		k.t.Helper()
		k.t.Fatalf("round %d: %v", k.Round(), err)
	}
}

func (k *key) step(f *learner.Feedback) learner.Result {
	r, err := k.Step(f, &k.w)
	k.must(err)
	return r
}

func (k *key) push(g ...float64) learner.Result { return k.step(gradient(g...)) }

func (k *key) point() []float64 { return slices.Clone(k.Point()) }

func (k *key) status() learner.Status { return k.Status(&k.w) }

func (k *key) stored() []byte {
	b, err := k.AppendBinary(nil)
	k.must(err)
	return b
}

func (k *key) restore() {
	l, err := k.model.Restore(k.stored())
	k.must(err)
	k.Learner = l
}

func (k *key) move(spec string) {
	k.t.Helper()
	m := newModel(k.t, spec)
	k.must(m.Follows(k.model))
	k.Move(m, &k.w)
	k.model = m
	k.restore()
}

func (k *key) configure(setSpec string) {
	k.t.Helper()
	k.must(k.Configure(new(parse[set.Spec](setSpec)), nil, &k.w))
}

func (k *key) wantPoint(tolerance float64, want ...float64) {
	k.t.Helper()
	if got := k.point(); len(got) != len(want) || !floats.EqualApprox(got, want, tolerance) {
		k.t.Errorf("round %d: point %v, want %v", k.Round(), got, want)
	}
}

func (k *key) wantNames(want ...string) {
	k.t.Helper()
	if !slices.Equal(k.Names(), want) {
		k.t.Errorf("names %q, want %q", k.Names(), want)
	}
}

// wantRefusal checks that a call fails with a code and a phrase, and changes nothing.
func (k *key) wantRefusal(code, phrase string, call func() error) {
	k.t.Helper()
	before := k.stored()
	err := call()
	if e, ok := errors.AsType[*learner.Error](err); !ok || e.Code != code || !strings.Contains(e.Message, phrase) {
		k.t.Errorf("got %#v, want code %s and %q", err, code, phrase)
	}
	if !bytes.Equal(k.stored(), before) {
		k.t.Errorf("the refused call changed the key")
	}
}

func (k *key) wantStepRefused(code, phrase string, f *learner.Feedback) {
	k.t.Helper()
	k.wantRefusal(code, phrase, func() error { _, err := k.Step(f, &k.w); return err })
}

func array(values ...float64) learner.Vector {
	return learner.Vector{Values: append([]float64{}, values...)}
}

// object pairs names, which are parted by spaces, with values.
func object(names string, values ...float64) learner.Vector {
	return learner.Vector{Names: append([]string{}, strings.Fields(names)...), Values: values}
}

func gradient(g ...float64) *learner.Feedback {
	return &learner.Feedback{Gradient: learner.Vector{Values: g}}
}

func example(features learner.Vector, label float64, categories ...learner.Category) *learner.Feedback {
	return &learner.Feedback{Features: features, Categories: categories, Label: label, HasLabel: true}
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 1)) }

func noise(rng *rand.Rand, n int) []float64 {
	v := make([]float64, n)
	for i := range v {
		v[i] = rng.NormFloat64()
	}
	return v
}

func minus(a, b []float64) []float64 { return floats.SubTo(make([]float64, len(a)), a, b) }

func times(c float64, v []float64) []float64 { return floats.ScaleTo(make([]float64, len(v)), c, v) }

func squaredDistance(a, b []float64) float64 { return math.Pow(floats.Distance(a, b, 2), 2) }

// sets holds every type of set in three dimensions, some of them awkward.
var sets = []struct{ name, spec string }{
	{"box", "type: box, lower: [-1, 0, 2], upper: [1, 0.1, 30]"},
	{"far box", "type: box, lower: 1000000, upper: 1000002"},
	{"point", "type: box, lower: 1, upper: 1"},
	{"half-open box", "type: box, lower: 0"},
	{"ball", "type: ball, radius: 2, center: [1, 0, -1]"},
	{"l1 ball", "type: l1_ball, radius: 3"},
	{"simplex", "type: simplex"},
	{"capped simplex", "type: simplex, total: 10, lower: [0.5, 1, 0], upper: [6, 9, 4]"},
	{"drained simplex", "type: simplex, upper: [1, 0, 1]"},
	{"budget", "type: budget, costs: [1, 2, 3], limit: 6"},
	{"ellipsoid", "type: ellipsoid, center: [0, 1, 0], matrix: [[2, 1, 0], [1, 3, 0], [0, 0, 0.5]]"},
	{"polytope", "type: polytope, a: [[1, 2, 0]], b: [1], a_eq: [[1, 1, 1]], b_eq: [0.5], lower: -1, upper: 1"},
	{"half-space", "type: polytope, a: [[1, 2, 0]], b: [1]"},
	{"no set", ""},
}

// ruleSpecs returns a rule with the settings that it needs, and then with each
// that it may have besides. It asks the rule, so a new one is tested unasked.
func ruleSpecs(name string) []string {
	values := map[string]string{"horizon": "200", "gradient_bound": "2", "rate": "0.1", "modulus": "0.5", "l1": "0.2", "exploration": "0.5"}
	validate := func(spec string) error { return new(parse[rule.Spec](spec)).Validate() }
	base := "type: " + name
	for err := validate(base); err != nil; err = validate(base) {
		missing, _ := errors.AsType[*field.Error](err)
		base += fmt.Sprintf(", %s: %s", missing.Field(), values[missing.Field()])
		if _, known := values[missing.Field()]; !known {
			panic(err)
		}
	}
	specs := []string{base}
	for _, setting := range []string{"rate", "l1", "exploration"} {
		if spec := fmt.Sprintf("%s, %s: %s", base, setting, values[setting]); !strings.Contains(base, setting) && validate(spec) == nil {
			specs = append(specs, spec)
		}
	}
	return specs
}

// pairing is a rule and a set that go together.
type pairing struct {
	model, ruleSpec, setSpec string
	rule                     rule.Spec
	set                      set.Set
	sparse                   bool
}

// forEachPairing runs a test for every rule on every set that it serves, dense and sparse.
func forEachPairing(t *testing.T, test func(*testing.T, pairing)) {
	for _, name := range rule.Types() {
		served := 0
		for _, ruleSpec := range ruleSpecs(name) {
			for _, s := range sets {
				for _, shape := range []string{"dimension: 3", "sparse: true"} {
					p, ok := pair(ruleSpec, s.spec, shape)
					if ok {
						served++
						t.Run(fmt.Sprintf("%s/%s/%s", ruleSpec[len("type: "):], s.name, shape), func(t *testing.T) { test(t, p) })
					}
				}
			}
		}
		if served == 0 {
			t.Errorf("rule %s serves none of the sets", name)
		}
	}
}

func pair(ruleSpec, setSpec, shape string) (pairing, bool) {
	p := pairing{model: fmt.Sprintf("%s, rule: {%s}", shape, ruleSpec), ruleSpec: ruleSpec, setSpec: setSpec, rule: parse[rule.Spec](ruleSpec)}
	if setSpec != "" {
		p.model += fmt.Sprintf(", set: {%s}", setSpec)
	}
	if p.rule.Input() == rule.Examples || p.rule.Type == "blend" {
		p.model += ", loss: {type: squared}"
	}
	spec := parse[learner.Spec](p.model)
	if _, err := learner.NewModel(spec); err != nil {
		return p, false
	}
	p.sparse = spec.Sparse
	p.set, _ = set.New(spec.Set, 3, nil)
	return p, true
}

// feedback turns a vector into what the pairing's rule learns from.
func (p pairing) feedback(v []float64) *learner.Feedback {
	switch p.rule.Input() {
	case rule.Examples:
		return example(learner.Vector{Values: v}, v[0]-v[1]/2)
	case rule.Outcomes:
		return &learner.Feedback{Chosen: learner.OptionAt(floats.MaxIdx(v)), Loss: math.Abs(v[0]), HasLoss: true}
	case rule.Losses:
		return &learner.Feedback{Loss: v[0], HasLoss: true}
	}
	return gradient(v...)
}

// start returns a key with all three coordinates, which a sparse one must be given.
func (p pairing) start(t testing.TB) *key {
	k := newKey(t, p.model)
	if p.sparse {
		x := make([]float64, 3)
		p.set.Start(x, new(set.Scratch))
		k.must(k.Reset(object("0 1 2", x...), &k.w))
	}
	return k
}

func (p pairing) project(x []float64) []float64 {
	x = slices.Clone(x)
	p.set.Project(x, new(set.Scratch))
	return x
}

func (p pairing) wantFeasible(k *key) {
	x := k.point()
	if off := floats.Distance(x, p.project(x), 2); !(off <= 1e-9*(1+floats.Norm(x, 2))) {
		k.t.Helper()
		k.t.Fatalf("round %d: point %v is %g outside the set", k.Round(), x, off)
	}
}
