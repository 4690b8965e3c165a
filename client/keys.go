package client

import (
	"maps"
	"slices"
	"sync"

	"github.com/ogd/ogd/event"
)

// keys holds the latest point of each key that the program has asked about, and the
// calls that wait for an answer.
type keys struct {
	maxPoints int

	mu      sync.RWMutex
	points  map[string]Point                  // of round 0 until the first one comes
	waiting map[string]map[string]chan answer // by key, and then by the event's id
}

// answer is an output, or the cause of a dead letter.
type answer struct {
	output         event.Output
	err            error
	wrongPartition bool
}

func newKeys(maxPoints int) *keys {
	return &keys{maxPoints: maxPoints, points: map[string]Point{}, waiting: map[string]map[string]chan answer{}}
}

func (k *keys) point(key string) (Point, bool) {
	k.mu.RLock()
	defer k.mu.RUnlock()
	p := k.points[key]
	return p, p.Round > 0
}

// track has a key's points kept from now on, whether or not a call waits for them.
// Otherwise a program whose deadlines are shorter than the service's lag would never get one.
func (k *keys) track(key string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.put(key, k.points[key])
}

// wanted reports whether the records of a key are worth decoding.
func (k *keys) wanted(key []byte) bool {
	k.mu.RLock()
	defer k.mu.RUnlock()
	_, known := k.points[string(key)]
	return known || k.waiting[string(key)] != nil
}

func (k *keys) known() []string {
	k.mu.RLock()
	defer k.mu.RUnlock()
	return slices.Collect(maps.Keys(k.points))
}

func (k *keys) setPoint(key string, p Point) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.put(key, p)
}

// put needs the lock.
func (k *keys) put(key string, p Point) {
	if _, known := k.points[key]; !known && len(k.points) >= k.maxPoints {
		for other := range k.points {
			delete(k.points, other)
			break
		}
	}
	k.points[key] = p
}

func (k *keys) forget(key string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.points, key)
}

// await returns the channel on which the answers to an event come, until done is called.
func (k *keys) await(key, id string) (answers <-chan answer, done func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.waiting[key] == nil {
		k.waiting[key] = map[string]chan answer{}
	}
	k.waiting[key][id] = make(chan answer, 1)
	return k.waiting[key][id], func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		delete(k.waiting[key], id)
		if len(k.waiting[key]) == 0 {
			delete(k.waiting, key)
		}
	}
}

// deliver reports whether a call took the answer.
func (k *keys) deliver(key, id string, a answer) bool {
	k.mu.RLock()
	defer k.mu.RUnlock()
	select {
	case k.waiting[key][id] <- a:
		return true
	default:
		return false
	}
}
