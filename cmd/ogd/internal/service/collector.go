package service

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// The garbage that may pile up between collections is a share of the live heap,
// but no less than a floor.
const (
	garbagePercent    = 10
	garbageFloorBytes = 24 << 20
	defaultPercent    = 100
)

// PaceCollector keeps the process's memory near the size of its cache, until ctx
// ends. Left alone, Go lets garbage grow as large as the live heap, which would
// double the cost of every cached key.
func PaceCollector(ctx context.Context) {
	ticker := time.NewTicker(250 * time.Millisecond)
	defer ticker.Stop()
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for percent := defaultPercent; ; {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		metrics.Read(live)
		next := min(max(int(100*garbageFloorBytes/(live[0].Value.Uint64()+1)), garbagePercent), defaultPercent)
		if next != percent {
			percent = next
			debug.SetGCPercent(percent)
		}
	}
}
