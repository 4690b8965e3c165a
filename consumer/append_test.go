package consumer

import (
	"math"
	"testing"
)

func TestSequencesWrap(t *testing.T) {
	for offset, want := range map[int64]int32{5: 0, 6: 1, 5 + math.MaxInt32: math.MaxInt32, 6 + math.MaxInt32: 0} {
		if got := sequence(5, offset); got != want {
			t.Errorf("offset %d has sequence %d, want %d", offset, got, want)
		}
	}
}
