package store

import (
	"iter"
	"sync"
)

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

// ofSave returns the ARGV of saveScript: the old and new tokens, the position, the
// lengths of four lists, and those lists. They are the keys to set with their
// values, the keys to delete, and the same two for the other fields.
func (a *arguments) ofSave(c *Claim, change Change) []any {
	if change.Models != nil {
		a.pieces = append(a.pieces, piece(fieldModels), change.Models)
	}
	if change.Common != nil {
		a.pieces = append(a.pieces, piece(fieldCommon), change.Common)
	}
	keysSet, keysDeleted := addFields(a, change.States, func(b []byte, key string) []byte { return append(append(b, keyPrefix...), key...) })
	for i := keysSet; change.KeepHomes && i < keysDeleted; i++ {
		a.pieces = append(a.pieces, appendDeletedField(nil, string(a.pieces[i][len(keyPrefix):])), deletedValue)
	}
	partsSet, partsDeleted := addFields(a, change.Parts, appendPartField)
	return a.finish(c, change.Position, keysSet, keysDeleted, partsSet, partsDeleted)
}

// finish returns the ARGV, given the number of pieces after each of the four lists.
func (a *arguments) finish(c *Claim, position []byte, keysSet, keysDeleted, othersSet, othersDeleted int) []any {
	a.list = append(a.list, c.token, c.next, position, keysSet, keysDeleted-keysSet, othersSet-keysDeleted, othersDeleted-othersSet)
	for i := range a.pieces {
		a.list = append(a.list, &a.pieces[i])
	}
	return a.list
}

// addFields adds the fields to set with their values, and then the fields to delete.
// It returns how many pieces there are after each of the two.
func addFields[Name any](a *arguments, changes iter.Seq2[Name, []byte], appendField func([]byte, Name) []byte) (afterSet, afterDeleted int) {
	var deleted []piece
	if changes != nil {
		for name, value := range changes {
			start := len(a.fields)
			a.fields = appendField(a.fields, name)
			if value == nil {
				deleted = append(deleted, a.fields[start:])
			} else {
				a.pieces = append(a.pieces, a.fields[start:], value)
			}
		}
	}
	a.pieces = append(a.pieces, deleted...)
	return len(a.pieces) - len(deleted), len(a.pieces)
}
