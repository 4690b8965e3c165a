package main

import (
	"maps"
	"math/rand/v2"
	"slices"
)

const requestsPerSecond = 80

// backends simulates servers that each work on one request at a time, so a queue
// builds in front of any that gets too many.
type backends struct {
	random    *rand.Rand
	serviceMs map[string]float64
	nowMs     float64
	freeAtMs  map[string]float64

	// These count from the start of the phase.
	calls             map[string]float64
	requests, totalMs float64
}

func newBackends() *backends {
	return &backends{random: rand.New(rand.NewPCG(1, 2)), freeAtMs: map[string]float64{}}
}

// begin starts a phase.
func (b *backends) begin(serviceMs map[string]float64) {
	b.serviceMs, b.calls, b.requests, b.totalMs = serviceMs, map[string]float64{}, 0, 0
}

// call sends the next request to a backend, and returns its latency.
func (b *backends) call(name string) (latencyMs float64) {
	b.nowMs += b.random.ExpFloat64() * 1000 / requestsPerSecond
	b.freeAtMs[name] = max(b.freeAtMs[name], b.nowMs) + b.random.ExpFloat64()*b.serviceMs[name]
	latencyMs = b.freeAtMs[name] - b.nowMs
	b.calls[name]++
	b.requests++
	b.totalMs += latencyMs
	return latencyMs
}

// callEvenly sends each request to a backend that is drawn with equal chances.
func (b *backends) callEvenly(requests int) {
	names := slices.Sorted(maps.Keys(b.serviceMs))
	for range requests {
		b.call(names[b.random.IntN(len(names))])
	}
}

func (b *backends) share(name string) float64 { return b.calls[name] / b.requests }

func (b *backends) meanMs() float64 { return b.totalMs / b.requests }
