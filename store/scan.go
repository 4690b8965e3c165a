package store

import (
	"context"
	"iter"
	"strings"

	"github.com/redis/go-redis/v9"
)

// Entry is a key and its state.
type Entry struct {
	Key   string
	State []byte
}

// Keys returns the entries' keys.
func Keys(entries []Entry) []string {
	keys := make([]string, len(entries))
	for i, entry := range entries {
		keys[i] = entry.Key
	}
	return keys
}

// States returns the entries in the form of [Change.States].
func States(entries []Entry) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for _, entry := range entries {
			if !yield(entry.Key, entry.State) {
				return
			}
		}
	}
}

func keyField(key string) string { return keyPrefix + key }

// Query selects a page of keys.
type Query struct {
	// Cursor is 0 at first, and then what the last page returned.
	Cursor uint64
	// Contains keeps only the keys that hold this text.
	Contains string
	// Count is about how many keys to look at.
	Count int
}

// Scan returns a page of keys in no order, and the next cursor: 0 at the end.
// A key may come twice if the partition shrinks between pages.
func (p Partition) Scan(ctx context.Context, q Query) ([]Entry, uint64, error) {
	return scan(ctx, p.client, p.hash, q)
}

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`)

func scan(ctx context.Context, client redis.UniversalClient, hash string, q Query) ([]Entry, uint64, error) {
	pattern := keyPrefix + "*" + globEscaper.Replace(q.Contains) + "*"
	pairs, next, err := client.HScan(ctx, hash, q.Cursor, pattern, int64(q.Count)).Result()
	if err != nil {
		return nil, 0, describe(err)
	}
	entries := make([]Entry, len(pairs)/2)
	for i := range entries {
		entries[i] = Entry{Key: pairs[2*i][len(keyPrefix):], State: []byte(pairs[2*i+1])}
	}
	return entries, next, nil
}

// Scanner is the Scan method of one hash.
type Scanner func(context.Context, Query) ([]Entry, uint64, error)

// pageFields is about how many fields one step of a whole scan looks at.
const pageFields = 512

// EachPage passes visit all the keys of a hash, a few hundred at a time.
func EachPage(ctx context.Context, scan Scanner, visit func([]Entry) error) error {
	for q := (Query{Count: pageFields}); ; {
		entries, next, err := scan(ctx, q)
		if err == nil && len(entries) > 0 {
			err = visit(entries)
		}
		if q.Cursor = next; err != nil || next == 0 {
			return err
		}
	}
}
