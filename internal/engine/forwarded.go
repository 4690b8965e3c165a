package engine

import (
	"maps"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/internal/origin"
)

// forwardedPositions holds the highest position seen from each source partition,
// by its [origin.Origin.Log]. Forwarders append in order and at least once, so a
// record at or below that position has been applied before.
type forwardedPositions map[uint64]origin.Position

// progress holds the event time that each forwarder last reported.
type progress struct {
	timesMs []int64
	leastMs int64
}

// watermark returns an event time such that the input has had every source record
// with an earlier time, or math.MinInt64 while that is unknown. It goes down if a
// source that seemed idle turns out to have old records. sourced is false for a
// stream whose events do not come from sources, and which so has no watermark.
func (e *Engine) watermark() (timeMs int64, sourced bool) {
	if len(e.common.progress.timesMs) == 0 {
		return math.MinInt64, e.config().Sourced
	}
	return e.common.progress.leastMs, e.config().Sourced
}

// applyForwarded is [Engine.Apply] for a record that a forwarder appended.
func (e *Engine) applyForwarded(r *Record) *Result {
	o := &e.origin
	e.begin(&e.event, r.Offset)
	if err := o.Parse(r.Forwarded); err != nil {
		return e.finish(err)
	}
	switch {
	case o.Kind == origin.Progress:
		e.noteProgress(o)
		e.result.Kind = Skipped
	case e.forwardedBefore(o):
		e.result.Kind = Skipped
	default:
		e.common.forwarded[o.Log], e.common.changed = o.Position, true
		e.applyRecord(r)
		e.result.Origin = o
	}
	return &e.result
}

func (e *Engine) forwardedBefore(o *origin.Origin) bool {
	highest, seen := e.common.forwarded[o.Log]
	return seen && o.Compare(highest) <= 0
}

// decodeForwarded decodes the record in hand, whose header is in e.origin.
func (e *Engine) decodeForwarded(r *Record) error {
	if e.origin.Kind != origin.Event {
		return reject(ReasonUnmapped, "%s", e.origin.Cause)
	}
	e.timestampMs = e.origin.TimeMs
	return e.event.Decode(event.JSON, r.Key, r.Value)
}

// holdsEvent reports whether a record is meant to be an event for its key.
func (r *Record) holdsEvent() bool {
	return r.Forwarded == nil || len(r.Forwarded) > 0 && origin.Kind(r.Forwarded[0]) == origin.Event
}

func (e *Engine) noteProgress(o *origin.Origin) {
	p := &e.common.progress
	if len(p.timesMs) != int(o.Forwarders) {
		// The input's partition count has changed, and with it each forwarder's share.
		p.timesMs = slices.Repeat([]int64{math.MinInt64}, int(o.Forwarders))
	}
	p.timesMs[o.Partition] = o.TimeMs
	p.leastMs, e.common.changed = slices.Min(p.timesMs), true
}

func (e *Engine) appendForwarded(b []byte) []byte {
	for _, log := range slices.Sorted(maps.Keys(e.common.forwarded)) {
		highest := e.common.forwarded[log]
		b = kbin.AppendVarint(kbin.AppendVarlong(kbin.AppendInt64(b, int64(log)), highest.Offset), highest.Entry)
	}
	return b
}

func (e *Engine) readForwarded(section []byte) error {
	in := kbin.Reader{Src: section}
	for len(in.Src) > 0 {
		log := uint64(in.Int64())
		e.common.forwarded[log] = origin.Position{Offset: in.Varlong(), Entry: in.Varint()}
	}
	return in.Complete()
}

func (e *Engine) appendProgress(b []byte) []byte {
	for _, timeMs := range e.common.progress.timesMs {
		b = kbin.AppendVarlong(b, timeMs)
	}
	return b
}

func (e *Engine) readProgress(section []byte) error {
	p, in := &e.common.progress, kbin.Reader{Src: section}
	p.leastMs = math.MaxInt64
	for len(in.Src) > 0 {
		timeMs := in.Varlong()
		p.timesMs, p.leastMs = append(p.timesMs, timeMs), min(p.leastMs, timeMs)
	}
	return in.Complete()
}
