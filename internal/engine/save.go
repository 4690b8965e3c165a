package engine

import (
	"fmt"
	"iter"
	"slices"
)

// Load puts a stored key in memory. If it is there already, the one in memory
// is the newer, and stays.
func (e *Engine) Load(key string, state []byte) error {
	if !usable(key) {
		return fmt.Errorf("%.40q cannot be a key", key)
	}
	if e.cache.get(key) != nil {
		return nil
	}
	k, err := e.history.restore(key, state)
	if err == nil {
		e.cache.add(k)
	}
	return err
}

// Dirty yields each key that has changed since [Engine.Saved], with its state,
// or nil if it was deleted. The states are all valid until Dirty is next used.
func (e *Engine) Dirty() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		e.states = slices.Grow(e.states[:0], e.cache.dirtyBytes)
		const ahead = 128
		for i, k := range e.cache.dirty {
			if rest := e.cache.dirty[i:]; i%ahead == 0 {
				e.cache.prefetch(rest[:min(len(rest), ahead)])
			}
			var state []byte
			if k.live() {
				start := len(e.states)
				e.states = e.history.appendState(e.states, k, false)
				state = slices.Clip(e.states[start:])
			}
			if !yield(k.key, state) {
				return
			}
		}
	}
}
