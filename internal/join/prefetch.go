package join

import (
	"github.com/zeebo/xxh3"

	"github.com/ogd/ogd/internal/parts"
)

// An event reads a bucket, then the page that the bucket names, and the two ends
// of the queue. These methods ask for those parts ahead of time, so that a batch of
// events waits for the store twice, and not several times for each event. They only
// guess: an event that needs another part loads it for itself.

// WantEnds asks for the page to which an event would add, and for the first pages
// if it would close a window.
func (k *Key) WantEnds(nowMs, windowMs int64) {
	if k.queue.entries == 0 {
		return
	}
	pages := k.queue.pages
	pages.Peek(pages.End() - 1)
	if k.firstIsDue(nowMs, windowMs) {
		pages.Peek(pages.First())
		pages.Peek(min(pages.First()+1, pages.End()-1))
	}
}

// WantID asks for the bucket of an id or, if that is in memory, for the pages that
// it names. It reports whether the bucket was in memory.
func (k *Key) WantID(hash IDHash) bool {
	q := &k.queue
	if q.entries == 0 {
		return true
	}
	cells, held := q.buckets.Peek(q.bucketOf(uint32(hash)))
	for {
		page, rest, found := q.next(cells, uint32(hash))
		if !found {
			return held
		}
		q.pages.Peek(page)
		cells = rest
	}
}

// Prefetch names the bucket of an id and the last page, for the processor's cache.
func (k *Key) Prefetch(id []byte, p *parts.Prefetcher) {
	if q := &k.queue; q.entries > 0 {
		p.Add(q.buckets, q.bucketOf(uint32(xxh3.Hash(id))))
		p.Add(q.pages, q.pages.End()-1)
	}
}

// IDHash stands for an id in [Key.WantID].
type IDHash uint32

// HashID returns the hash of an id.
func HashID(id string) IDHash { return IDHash(hashID(id)) }
