package stream

import (
	"slices"
	"strconv"

	"github.com/ogd/ogd/internal/kafkaio"
)

// The headers that the service adds to the records that it publishes.
const (
	// HeaderOffset, on every record, is the offset of the event that it answers.
	HeaderOffset = "ogd-offset"
	// HeaderChecksum, on the last record of a batch, is a checksum of all the
	// records that the partition has written to the topic so far.
	HeaderChecksum = "ogd-checksum"
	// HeaderReason and HeaderError give a dead letter's code and cause.
	HeaderReason = "ogd-reason"
	HeaderError  = "ogd-error"
	// HeaderHome names the key's home, on an event that came to another partition.
	HeaderHome = "ogd-home"
	// HeaderTruncated marks a dead letter that was cut to fit its topic, with
	// the length of the original value.
	HeaderTruncated = "ogd-truncated"
	// These three, on the dead letter of a forwarded record, name the source record.
	HeaderSourceTopic     = "ogd-source-topic"
	HeaderSourcePartition = "ogd-source-partition"
	HeaderSourceOffset    = "ogd-source-offset"
)

// TextHeader returns the value of a header, or "". It reads the last of that
// name, since a dead letter starts with the headers of its event.
func TextHeader(headers []kafkaio.Header, name string) string {
	for _, header := range slices.Backward(headers) {
		if header.Key == name {
			return string(header.Value)
		}
	}
	return ""
}

// NumberHeader is [TextHeader] for a header that holds a decimal number.
func NumberHeader(headers []kafkaio.Header, name string) (uint64, bool) {
	n, err := strconv.ParseUint(TextHeader(headers, name), 10, 64)
	return n, err == nil
}

// NewNumberHeader returns a header that holds a decimal number.
func NewNumberHeader(name string, n uint64) kafkaio.Header {
	return kafkaio.Header{Key: name, Value: strconv.AppendUint(nil, n, 10)}
}
