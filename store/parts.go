package store

import (
	"context"
	"slices"
	"strconv"

	"github.com/ogd/ogd/internal/parts"
)

// PartName names a part of a key: a piece that is loaded and saved apart from the
// key's state, which lists it. It has the fields Key and Number.
type PartName = parts.Name

// Part is a stored part of a key.
type Part struct {
	PartName
	Data []byte
}

// appendPartField appends the field of a part: p:NUMBER:KEY.
func appendPartField(b []byte, name PartName) []byte {
	b = strconv.AppendUint(append(b, partPrefix...), name.Number, 10)
	return append(append(b, ':'), name.Key...)
}

func withPartFields(fields []string, names []PartName) []string {
	var field []byte
	for _, name := range names {
		field = appendPartField(field[:0], name)
		fields = append(fields, string(field))
	}
	return fields
}

// partsAtOnce keeps each read short, since Redis serves nobody else meanwhile.
const partsAtOnce = 8192

// LoadParts returns parts of keys, nil for each that is not stored.
func (c *Claim) LoadParts(ctx context.Context, names []PartName) (found [][]byte, err error) {
	for some := range slices.Chunk(names, partsAtOnce) {
		values, err := c.load(ctx, withPartFields([]string{fieldClaim}, some))
		if err != nil {
			return nil, err
		}
		found = append(found, values...)
	}
	return found, nil
}

// GetWithParts returns a key's state and some of its parts as of one moment, with
// nil for each that is not stored.
func (p Partition) GetWithParts(ctx context.Context, key string, names []PartName) (state []byte, found [][]byte, err error) {
	values, err := p.client.HMGet(ctx, p.hash, withPartFields([]string{keyField(key)}, names)...).Result()
	if err != nil {
		return nil, nil, describe(err)
	}
	return replyBytes(values[0]), allReplyBytes(values[1:]), nil
}

// Fetch returns a way to read parts from a partition that nobody is writing, such
// as one under the caller's claim.
func (p Partition) Fetch(ctx context.Context) parts.Fetch {
	return func(names []PartName) (found [][]byte, err error) {
		for some := range slices.Chunk(names, partsAtOnce) {
			values, err := p.client.HMGet(ctx, p.hash, withPartFields(nil, some)...).Result()
			if err != nil {
				return nil, describe(err)
			}
			found = append(found, allReplyBytes(values)...)
		}
		return found, nil
	}
}

// EachPartPage passes visit the parts of all keys, a few hundred at a time and in
// no order. A part may come twice if the partition shrinks meanwhile.
func (p Partition) EachPartPage(ctx context.Context, visit func([]Part) error) error {
	return p.eachFieldPage(ctx, partPrefix+"*", func(fields []Field) error {
		var page []Part
		for _, f := range fields {
			if name, ok := f.Part(); ok {
				page = append(page, Part{name, f.Value})
			}
		}
		return visit(page)
	})
}
