// Package spelling helps an error message guess what a mistyped name meant.
package spelling

import (
	"fmt"
	"strings"
)

const (
	maxWordBytes = 100 // longer words are no typing mistakes, and costly to compare
	maxEdits     = 4   // the cost of [Within] grows fourfold with each
	maxListed    = 16
)

// Hint returns `did you mean "name"?` if one of names is near to word, and
// otherwise a list of the names.
func Hint(word string, names []string) string {
	if name, ok := Nearest(word, names); ok {
		return fmt.Sprintf("did you mean %q?", name)
	}
	list := fmt.Sprintf("%.40q", names[:min(len(names), maxListed)])
	list = strings.ReplaceAll(list[1:len(list)-1], `" "`, `", "`)
	if len(names) > maxListed {
		list += fmt.Sprintf(" and %d more", len(names)-maxListed)
	}
	return "choose from " + list
}

// Nearest returns the name that takes the fewest edits to reach from word,
// if they are few enough for a slip of the hand.
func Nearest(word string, names []string) (nearest string, ok bool) {
	if len(word) > maxWordBytes {
		return "", false
	}
	for edits := range 1 + min(len(word)-1, max(2, len(word)/3), maxEdits) {
		for _, name := range names {
			if edits < len(name) && Within(edits, word, name) {
				return name, true
			}
		}
	}
	return "", false
}

// Within reports whether a becomes b by so many edits, not counting letter
// case. An edit adds, drops or changes a letter, or swaps two neighbours.
func Within(edits int, a, b string) bool {
	for a != "" && b != "" && strings.EqualFold(a[:1], b[:1]) {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" || edits == 0 {
		return len(a)+len(b) <= edits
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	edits--
	return Within(edits, a[1:], b) || Within(edits, a, b[1:]) || Within(edits, a[1:], b[1:]) ||
		swapped && Within(edits, a[2:], b[2:])
}
