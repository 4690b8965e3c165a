package engine

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/ogd/ogd/event"
)

// idWindow holds the hashes of a key's latest ids, oldest first. A key that has
// seen no id has a nil window. With 64 bits and 128 ids, a new id is taken for
// a repeat once in 10¹⁷ events.
type idWindow struct{ hashes []uint64 }

func hashID(id event.ID) uint64 {
	hash := xxh3.HashString(id.Text)
	if id.Number {
		return ^hash
	}
	return hash
}

func (w *idWindow) all() []uint64 {
	if w == nil {
		return nil
	}
	return w.hashes
}

func (w *idWindow) has(id event.ID) bool {
	return w != nil && id.Text != "" && slices.Contains(w.hashes, hashID(id))
}

// with adds id to a window of at most limit ids, and returns the window.
func (w *idWindow) with(id event.ID, limit int) *idWindow {
	if limit == 0 {
		return w
	}
	if w == nil {
		w = new(idWindow)
	}
	w.trim(limit - 1)
	w.hashes = append(w.hashes, hashID(id))
	return w
}

func (w *idWindow) trim(limit int) {
	if extra := len(w.all()) - limit; extra > 0 {
		w.hashes = slices.Delete(w.hashes, 0, extra)
	}
}

func (w *idWindow) sizeBytes() int {
	if w == nil {
		return 0
	}
	return 24 + 8*cap(w.hashes)
}
