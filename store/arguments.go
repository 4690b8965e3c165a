package store

import "sync"

// arguments builds the arguments of a save in pooled memory. With a million
// keys nearly every event is saved, and boxing each key and state afresh would
// be most of the service's garbage.
type arguments struct {
	list   []any
	pieces []piece
	fields []byte
}

// piece is an argument that go-redis takes by pointer.
type piece []byte

func (p *piece) MarshalBinary() ([]byte, error) { return *p, nil }

var argumentsPool = sync.Pool{New: func() any { return new(arguments) }}

func (a *arguments) release() {
	clear(a.list)
	clear(a.pieces)
	a.list, a.pieces, a.fields = a.list[:0], a.pieces[:0], a.fields[:0]
	argumentsPool.Put(a)
}

// ofSave returns the ARGV of saveScript: the old and new tokens, the position,
// the number of deleted fields, the fields to set with their values, and the
// fields to delete.
func (a *arguments) ofSave(c *Claim, change Change) []any {
	var deleted []any
	if change.States != nil {
		for key, state := range change.States {
			if state == nil {
				deleted = append(deleted, keyField(key))
				continue
			}
			start := len(a.fields)
			a.fields = append(append(a.fields, keyPrefix...), key...)
			a.pieces = append(a.pieces, a.fields[start:], state)
		}
	}
	a.list = append(a.list, c.token, c.next, change.Position, len(deleted))
	if change.Models != nil {
		a.list = append(a.list, fieldModels, change.Models)
	}
	if change.Common != nil {
		a.list = append(a.list, fieldCommon, change.Common)
	}
	for i := range a.pieces {
		a.list = append(a.list, &a.pieces[i])
	}
	a.list = append(a.list, deleted...)
	return a.list
}
