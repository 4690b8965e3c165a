package auto_test

import (
	"math/rand/v2"
	"testing"
)

func TestDenseAutoStoresLittle(t *testing.T) {
	for features, mostBytes := range map[int]float64{16: 3 * 2640, 10_000: 2e6} {
		key := newAutoKey(t, autoSpec("squared"))
		rows := drawRows(10, func(r *rand.Rand, _ int) ([]float64, float64) { return normals(r, features), r.NormFloat64() })
		for i := range rows {
			rows[i].Features.Names = nil
		}
		key.run(rows)
		stored, _ := key.AppendBinary(nil)
		wantWithin(t, "the stored size", float64(len(stored)), 1, mostBytes)
	}
}
