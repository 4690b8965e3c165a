package learner_test

import (
	"bytes"
	"errors"
	"fmt"
	"testing"

	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/rule"
)

func TestRestoringAtAnyStepChangesNothing(t *testing.T) {
	forEachPairing(t, func(t *testing.T, p pairing) {
		calm, restored, rng := p.start(t), p.start(t), seeded(21)
		for round := range 40 {
			f := p.feedback(noise(rng, 3))
			switch round {
			case 0, 9:
				f = p.feedback(times(1e6, noise(rng, 3)))
			case 15:
				f.Round, f.Played = 12, playedUnless(p.sparse, calm.point())
			case 20:
				calm.must(calm.Configure(nil, &p.rule, &calm.w))
				restored.must(restored.Configure(nil, &p.rule, &restored.w))
			}
			restored.restore()
			restored.w = learner.Scratch{}
			want, got := fmt.Sprint(calm.step(f), calm.status()), fmt.Sprint(restored.step(f), restored.status())
			if got != want || !bytes.Equal(restored.stored(), calm.stored()) {
				t.Fatalf("round %d: got %s, want %s", round, got, want)
			}
		}
	})
}

// storedKeys returns keys that between them use every part of the format.
func storedKeys(t testing.TB) (keys []*key) {
	for _, model := range []string{
		"coordinates: [a, b], set: {type: simplex}",
		"set: {type: simplex}, rule: {type: exponentiated}",
		"set: {type: ball, radius: 1}, rule: {type: tracking}",
		"sparse: true, vocabulary: 2, set: {type: box, lower: 0, upper: 1}",
		"",
	} {
		k := newKey(t, model)
		k.step(&learner.Feedback{Gradient: object("a b", 1, 2), HasLoss: true})
		keys = append(keys, k)
	}
	keys[0].configure("type: simplex, lower: 0.1")
	return keys
}

func TestRestoreRefusesDamagedState(t *testing.T) {
	for _, k := range storedKeys(t) {
		stored := k.stored()
		damaged := [][]byte{append(bytes.Clone(stored), 0), append([]byte{99}, stored[1:]...)}
		for n := range stored {
			damaged = append(damaged, stored[:n])
		}
		for _, data := range damaged {
			if _, err := k.model.Restore(data); err == nil {
				t.Errorf("restored %d bytes of %d", len(data), len(stored))
			}
		}
	}
}

func FuzzRestore(f *testing.F) {
	keys := storedKeys(f)
	for i, k := range keys {
		f.Add(uint8(i), k.stored())
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		model := keys[int(which)%len(keys)].model
		l, err := model.Restore(data)
		if err != nil {
			return
		}
		k := &key{Learner: l, t: t, model: model}
		k.status()
		g := make([]float64, len(k.point()))
		for i := range g {
			g[i] = float64(i + 1)
		}
		// Garbage may refuse to step, but what it becomes must still be storable.
		_, _ = k.Step(gradient(g...), &k.w)
		k.restore()
	})
}

func TestAKeyKeepsTheRuleThatAnEarlierDefaultGaveIt(t *testing.T) {
	const spec = "dimension: 2, set: {type: ball, radius: 1}"
	today := newModel(t, spec)
	earlier, err := today.WithRule(learner.ResolvedRule{Spec: rule.Spec{Type: "constant", Rate: new(0.25)}, Layout: 1})
	if err != nil {
		t.Fatal(err)
	}
	k := &key{Learner: earlier.New(), t: t, model: today}
	for range 2 {
		k.push(1, 0)
		k.restore()
	}
	k.wantPoint(0, -0.5, 0)
	if k.configure("type: ball, radius: 2"); k.status().Rule != today.Rule().Type {
		t.Errorf("a configured key still has the rule %s", k.status().Rule)
	}
	if _, err := newModel(t, spec+", rule: {type: coin}").Restore(k.stored()); err == nil {
		t.Error("a key was restored under a model that names another rule")
	}
}

func TestRestoreTellsALaterReleaseFromDamage(t *testing.T) {
	k := newKey(t, "dimension: 1, rule: {type: coin}")
	stored := k.stored()
	for what, data := range map[string][]byte{
		"format":  append([]byte{stored[0] + 1}, stored[1:]...),
		"section": append(bytes.Clone(stored[:len(stored)-1]), 100, 0),
		"layout":  bytes.Replace(stored, []byte("coin\x01"), []byte("coin\x63"), 1),
		"rule":    bytes.Replace(stored, []byte("coin"), []byte("next"), 1),
	} {
		if _, err := k.model.Restore(data); !errors.Is(err, learner.ErrNewer) {
			t.Errorf("a new %s: got %v", what, err)
		}
	}
}
