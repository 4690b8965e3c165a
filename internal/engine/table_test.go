package engine

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func TestTableAgreesWithAMap(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, keys := range []int{6, 40, 700} {
		got, want := newTable(), map[string]*entry{}
		for range 20_000 {
			key := strconv.Itoa(rng.IntN(keys))
			if got.get(key) != want[key] || got.find(key, rng.Uint64()) != want[key] {
				t.Fatalf("the table is wrong about key %s of %d", key, keys)
			}
			if want[key] == nil {
				want[key] = &entry{key: key}
				got.insert(want[key])
			} else if rng.IntN(2) == 0 {
				delete(want, key)
				got.delete(key)
			}
		}
		if listed := len(slices.Collect(got.all())); got.count != len(want) || listed != len(want) {
			t.Errorf("it counts %d keys and lists %d, want %d", got.count, listed, len(want))
		}
	}
}
