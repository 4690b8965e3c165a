package store

import (
	"context"
	"strings"
)

// A key's home outlives the key. The shards of homes can be learnt again from the
// partitions, so a partition keeps a field for each key that it has deleted: homePrefix
// and the key's homeID, with no value to speak of.

var deletedValue = piece("-")

func appendDeletedField(b []byte, key string) []byte {
	return append(append(b, homePrefix...), homeID(key)...)
}

// home returns the homeID of a field that is a key, or a deleted one.
func (f Field) home() (string, bool) {
	if key, ok := f.Key(); ok {
		return homeID(key), true
	}
	return strings.CutPrefix(f.Name, homePrefix)
}

// HasHeld reports for each key whether the partition holds it, or has deleted it
// since the last rehome.
func (p Partition) HasHeld(ctx context.Context, keys []string) ([]bool, error) {
	var fields []string
	for _, key := range keys {
		fields = append(fields, keyField(key), string(appendDeletedField(nil, key)))
	}
	values, err := p.client.HMGet(ctx, p.hash, fields...).Result()
	if err != nil {
		return nil, describe(err)
	}
	held := make([]bool, len(keys))
	for i := range held {
		held[i] = values[2*i] != nil || values[2*i+1] != nil
	}
	return held, nil
}

// ForgetDeleted removes the partition's record of the keys that it has deleted. It
// saves the given position as it goes.
func (c *Claim) ForgetDeleted(ctx context.Context, position []byte) error {
	return c.partition.eachFieldPage(ctx, homePrefix+"*", func(page []Field) error {
		for i := range page {
			page[i].Value = nil
		}
		return c.SaveFields(ctx, position, page)
	})
}
