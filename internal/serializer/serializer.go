// Package serializer recognises what Kafka's common binary serializers write.
package serializer

import (
	"encoding/binary"
	"math"
	"slices"
	"unicode/utf8"
)

// registryHeaderBytes is the length of a Schema Registry header: a zero byte, and
// the schema's id in four, as a positive int32.
const registryHeaderBytes = 5

// CutRegistryHeader returns the schema id at the start of a key or value, and
// what follows it.
func CutRegistryHeader(b []byte) (schemaID int, rest []byte, ok bool) {
	if len(b) < registryHeaderBytes || b[0] != 0 || b[1] > math.MaxInt8 {
		return 0, b, false
	}
	return int(binary.BigEndian.Uint32(b[1:])), b[registryHeaderBytes:], true
}

// BinaryKey names the binary form that a record's key seems to have, or returns
// "" for a key that can be text. A number whose bytes all happen to be printable
// cannot be told from text.
func BinaryKey(key []byte) string {
	switch _, _, registry := CutRegistryHeader(key); {
	case len(key) == 4 && !printable(key):
		return "a Java int"
	case len(key) == 8 && !printable(key):
		return "a Java long"
	case registry:
		return "a value behind a Schema Registry header"
	}
	return ""
}

func printable(b []byte) bool {
	return utf8.Valid(b) && !slices.ContainsFunc(b, func(c byte) bool { return c < ' ' && (c < '\t' || c > '\r') })
}
