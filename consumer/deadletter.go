package consumer

import (
	"strings"
	"time"

	"github.com/ogd/ogd/internal/checkpoint"
	"github.com/ogd/ogd/internal/engine"
	"github.com/ogd/ogd/internal/kafkaio"
)

// maxTextBytes bounds a cause, and a key as the summary shows it.
const maxTextBytes = 512

func clip(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), maxTextBytes)], "")
}

// deadLetter returns the key and value of a rejected event's dead letter, and
// sets s.headers. One that is too large for its topic is cut and marked; its
// offset finds the original.
func (s *session) deadLetter(input *kafkaio.Record, result *engine.Result, offset kafkaio.Header) (key, value []byte) {
	s.headers = s.headers[:0]
	for _, header := range input.Headers() {
		// On an event that is sent again, these would pass for this rejection's.
		if header.Key != HeaderHome && header.Key != HeaderTruncated {
			s.headers = append(s.headers, header)
		}
	}
	original := len(s.headers)
	s.headers = append(s.headers,
		kafkaio.Header{Key: HeaderReason, Value: []byte(result.Reason)},
		kafkaio.Header{Key: HeaderError, Value: []byte(clip(result.Cause))},
		offset)
	if result.Reason == engine.ReasonWrongPartition {
		s.headers = append(s.headers, numberHeader(HeaderHome, uint64(result.Home)))
	}
	key, value = input.Key, input.Value
	limit := maxRecordBytes(s.topics.DeadLetter)
	excess := func() int { return max(0, kafkaio.RecordBytes(key, value, s.headers...)-limit) }
	if excess() == 0 {
		return key, value
	}
	s.headers = append(s.headers, numberHeader(HeaderTruncated, uint64(len(value))))
	if kafkaio.RecordBytes(key, nil, s.headers...) > limit {
		s.headers = s.headers[original:]
	}
	value = value[:max(0, len(value)-excess())]
	return key[:max(0, len(key)-excess())], value
}

func (s *session) countRejection(input *kafkaio.Record, result *engine.Result) {
	key := result.Key
	if len(key) == 0 {
		key = input.Key
	}
	s.state.Summary.Reject(checkpoint.Rejection{
		Partition: s.input.Index,
		Offset:    input.Offset,
		Key:       clip(string(key[:min(len(key), maxTextBytes)])),
		Reason:    result.Reason,
		Cause:     clip(result.Cause),
		At:        time.Now(),
	})
	if s.live {
		s.stream.metrics.rejected.WithLabelValues(result.Reason).Inc()
	}
}

func (s *session) countRepeat() {
	s.state.Summary.Repeats++
	if s.live {
		s.stream.metrics.repeats.Inc()
	}
}
