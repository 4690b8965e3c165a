package e2e

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ogd/ogd/internal/engine"
	"github.com/ogd/ogd/internal/origin"
)

func record(partition int32, key, value string) *kgo.Record {
	return &kgo.Record{Partition: partition, Key: []byte(key), Value: []byte(value)}
}

func (w *world) gradient() string {
	return fmt.Sprintf(`{"gradient":[%.3f,%.3f,%.3f]}`, w.rng.NormFloat64(), w.rng.NormFloat64(), w.rng.NormFloat64())
}

// traffic returns events of every kind, bad ones too, for some keys.
func (w *world) traffic(events, keys int) []*kgo.Record {
	records := make([]*kgo.Record, events)
	for i := range records {
		key := w.rng.IntN(keys)
		r := record(int32(key)%w.partitions, fmt.Sprint("key-", key), w.gradient())
		switch w.rng.IntN(40) {
		case 0, 1:
			r.Value = []byte(`{"gradient":[1,null,3]}`)
		case 2:
			r.Value = []byte(`{"gradient":[1,2]}`)
		case 3:
			r.Value = nil
		case 4:
			r.Value = []byte(`{"op":"get"}`)
		case 5:
			r.Value = []byte(`{"op":"reset"}`)
		case 6, 7, 8, 9:
			r.Value = fmt.Appendf(nil, `{"id":"e%d",%s`, w.rng.IntN(8), r.Value[1:])
		}
		records[i] = r
	}
	return records
}

func (w *world) produce(topic string, records ...*kgo.Record) {
	w.t.Helper()
	copies := make([]*kgo.Record, len(records))
	for i, r := range records {
		copies[i] = &kgo.Record{Topic: topic, Partition: r.Partition, Key: r.Key, Value: r.Value, Headers: r.Headers}
	}
	w.must(w.client.ProduceSync(w.timeout(), copies...).FirstErr())
}

func (w *world) send(records ...*kgo.Record) {
	w.t.Helper()
	w.produce(w.input(), records...)
}

func (w *world) sendTraffic(events int) { w.send(w.traffic(events, 24)...) }

// read returns what each partition of a topic holds now, after any that
// [world.trim] has removed, without aborted records or markers.
func (w *world) read(topic string) [][]*kgo.Record {
	w.t.Helper()
	ends := w.ends(topic)
	starts, err := w.admin.ListStartOffsets(w.t.Context(), topic)
	w.must(err)
	unread := map[int32]kgo.Offset{}
	for p, start := range starts[topic] {
		if start.Offset < ends[p] {
			unread[p] = kgo.NewOffset().AtStart()
		}
	}
	records := make([][]*kgo.Record, len(ends))
	for p := range records {
		records[p] = slices.Clone(w.trimmed[topicPartition{topic, p}])
	}
	if len(unread) == 0 {
		return records
	}
	reader := w.newClient(kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: unread}),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())
	defer reader.Close()
	for ctx, left := w.timeout(), len(unread); left > 0; {
		fetches := reader.PollFetches(ctx)
		w.must(fetches.Err())
		for r := range fetches.RecordsAll() {
			if r.Offset < ends[r.Partition] && !r.Attrs.IsControl() {
				records[r.Partition] = append(records[r.Partition], r)
			}
			if r.Offset == ends[r.Partition]-1 {
				left--
			}
		}
	}
	return records
}

func header(r *kgo.Record, name string) string {
	for _, h := range slices.Backward(r.Headers) {
		if h.Key == name {
			return string(h.Value)
		}
	}
	return ""
}

// trace is the points and dead letters of each partition, one line a record.
type trace map[string][]string

func (t trace) add(kind string, partition int32, offset, reason string, key, value []byte) {
	name := fmt.Sprintf("%s of partition %d", kind, partition)
	t[name] = append(t[name], fmt.Sprintf("%s %s %q null=%t %s", offset, reason, key, value == nil, value))
}

// published reads the stream's outputs.
func (w *world) published() trace {
	t := trace{}
	for kind, topic := range map[string]string{"points": w.points(), "dead letters": w.rejected()} {
		for _, r := range slices.Concat(w.read(topic)...) {
			t.add(kind, r.Partition, header(r, "ogd-offset"), header(r, "ogd-reason"), r.Key, r.Value)
		}
	}
	return t
}

func (w *world) epoch(from int64) engine.Epoch {
	s := w.config().Streams[streamIndex]
	return engine.Epoch{From: from, Config: engine.Config{Model: s.Model, Sourced: len(s.Sources) > 0}}
}

