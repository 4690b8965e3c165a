package feed

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/internal/kafkaio"
	"github.com/ogd/ogd/internal/stream"
	"github.com/ogd/ogd/learner"
)

// Moment picks one of the points that a key has published. One of its fields is set.
type Moment struct {
	// Round picks the point of that round.
	Round int64
	// Time picks the last point that was published at or before it.
	Time time.Time
}

// historyPatience is how long a search waits for brokers that are away.
const historyPatience = 30 * time.Second

// FindPoint returns the whole point that a key published at a moment, in the
// coordinates that the key has now. It reads the key's partition of the output topic
// from the end backwards, so a recent point is found quickly in a long topic.
func FindPoint(ctx context.Context, kafka *kafkaio.Client, config stream.Config, home int, key string, moment Moment) (event.Output, error) {
	partition := kafkaio.Partition{Topic: config.Output, Index: home}
	start, end, err := kafka.Offsets(ctx, partition)
	if err != nil {
		return event.Output{}, err
	}
	s := search{key: key, moment: moment, format: config.Format}
	for length := int64(1024); end > start; length = min(4*length, 1<<18) {
		from := max(start, end-length)
		var records []kafkaio.Record
		err := stream.Scan(ctx, kafka, partition, from, end, historyPatience, func(batch []kafkaio.Record) error {
			for _, r := range batch {
				if string(r.Key) == key {
					records = append(records, kafkaio.Record{TimestampMs: r.TimestampMs, Value: bytes.Clone(r.Value)})
				}
			}
			return nil
		})
		if err != nil {
			return event.Output{}, err
		}
		for _, r := range slices.Backward(records) {
			if done, err := s.take(&r); done || err != nil {
				return s.result(), err
			}
		}
		end = from
	}
	return event.Output{}, s.exhausted()
}

// search is given a key's outputs, the newest first.
type search struct {
	key    string
	moment Moment
	format event.Format

	newest, oldest event.Output // of those seen
	oldestAt       time.Time
	// found is the output at the moment. For a sparse key, earlier outputs then add
	// the coordinates that it lacks, which listed keeps track of.
	found  event.Output
	listed map[string]bool
}

func (s *search) take(r *kafkaio.Record) (done bool, err error) {
	if r.Value == nil {
		if s.found.Round > 0 {
			return true, nil
		}
		return true, fmt.Errorf("key %q was deleted at %s, and has published no such point since", s.key, time.UnixMilli(r.TimestampMs).Format(time.RFC3339))
	}
	out, err := s.format.DecodeOutput(r.Value)
	if err != nil || out.Chosen.Given() { // A decision has the shares for one request, not the key's point.
		return false, err
	}
	if s.found.Round > 0 && out.Round < s.oldest.Round-1 {
		return true, s.exhausted()
	}
	if s.newest.Round == 0 {
		s.newest = out
	}
	s.oldest, s.oldestAt = out, time.UnixMilli(r.TimestampMs)
	switch wanted := s.moment.Round; {
	case s.found.Round > 0:
	case wanted > 0 && out.Round > wanted, wanted == 0 && s.oldestAt.After(s.moment.Time):
		return false, nil
	case wanted > 0 && out.Round < wanted:
		return true, fmt.Errorf("the topic has no point of key %q for round %d, which was not reached, not published or compacted away; "+
			"the nearest before it is round %d", s.key, wanted, out.Round)
	case !out.Sparse:
		s.found = out
		return true, nil
	default:
		s.found, s.listed = out, map[string]bool{}
		s.found.Point = learner.Vector{Values: []float64{}, Names: []string{}}
	}
	for i, name := range out.Point.Names {
		if p := &s.found.Point; !s.listed[name] {
			s.listed[name], p.Names, p.Values = true, append(p.Names, name), append(p.Values, out.Point.Values[i])
		}
	}
	// A reset gives the whole point, and the step to round 2 is a key's first.
	return !out.Sparse || out.Round == 1 || out.Round == 2 && len(out.Point.Names) > 0, nil
}

// result drops the coordinates that a dense key has lost since, and gives 0 to those that it has gained.
func (s *search) result() event.Output {
	out, now := s.found, s.newest.Point.Names
	if s.listed != nil || s.newest.Sparse || now == nil || out.Point.Names == nil {
		return out
	}
	then := map[string]float64{}
	for i, name := range out.Point.Names {
		then[name] = out.Point.Values[i]
	}
	out.Point = learner.Vector{Names: now}
	for _, name := range now {
		out.Point.Values = append(out.Point.Values, then[name])
	}
	return out
}

// exhausted says why the outputs that the topic holds were not enough.
func (s *search) exhausted() error {
	switch {
	case s.newest.Round == 0:
		return fmt.Errorf("the topic has no point of key %q", s.key)
	case s.found.Round > 0:
		return fmt.Errorf("sparse key %q publishes only its changes, and the topic no longer has those before round %d; import a backup instead", s.key, s.oldest.Round)
	}
	return fmt.Errorf("the oldest point of key %q that the topic has is that of round %d, from %s", s.key, s.oldest.Round, s.oldestAt.Format(time.RFC3339))
}
