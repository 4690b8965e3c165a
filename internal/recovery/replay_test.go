package recovery

import (
	"math/rand/v2"
	"testing"

	"github.com/ogd/ogd/internal/checkpoint"
)

// Whatever the checkpoint and the tail, a new owner publishes exactly the
// records past the tail, and notices any one record that it makes differently.
func TestACursorGoesOnFromAnyTail(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for trial := range 2000 {
		offsets, positions := make([]int64, 20), make([]checkpoint.Output, 21)
		first := Cursor{Output: new(checkpoint.Output)}
		for i := range offsets {
			offsets[i] = int64(3*i + rng.IntN(3))
			first.Add(offsets[i], uint64(i))
			positions[i+1] = *first.Output
		}
		saved := rng.IntN(len(offsets))
		published := saved + 1 + rng.IntN(len(offsets)-saved)
		next := Cursor{Output: &positions[saved], replaying: true, tailEnd: int64(published), lastAnswered: 100}
		altered := -1
		if next.hasTail = rng.IntN(2) == 0; next.hasTail {
			next.lastAnswered, next.tailChecksum = offsets[published-1], positions[published].Checksum
			altered = saved - 1 + rng.IntN(published-saved+1)
		}
		diverged := false
		for i := saved; i < len(offsets); i++ {
			diverged = next.reach(offsets[i]) || diverged
			digest := uint64(i)
			if i == altered {
				digest++
			}
			if next.Add(offsets[i], digest) != (i >= published) {
				t.Fatalf("trial %d: record %d, with %d saved and %d published", trial, i, saved, published)
			}
		}
		if diverged = next.reach(101) || diverged; diverged != (altered >= saved) || *next.Output != *first.Output {
			t.Fatalf("trial %d: diverged %t at %+v, with record %d altered", trial, diverged, *next.Output, altered)
		}
	}
}
