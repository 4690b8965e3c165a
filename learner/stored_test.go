package learner_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/rule"
)

var addStored = flag.Bool("add-stored", false, "add to "+storedFile+" the models that it lacks")

// storedFile holds keys as releases have stored them. Lines are added, never changed.
const storedFile = "testdata/stored.jsonl"

type storedKey struct {
	Model string
	// Layout is the version of the rule's numbers in State. The first lines have none, and mean 1.
	Layout int
	State  []byte
	// After one more event: the point, and then the figures of the status.
	Point, Figures []float64
}

// storedModels returns each rule with named, positional and sparse coordinates.
func storedModels() (pairings []pairing) {
	for _, name := range rule.Types() {
		for _, ruleSpec := range ruleSpecs(name) {
			for _, shape := range []string{"coordinates: [a, b, c]", "start: 0.3", "sparse: true"} {
				for _, setSpec := range []string{"type: simplex", "type: box, lower: -1, upper: 2", ""} {
					if p, ok := pair(ruleSpec, setSpec, shape); ok && (shape != "start: 0.3" || p.rule.Input() != rule.Losses && p.rule.Input() != rule.Outcomes) {
						pairings = append(pairings, p)
						break
					}
				}
			}
		}
	}
	return pairings
}

// storedEvent returns the event of a round, in the form that the key takes.
func storedEvent(k *key, round int) *learner.Feedback {
	r := float64(round)
	v := array(math.Sin(r), math.Cos(2*r), 0.5+math.Sin(3*r))
	if k.Names() != nil {
		v = object("a b c", v.Values...)
	}
	switch (&rule.Spec{Type: k.status().Rule}).Input() {
	case rule.Examples:
		return example(v, 3*v.Values[0]+math.Cos(5*r))
	case rule.Outcomes:
		return &learner.Feedback{Chosen: learner.OptionAt(round % 3), Loss: 2 + v.Values[0], HasLoss: true}
	case rule.Losses:
		return &learner.Feedback{Loss: v.Values[0], HasLoss: true}
	}
	return &learner.Feedback{Gradient: v, Loss: r, HasLoss: true, Round: k.Round()}
}

const storedRounds = 40

func (k *key) afterStoredEvent() (point, figures []float64) {
	k.step(storedEvent(k, storedRounds))
	s := k.status()
	figures = []float64{float64(s.Round), float64(s.Steps), s.Intercept, s.Regret, s.Bound, s.LossTotal, s.LossRecent}
	for i, v := range figures {
		if math.IsNaN(v) {
			figures[i] = -1 // JSON has no NaN
		}
	}
	return s.Point.Values, figures
}

func newStoredKey(t *testing.T, p pairing) storedKey {
	k := newKey(t, p.model)
	for round := range storedRounds {
		if round == storedRounds/2 && p.setSpec == "type: simplex" && k.Names() != nil {
			k.configure("type: simplex, lower: {b: 0.1}")
		}
		k.step(storedEvent(k, round))
	}
	s := storedKey{Model: p.model, Layout: p.rule.LayoutVersion(), State: k.stored()}
	s.Point, s.Figures = k.afterStoredEvent()
	return s
}

// wantUpgraded checks a key that was restored from an earlier layout of its rule. Its
// later points may differ from the recorded ones, since the rule has changed. It must
// keep its point and its figures, and go on alike whether or not it is stored again.
func (k *key) wantUpgraded(s storedKey) {
	for _, v := range k.Point() {
		if !bytes.Contains(s.State, binary.LittleEndian.AppendUint64(nil, math.Float64bits(v))) {
			k.t.Errorf("the point %v is not the stored one", k.Point())
		}
	}
	again := &key{Learner: k.Learner, t: k.t, model: k.model}
	again.restore()
	again.afterStoredEvent()
	_, figures := k.afterStoredEvent()
	// The intercept and the bound are the rule's own, and may have changed with it.
	const intercept, bound = 2, 4
	figures[intercept], figures[bound] = s.Figures[intercept], s.Figures[bound]
	if !floats.EqualApprox(figures, s.Figures, 1e-9) {
		k.t.Errorf("got the figures %v, want %v", figures, s.Figures)
	}
	for round := storedRounds + 1; round < 3*storedRounds; round++ {
		k.step(storedEvent(k, round))
		again.step(storedEvent(again, round))
		if status := k.status(); status.Regret > status.Bound+1e-9 {
			k.t.Fatalf("round %d: regret %g is above the bound %g", k.Round(), status.Regret, status.Bound)
		}
	}
	if !bytes.Equal(k.stored(), again.stored()) {
		k.t.Error("the key goes on differently once it is stored in the new layout")
	}
}

func TestKeysThatWereStoredBeforeGoOn(t *testing.T) {
	file, err := os.ReadFile(storedFile)
	if err != nil {
		t.Fatal(err)
	}
	known := map[string]bool{}
	for line := range bytes.Lines(file) {
		var s storedKey
		if err := json.Unmarshal(line, &s); err != nil {
			t.Fatal(err)
		}
		k := newKey(t, s.Model)
		if k.Learner, err = k.model.Restore(s.State); err != nil {
			t.Fatalf("%s: %v", s.Model, err)
		}
		if max(s.Layout, 1) < (&rule.Spec{Type: k.status().Rule}).LayoutVersion() {
			t.Run("upgraded/"+s.Model, func(t *testing.T) { k.t = t; k.wantUpgraded(s) })
			continue
		}
		known[s.Model] = true
		// Processors differ in the last bits.
		if point, figures := k.afterStoredEvent(); !floats.EqualApprox(point, s.Point, 1e-9) || !floats.EqualApprox(figures, s.Figures, 1e-9) {
			t.Errorf("%s: got %v and %v, want %v and %v", s.Model, point, figures, s.Point, s.Figures)
		}
	}
	for _, p := range storedModels() {
		switch {
		case known[p.model]:
		case *addStored:
			line, err := json.Marshal(newStoredKey(t, p))
			if err != nil {
				t.Fatal(err)
			}
			file = fmt.Appendf(file, "%s\n", line)
			if err := os.WriteFile(storedFile, file, 0o600); err != nil {
				t.Fatal(err)
			}
		default:
			t.Errorf("no stored key has the model %s in its present layout; run go test ./learner -add-stored", p.model)
		}
	}
}