// expected computes the outputs of an input in one go, with no Kafka or Redis.
func (w *world) expected(input [][]*kgo.Record, history ...engine.Epoch) trace {
	if history == nil {
		history = []engine.Epoch{w.epoch(0)}
	}
	t := trace{}
	for _, records := range input {
		e, err := engine.New(history)
		w.must(err)
		for _, r := range records {
			in := engine.Record{Key: r.Key, Value: r.Value, Offset: r.Offset, TimestampMs: r.Timestamp.UnixMilli()}
			if forwarded := header(r, origin.Header); forwarded != "" {
				in.Forwarded = []byte(forwarded)
			}
			switch result := e.Apply(&in); result.Kind {
			case engine.Rejected:
				t.add("dead letters", r.Partition, fmt.Sprint(r.Offset), result.Reason, r.Key, r.Value)
			case engine.Point, engine.Tombstone:
				t.add("points", r.Partition, fmt.Sprint(r.Offset), "", result.Key, result.Value)
			}
		}
	}
	return t
}

func (w *world) wantTrace(got, want trace) {
	w.t.Helper()
	if len(got) != len(want) || len(want) == 0 {
		w.t.Fatalf("got records in %d places, want %d", len(got), len(want))
	}
	for name, lines := range want {
		for i, line := range lines[:min(len(lines), len(got[name]))] {
			if got[name][i] != line {
				w.t.Fatalf("%s, record %d:\n got %.300s\nwant %.300s", name, i, got[name][i], line)
			}
		}
		if len(got[name]) != len(lines) {
			w.t.Fatalf("%s: got %d records, want %d", name, len(got[name]), len(lines))
		}
	}
}

// caughtUp waits until the checkpoints cover all the input.
func (w *world) caughtUp(partitions ...int) {
	w.t.Helper()
	w.eventually(func() error {
		// A real broker writes a transaction's marker after it has answered the commit.
		for p, end := range w.ends(w.input()) {
			if partitions != nil && !slices.Contains(partitions, p) {
				continue
			}
			c, stopped := w.checkpoint(p)
			if c == nil || c.Rebuilding || c.Offset != end || stopped != "" {
				return fmt.Errorf("partition %d is not at %d: stopped %q, checkpoint %+v", p, end, stopped, c)
			}
		}
		return nil
	})
}

// wantExactlyOnce waits for the service, and compares all that it has published
// with what its input should give.
func (w *world) wantExactlyOnce(history ...engine.Epoch) {
	w.t.Helper()
	w.caughtUp()
	w.wantTrace(w.published(), w.expected(w.read(w.input()), history...))
}

type point struct {
	Round int64
	Point []float64
}

// ask sends a get, and returns the answer.
func (w *world) ask(partition int32, key string) (p point) {
	w.t.Helper()
	w.send(record(partition, key, `{"op":"get"}`))
	w.caughtUp(int(partition))
	records := w.read(w.points())[partition]
	last := records[len(records)-1]
	if want := fmt.Sprint(w.ends(w.input())[partition] - 1); header(last, "ogd-offset") != want {
		w.t.Fatalf("the get at offset %s has no answer; the last point is %s", want, last.Value)
	}
	w.must(json.Unmarshal(last.Value, &p))
	return p
}

// wantRound waits for the service, and checks the round of a key in partition 0.
func (w *world) wantRound(key string, want int64) {
	w.t.Helper()
	w.caughtUp()
	if got := w.ask(0, key).Round; got != want {
		w.t.Errorf("key %s is at round %d, want %d", key, got, want)
	}
}

// lastPoint returns the last that a key has published.
func (w *world) lastPoint(key string) (p point) {
	w.t.Helper()
	for _, r := range slices.Concat(w.read(w.points())...) {
		if string(r.Key) == key {
			p = point{}
			w.must(json.Unmarshal(r.Value, &p))
		}
	}
	return p
}

func (w *world) wantPoint(got, want point) {
	w.t.Helper()
	same := func(a, b float64) bool { return a-b < 1e-12 && b-a < 1e-12 }
	if got.Round != want.Round || got.Round < 2 || !slices.EqualFunc(got.Point, want.Point, same) {
		w.t.Errorf("got %v, want %v", got, want)
	}
}

// steps sends gradients for one key.
func (w *world) steps(partition int32, key string, count int) {
	w.t.Helper()
	records := make([]*kgo.Record, count)
	for i := range records {
		records[i] = record(partition, key, w.gradient())
	}
	w.send(records...)
}
