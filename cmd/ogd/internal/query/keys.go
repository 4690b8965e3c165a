package query

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"

	"github.com/ogd/ogd/internal/engine"
	"github.com/ogd/ogd/internal/parts"
	"github.com/ogd/ogd/store"
)

// DefaultLimit is the length of a page that asks for none.
const DefaultLimit = 100

// A page stops after maxScans scans, so that a search among millions of keys
// answers quickly, with a cursor to go on from.
const (
	maxScans    = 100
	listCount   = 128
	searchCount = 2048
	// maxPageBytes ends a page of large keys early.
	maxPageBytes = 8 << 20
)

// Page asks for some of a stream's keys.
type Page struct {
	// Cursor is empty at first, and then what the last page returned.
	Cursor string
	// Search keeps only the keys that hold this text.
	Search string
	// Limit is the most keys to return.
	Limit int
}

// cursor is a place among the stream's hashes: the shards of homeless keys,
// then the partitions. Keys move only in that direction, so a listing misses none.
type cursor struct {
	Hash int    `json:"h"`
	Scan uint64 `json:"s"`
	// If a scan returned more keys than the page took, After is the last key
	// taken and Next is the cursor that the scan returned. Bucket says that the
	// scan covered a single bucket of the hash.
	After  string `json:"a,omitempty"`
	Next   uint64 `json:"n,omitempty"`
	Bucket bool   `json:"b,omitempty"`
}

func parseCursor(text string) (c cursor, err error) {
	if text == "" {
		return c, nil
	}
	raw, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || json.Unmarshal(raw, &c) != nil || c.Hash < 0 {
		return c, ErrCursor
	}
	return c, nil
}

func (c cursor) String() string {
	raw, _ := json.Marshal(c) // numbers and a string cannot fail
	return base64.RawURLEncoding.EncodeToString(raw)
}

// Keys returns a page of keys in no order, and the next cursor, which is empty
// at the end. A page may be short or empty before the end. Every key that
// exists throughout is listed, and while keys come and go one may be listed twice.
func (r *Reader) Keys(ctx context.Context, stream string, page Page) ([]engine.Status, string, error) {
	v, err := r.view(stream)
	if err != nil {
		return nil, "", err
	}
	at, err := parseCursor(page.Cursor)
	if err != nil {
		return nil, "", err
	}
	partitions, err := v.partitions(ctx)
	if err != nil {
		return nil, "", err
	}
	keys, space := []engine.Status{}, room{keys: cmp.Or(page.Limit, DefaultLimit), bytes: maxPageBytes}
	for scans := 0; at.Hash < store.Shards+partitions; scans++ {
		if space.full() || scans == maxScans {
			return keys, at.String(), nil
		}
		more, err := v.scan(ctx, &at, page.Search, &space)
		if err != nil {
			return nil, "", err
		}
		keys = append(keys, more...)
	}
	return keys, "", nil
}

// room is what a page can still take.
type room struct {
	keys, bytes int
	begun       bool
}

func (r *room) full() bool { return r.keys <= 0 || r.bytes <= 0 }

// take returns how many of the entries fit, and the room after them.
func (r room) take(entries []store.Entry, inspect *inspector) (n int, _ room) {
	for ; n < len(entries) && !r.full(); n++ {
		r = room{r.keys - 1, r.bytes - inspect.LearnerBytes(entries[n].Key, entries[n].State), true}
	}
	return n, r
}

// scan returns the keys of one scan that there is room for, and moves the
// cursor past them.
//
// Redis resizes its tables in the background, so the same scan may return other
// keys the second time. A scan that returns too many is therefore repeated with
// a lower count, or left to the next page. It is split between pages only if it
// covers the whole hash or a single bucket.
func (v view) scan(ctx context.Context, at *cursor, search string, space *room) ([]engine.Status, error) {
	q := store.Query{Cursor: at.Scan, Contains: search, Count: listCount}
	if at.Bucket {
		q.Count = 1
	} else if search != "" {
		q.Count = searchCount
	}
	for {
		entries, next, inspect, err := v.scanHash(ctx, at.Hash, q)
		if err != nil {
			return nil, err
		}
		slices.SortFunc(entries, func(a, b store.Entry) int { return cmp.Compare(a.Key, b.Key) })
		if at.After != "" && at.Next == next {
			entries = slices.DeleteFunc(entries, func(e store.Entry) bool { return e.Key <= at.After })
		}
		taken, after := space.take(entries, inspect)
		whole := at.Scan == 0 && next == 0
		switch {
		case taken == len(entries) && next == 0:
			*at = cursor{Hash: at.Hash + 1}
		case taken == len(entries):
			*at = cursor{Hash: at.Hash, Scan: next}
		case whole || q.Count == 1 && !space.begun:
			at.After, at.Next, at.Bucket = entries[taken-1].Key, next, !whole
		case q.Count > 1:
			q.Count = max(1, q.Count*taken/len(entries)*3/4)
			continue
		default:
			taken, after = 0, room{}
		}
		*space = after
		return statuses(ctx, entries[:taken], inspect)
	}
}

func statuses(ctx context.Context, entries []store.Entry, inspect *inspector) (keys []engine.Status, _ error) {
	for _, entry := range entries {
		// One corrupt key must not hide the rest; asking for it gives the cause.
		switch status, err := inspect.status(ctx, entry.Key, entry.State); {
		case err == nil:
			keys = append(keys, status)
		case errors.Is(err, parts.ErrFetch):
			return nil, err
		}
	}
	return keys, nil
}

func (v view) scanHash(ctx context.Context, hash int, q store.Query) (entries []store.Entry, next uint64, inspect *inspector, err error) {
	if hash < store.Shards {
		if entries, next, err = v.stored.Homeless().Scan(ctx, hash, q); len(entries) > 0 {
			inspect, err = v.homelessInspector()
		}
		return entries, next, inspect, err
	}
	if entries, next, err = v.stored.Partition(hash-store.Shards).Scan(ctx, q); len(entries) > 0 {
		if inspect, err = v.inspector(ctx, hash-store.Shards); inspect == nil {
			return nil, 0, nil, err
		}
	}
	return entries, next, inspect, err
}
