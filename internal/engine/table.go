package engine

import (
	"hash/maphash"
	"iter"
)

// table finds entries by key, by linear probing. It stands in for a Go map
// because it lets a batch's lookups be taken apart into stages: see prefetch.go.
type table struct {
	seed  maphash.Seed
	cells []cell // a power of two of them, at most three quarters in use
	count int
}

type cell struct {
	hash  uint64
	entry *entry
}

func newTable() table { return table{seed: maphash.MakeSeed(), cells: make([]cell, 8)} }

func (t *table) hash(key string) uint64 { return maphash.String(t.seed, key) }

// wrap turns any number into the index of a cell.
func (t *table) wrap(n uint64) uint64 { return n & uint64(len(t.cells)-1) }

// locate returns the cell that holds key, or else the empty one where it belongs.
func (t *table) locate(key string, hash uint64) uint64 {
	for i := t.wrap(hash); ; i = t.wrap(i + 1) {
		if c := &t.cells[i]; c.entry == nil || c.hash == hash && c.entry.key == key {
			return i
		}
	}
}

// get returns a key's entry, or nil.
func (t *table) get(key string) *entry { return t.cells[t.locate(key, t.hash(key))].entry }

// find is like get, but a right guess at the key's cell saves the search.
func (t *table) find(key string, guess uint64) *entry {
	if k := t.cells[t.wrap(guess)].entry; k != nil && k.key == key {
		return k
	}
	return t.get(key)
}

func (t *table) insert(k *entry) {
	if t.count++; 4*t.count > 3*len(t.cells) {
		old := t.cells
		t.cells = make([]cell, 2*len(old))
		for _, c := range old {
			if c.entry != nil {
				t.place(c)
			}
		}
	}
	t.place(cell{t.hash(k.key), k})
}

func (t *table) place(c cell) {
	i := t.wrap(c.hash)
	for t.cells[i].entry != nil {
		i = t.wrap(i + 1)
	}
	t.cells[i] = c
}

// delete empties a key's cell, and moves back into the gap each later entry
// that a search could otherwise no longer reach.
func (t *table) delete(key string) {
	gap := t.locate(key, t.hash(key))
	for i := t.wrap(gap + 1); t.cells[i].entry != nil; i = t.wrap(i + 1) {
		if t.wrap(i-t.cells[i].hash) >= t.wrap(i-gap) {
			t.cells[gap], gap = t.cells[i], i
		}
	}
	t.cells[gap] = cell{}
	t.count--
}

func (t *table) all() iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for _, c := range t.cells {
			if c.entry != nil && !yield(c.entry) {
				return
			}
		}
	}
}
