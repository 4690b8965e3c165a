package engine

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/rule"
)

const ballModel = `{"dimension":2,"set":{"type":"ball","radius":1}}`

// trained returns a partition that has stored the key "k", at round 3.
func trained(t testing.TB) *partition { return trainedUnder(t, ballModel) }

func trainedUnder(t testing.TB, model string) *partition {
	p := newPartition(t, modelFrom(t, 0, `{}`), modelFrom(t, 0, model))
	p.batch(record(0, "k", `{"gradient":[1,2],"id":"first"}`), record(1, "k", `{"gradient":[-3,1]}`))
	p.save()
	return p
}

func seal(key string, body []byte) []byte {
	return binary.LittleEndian.AppendUint64(slices.Clone(body), checksum(key, body))
}

func TestDamagedStatesAreRefused(t *testing.T) {
	p := trained(t)
	state := p.stored["k"]
	p.Evict(0)
	for i := range state {
		flipped := bytes.Clone(state)
		flipped[i] ^= 1 << (i % 8)
		if p.Load("k", flipped) == nil || p.Load("k", state[:i]) == nil {
			t.Fatalf("damage at byte %d went unnoticed", i)
		}
	}
	body := state[:len(state)-checksumBytes]
	for cause, err := range map[string]error{
		"checksum":      p.Load("other", state),
		"upgrade":       p.Load("k", seal("k", append([]byte{stateVersion + 1}, body[1:]...))),
		"does not list": newPartition(t, modelFrom(t, 0, ballModel)).Load("k", state),
	} {
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	if p.CachedKeys() != 0 {
		t.Error("a refused state is in the cache")
	}
}

func TestAPortableStateGoesOnElsewhere(t *testing.T) {
	home := trained(t)
	portable, err := home.reader().Portable("k", home.stored["k"], 2)
	must(t, err)
	abroad := func(model string) *partition {
		p := newPartition(t, modelFrom(t, 0, model))
		p.stored["k"] = portable
		return p
	}

	next := []Record{record(2, "k", `{"gradient":[1,1],"id":"first"}`), record(3, "k", `{"gradient":[1,1]}`)}
	same := abroad(ballModel)
	sameLines(t, same.batch(next...), home.batch(next...))
	same.save()
	home.save()
	sameLines(t, []string{storedStatus(same, "k", 4)}, []string{storedStatus(home, "k", 4)})

	get := record(0, "k", `{"op":"get"}`)
	sameLines(t, abroad(`{"set":{"type":"box","lower":5,"upper":6}}`).batch(get), []string{`{"key":"k","round":3,"point":[5,5],"offset":0}`})

	wider := abroad(`{"dimension":3}`)
	if _, err := wider.reader().Inspect("k", portable, 0); err == nil {
		t.Error("Inspect took a state of another dimension")
	}
	if got := wider.batch(get, Record{Key: []byte("k")}); !strings.Contains(got[0], ReasonOtherModel) || got[1] != "tombstone k" {
		t.Errorf("got %q", got)
	}
}

// FuzzState gives each state a right checksum, so as to reach what is behind it.
func FuzzState(f *testing.F) {
	var epochs []Epoch
	for _, name := range []string{"box", "simplex", "examples", "sparse"} {
		p := newPartition(f, modelFrom(f, 0, problems[name].models[0]))
		p.batch(randomLog(rand.New(rand.NewPCG(7, 8)), problems[name].step)...)
		for key, state := range p.Dirty() {
			if portable, err := p.reader().Portable(key, state, 0); err == nil {
				f.Add(uint8(len(epochs)), bytes.Clone(state[:len(state)-checksumBytes]))
				f.Add(uint8(len(epochs)), portable[:len(portable)-checksumBytes])
			}
		}
		epochs = append(epochs, p.epochs[0])
	}
	f.Fuzz(func(t *testing.T, model uint8, body []byte) {
		p := newPartition(t, epochs[int(model)%len(epochs)])
		if p.Load("k", seal("k", body)) != nil {
			return
		}
		p.Status("k")
		p.batch(record(0, "k", `{"gradient":[1,2,3],"id":1}`), record(1, "k", `{"features":{"x":1},"label":1}`))
		p.save()
	})
}

// The files are states of trained, as the first release wrote them. Never write
// them again: a new version of the format gets new files.
func TestOldStatesOpen(t *testing.T) {
	for _, name := range []string{"state-v1.bin", "portable-v1.bin"} {
		p := trained(t)
		want, _ := trainedUnder(t, strings.TrimSuffix(ballModel, "}")+`,"rule":{"type":"adaptive"}}`).Status("k") // the default then
		state, err := os.ReadFile("testdata/" + name)
		must(t, err)
		p.restart()
		must(t, p.Load("k", state))
		got, _ := p.Status("k")
		// Processors differ in the last bit.
		if got.Round != 3 || !floats.EqualApprox(
			append(got.Point.Values, *got.Regret, *got.Bound), append(want.Point.Values, *want.Regret, *want.Bound), 1e-12) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
		sameLines(t, p.batch(record(2, "k", `{"gradient":[1,2],"id":"first"}`)), []string{"repeat"})
	}
}

// An earlier release is played here by an epoch whose default was another rule.
func TestAKeyMovesToANewDefaultAtTheNextEpoch(t *testing.T) {
	today := modelFrom(t, 2, ballModel)
	var err error
	today.Config, err = today.Resolved()
	must(t, err)
	earlier := modelFrom(t, 0, ballModel)
	earlier.Rule = &learner.ResolvedRule{Spec: rule.Spec{Type: "coin"}, Layout: 1}

	p := newPartition(t, earlier, today)
	p.batch(record(0, "k", `{"gradient":[1,2]}`), record(1, "k", `{"gradient":[-3,1]}`))
	p.save()
	portable, err := p.reader().Portable("k", p.stored["k"], 1)
	must(t, err)
	before, err := p.reader().Inspect("k", p.stored["k"], 1)
	must(t, err)
	after, err := p.reader().Inspect("k", p.stored["k"], 2)
	must(t, err)
	imported, err := newPartition(t, today).reader().Inspect("k", portable, 0)
	must(t, err)
	for _, got := range []Status{after, imported} {
		if before.Rule != "coin" || got.Rule != today.Rule.Type || got.Round != 3 || !floats.EqualApprox(got.Point.Values, before.Point.Values, 1e-12) {
			t.Errorf("the key was %+v, and is %+v", before, got)
		}
	}
}
