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

// hashID tells apart events of different operations that have one id, because a
// request's id is the natural one for both its predict event and its label.
func hashID(ev *event.Event) uint64 {
	hash := xxh3.HashString(ev.ID.Text) + uint64(ev.Op)
	if ev.Chosen.Given() && !ev.GivesLoss() { // a request, whose outcome is a step too
		hash += 1 << 8
	}
	if ev.ID.Number {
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

func (w *idWindow) has(ev *event.Event) bool {
	return w != nil && ev.ID.Text != "" && slices.Contains(w.hashes, hashID(ev))
}

// with adds the event's id to a window of at most limit ids, and returns the window.
func (w *idWindow) with(ev *event.Event, limit int) *idWindow {
	if limit == 0 {
		return w
	}
	if w == nil {
		w = new(idWindow)
	}
	w.trim(limit - 1)
	w.hashes = append(w.hashes, hashID(ev))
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
