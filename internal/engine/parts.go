package engine

import (
	"iter"

	"github.com/ogd/ogd/internal/parts"
)

// FetchPartsWith gives the engine its way to the stored parts of keys. It calls
// fetch only while it loads keys or applies a record.
func (e *Engine) FetchPartsWith(fetch parts.Fetch) { e.cache.parts.Fetch = fetch }

// DirtyParts yields each part that has changed since [Engine.Saved], with nil if it
// is gone. Store them in one atomic step with what [Engine.Dirty] yields.
func (e *Engine) DirtyParts() iter.Seq2[parts.Name, []byte] {
	return func(yield func(parts.Name, []byte) bool) {
		for _, k := range e.cache.dirty {
			if e.cache.putPages(k); !k.parts.Changes(yield) {
				return
			}
		}
	}
}

// partsOf returns a key's parts, to add to them.
func (c *cache) partsOf(k *entry) *parts.Set {
	if k.parts == nil {
		k.parts = c.parts.NewSet(k.key)
	}
	return k.parts
}

// putPages brings a key's parts up to date with its learner's pages, if it has or had any.
func (c *cache) putPages(k *entry) {
	count := k.learner.Pages()
	if count == 0 && k.parts.Len(parts.Vocabulary) == 0 {
		return
	}
	pages := c.partsOf(k).Series(parts.Vocabulary)
	pages.Truncate(count)
	for i, page := range k.learner.TakeChangedPages() {
		pages.Put(int64(i), page)
	}
}

// savedParts tells a key's parts that they have been stored.
func (c *cache) savedParts(k *entry) {
	k.parts.Saved()
	k.parts.Unload(parts.Vocabulary) // The learner has the same numbers.
	if k.parts.Empty() {
		k.parts = nil
	}
	c.recount(k)
}

// storedPages returns the pages of a key that is being restored, which must be in memory.
func (k *entry) storedPages() (pages [][]byte) {
	for i := range k.parts.Len(parts.Vocabulary) {
		series := k.parts.Series(parts.Vocabulary)
		page, _ := series.Peek(series.First() + int64(i))
		pages = append(pages, page)
	}
	return pages
}
