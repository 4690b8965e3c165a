package feed

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/internal/kafkaio"
	"github.com/ogd/ogd/internal/stream"
	"github.com/ogd/ogd/internal/testenv"
	"github.com/ogd/ogd/learner"
)

func (f *fixture) watchToEnd(options WatchOptions) (out, notes string) {
	f.t.Helper()
	var lines, remarks strings.Builder
	options.SkipNew = true
	f.must(Watch(f.ctx, f.kafka, f.stream, options, &lines, &remarks))
	return lines.String(), remarks.String()
}

func headed(key string, value []byte, pairs ...string) *kgo.Record {
	r := &kgo.Record{Key: []byte(key), Value: value}
	for pair := range slices.Chunk(pairs, 2) {
		r.Headers = append(r.Headers, kgo.RecordHeader{Key: pair[0], Value: []byte(pair[1])})
	}
	return r
}

func TestPointsAreJSONInEitherFormat(t *testing.T) {
	for _, format := range []event.Format{event.JSON, event.Protobuf} {
		f := newFixture(t, testenv.Kafka(t), format)
		f.create(f.stream.Output, 1, nil)
		point := func(key string) *kgo.Record {
			return headed(key, format.AppendOutput(nil, &event.Output{Key: key, Round: 2, Point: learner.Vector{Values: []float64{0.1}}, Offset: 4}))
		}
		f.write(f.stream.Output, point("a"), point("\x1b[2J"), headed("a", []byte("\xff")), headed("a", nil, stream.HeaderOffset, "9"))

		first, other, last := `{"key":"a","round":2,"point":[0.1],"offset":4}`+"\n", `{"key":"\u001b[2J","round":2,"point":[0.1],"offset":4}`+"\n", `{"key":"a","deleted":true,"offset":9}`+"\n"
		if out, notes := f.watchToEnd(WatchOptions{}); out != first+other+last || !strings.Contains(notes, "offset 2: skipped") {
			t.Errorf("%s: got\n%s%s", format, out, notes)
		}
		if out, _ := f.watchToEnd(WatchOptions{Keys: []string{"a"}}); out != first+last {
			t.Errorf("%s, one key: got\n%s", format, out)
		}
	}
}

func TestDeadLettersCanBeSentAgain(t *testing.T) {
	for _, format := range []event.Format{event.JSON, event.Protobuf} {
		f := newFixture(t, testenv.Kafka(t), format)
		f.create(f.stream.Input, 1, nil)
		f.create(f.stream.DeadLetter, 1, nil)
		good, err := format.AppendEvent(nil, &event.Event{Feedback: learner.Feedback{Gradient: learner.Vector{Values: []float64{1, 2}}}})
		f.must(err)
		originals := []*kgo.Record{headed("a", good), headed("b", []byte("\xff\x00")), headed("c", []byte("text")), headed("d", nil), headed("e", []byte{}), headed("\xff", []byte("text"))}
		f.write(f.stream.Input, originals...)
		for _, r := range originals {
			f.write(f.stream.DeadLetter, headed(string(r.Key), r.Value, stream.HeaderReason, "old", stream.HeaderReason, "why", stream.HeaderOffset, "0"))
		}
		f.write(f.stream.DeadLetter,
			headed("a", good[:3], stream.HeaderReason, "why", stream.HeaderOffset, "0", stream.HeaderTruncated, "18"),
			headed("a", good[:3], stream.HeaderReason, "why", stream.HeaderOffset, "99", stream.HeaderTruncated, "18"))

		out, notes := f.watchToEnd(WatchOptions{Rejected: true})
		if !strings.Contains(out, `"value":{"gradient":[1,2]}`) || strings.Contains(out, "old") || !strings.Contains(notes, "offset 7: the value is left out") {
			t.Errorf("%s: got\n%s%s", format, out, notes)
		}
		want := f.asText(append(originals, originals[0], headed("a", []byte{})))
		if tally, problems := f.send(nil, out); tally.Sent != len(want) {
			t.Fatalf("%s: got %+v and %v", format, tally, problems)
		}
		if got := f.asText(f.input(len(originals) + len(want))[len(originals):]); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", format, got, want)
		}
	}
}

// firstValue runs a follower until it has a record.
func (f *fixture) firstValue(follower *kafkaio.Follower) (value string) {
	ctx, stop := context.WithCancel(f.ctx)
	defer stop()
	f.must(follower.Run(ctx, func(_ kafkaio.Partition, records []kafkaio.Record) error {
		value = string(records[0].Value)
		stop()
		return nil
	}))
	return value
}

func TestASpanDividesOldFromNew(t *testing.T) {
	f := newFixture(t, testenv.Kafka(t), event.JSON)
	topic := f.stream.Output
	follow := func(span kafkaio.Span) *kafkaio.Follower {
		follower, err := kafkaio.NewFollower(f.ctx, f.kafka, topic, span)
		f.must(err)
		return follower
	}
	if _, err := kafkaio.NewFollower(f.ctx, f.kafka, topic, kafkaio.Span{SkipNew: true}); !errors.Is(err, kafkaio.ErrNoTopic) {
		t.Errorf("to the end of a missing topic: %v, want ErrNoTopic", err)
	}
	early := follow(kafkaio.Span{SkipOld: true})
	f.create(topic, 3, nil)
	f.write(topic, &kgo.Record{Partition: 2, Value: []byte("old")})
	if got := f.firstValue(early); got != "old" {
		t.Errorf("from before the topic was created: %q, want its first record", got)
	}

	onlyOld, onlyNew := follow(kafkaio.Span{SkipNew: true}), follow(kafkaio.Span{SkipOld: true})
	f.write(topic, &kgo.Record{Partition: 2, Value: []byte("new")})
	if got := f.firstValue(onlyNew); got != "new" {
		t.Errorf("skipping the old: %q", got)
	}
	count := 0
	f.must(onlyOld.Run(f.ctx, func(_ kafkaio.Partition, records []kafkaio.Record) error {
		count += len(records)
		return nil
	}))
	if count != 1 {
		t.Errorf("skipping the new: %d records, want 1", count)
	}
}
