package learner

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"
)

// shape is a key's coordinates. The zero shape is that of a key which has yet
// to take one from an event.
type shape struct {
	n     int
	names []string // nil if the coordinates have none
}

func named(names []string) shape {
	if len(names) == 0 {
		return shape{}
	}
	return shape{len(names), names}
}

func (s shape) equal(t shape) bool { return s.n == t.n && slices.Equal(s.names, t.names) }

// indexOf checks names, and returns the position of each.
func indexOf(names []string) (map[string]int, error) {
	if names == nil {
		return nil, nil
	}
	index := make(map[string]int, len(names))
	for i, name := range names {
		if err := checkName(name); err != nil {
			return nil, err
		}
		if index[name] = i; len(index) <= i {
			return nil, fmt.Errorf("%.80q is given twice", name)
		}
	}
	return index, nil
}

func checkName(name string) error {
	switch {
	case name == "":
		return errors.New("a name is empty")
	case len(name) > MaxNameBytes:
		return fmt.Errorf("the name that starts %.40q is longer than %d bytes", name, MaxNameBytes)
	case !utf8.ValidString(name):
		return fmt.Errorf("the name %.80q is not UTF-8", name)
	}
	return nil
}

// namesBytes estimates the memory of names with their index.
func namesBytes(count, textBytes int) int {
	const perName = 16 + 8 + 48 // a string header, rounding of its text, and a map slot
	return count*perName + textBytes
}

// namesSizeBytes is namesBytes for the given names.
func namesSizeBytes(names []string) (size int) {
	for _, name := range names {
		size += namesBytes(1, len(name))
	}
	return size
}
