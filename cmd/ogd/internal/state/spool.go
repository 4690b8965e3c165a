package state

import (
	"bufio"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/ogd/ogd/store"
)

// spool holds the copy of a partition in a temporary file, with an index in memory.
// A key can be exported only once the copy is over, as it may come again until then.
type spool struct {
	file    *os.File
	buffer  *bufio.Writer
	written int64
	keys    map[string]extent
	parts   map[store.PartName]extent
}

type extent struct{ offset, length int64 }

func newSpool(dir string) (*spool, error) {
	file, err := os.CreateTemp(dir, ".ogd-export-*")
	if err != nil {
		return nil, fmt.Errorf("an export needs room for a temporary file, beside the backup or else in TMPDIR: %w", err)
	}
	return &spool{file: file, buffer: bufio.NewWriter(file), keys: map[string]extent{}, parts: map[store.PartName]extent{}}, nil
}

func (s *spool) close() error { return errors.Join(s.file.Close(), os.Remove(s.file.Name())) }

func (s *spool) add(fields []store.Field) error {
	for _, f := range fields {
		if key, ok := f.Key(); ok {
			put(s, s.keys, key, f.Value)
		} else if name, ok := f.Part(); ok {
			put(s, s.parts, name, f.Value)
		}
	}
	return s.buffer.Flush()
}

func put[Name comparable](s *spool, index map[Name]extent, name Name, value []byte) {
	if value == nil {
		delete(index, name)
		return
	}
	index[name] = extent{s.written, int64(len(value))}
	s.written += int64(len(value))
	_, _ = s.buffer.Write(value) // Flush gives any error.
}

func (s *spool) read(e extent) ([]byte, error) {
	value := make([]byte, e.length)
	_, err := s.file.ReadAt(value, e.offset)
	return value, err
}

// eachKey passes visit the keys in order.
func (s *spool) eachKey(visit func(store.Entry) error) error {
	for _, key := range slices.Sorted(maps.Keys(s.keys)) {
		state, err := s.read(s.keys[key])
		if err == nil {
			err = visit(store.Entry{Key: key, State: state})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// fetch returns parts of keys, nil for each that the copy lacks.
func (s *spool) fetch(names []store.PartName) (found [][]byte, err error) {
	found = make([][]byte, len(names))
	for i, name := range names {
		if e, ok := s.parts[name]; ok && err == nil {
			found[i], err = s.read(e)
		}
	}
	return found, err
}
