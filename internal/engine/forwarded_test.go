package engine

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/internal/origin"
)

func forwardedRecord(o origin.Origin, key, value string) *Record {
	return &Record{Key: []byte(key), Value: []byte(value), Forwarded: o.Append(nil)}
}

// restarted returns a new engine with the common state of e.
func restarted(t *testing.T, e *Engine, config Config) *Engine {
	t.Helper()
	next, err := New([]Epoch{{Config: config}})
	if err == nil && e != nil {
		err = next.LoadCommon(e.ChangedCommon())
	}
	if err != nil {
		t.Fatal(err)
	}
	return next
}

func TestEachForwardedRecordCountsOnce(t *testing.T) {
	config := Config{Format: event.Protobuf}
	e := restarted(t, nil, config)
	for i, step := range []struct {
		kind   origin.Kind
		log    uint64
		offset int64
		entry  int32
		want   Kind
	}{
		{origin.Event, 1, 0, 0, Point},
		{origin.Event, 1, 0, 0, Skipped},
		{origin.Event, 1, 0, 1, Point},
		{origin.Unmapped, 1, 7, 0, Rejected},
		{origin.Unmapped, 1, 7, 0, Skipped},
		{origin.Event, 1, 0, 1, Skipped},
		{origin.Event, 2, 3, 0, Point},
		{origin.Event, 1, 8, 0, Point},
	} {
		o := origin.Origin{Kind: step.kind, Log: step.log, Position: origin.Position{Offset: step.offset, Entry: step.entry}, TimeMs: 99, Topic: "t", Cause: "why"}
		r := e.Apply(forwardedRecord(o, "k", `{"gradient":[1]}`))
		if r.Kind != step.want || r.Kind != Skipped && *r.Origin != o {
			t.Fatalf("record %d gave %+v", i, r)
		}
		if r.Kind == Rejected && (r.Reason != ReasonUnmapped || r.Cause != "why") || r.Kind == Point && e.timestampMs != 99 {
			t.Fatalf("record %d gave %+v at time %d", i, r, e.timestampMs)
		}
		if r.Kind != Skipped {
			e = restarted(t, e, config)
		}
	}
	if r := e.Apply(&Record{Key: []byte("k"), Forwarded: []byte{}}); r.Kind != Rejected {
		t.Errorf("a damaged header gave %+v", r)
	}
}

func TestTheWatermarkIsTheLeastProgress(t *testing.T) {
	config := Config{Sourced: true}
	e := restarted(t, nil, config)
	for _, step := range [][4]int64{{0, 2, 50, math.MinInt64}, {1, 2, 70, 50}, {0, 2, 90, 70}, {1, 2, 10, 10}, {2, 3, 99, math.MinInt64}} {
		records := []Record{*forwardedRecord(origin.Origin{Kind: origin.Progress, Partition: int32(step[0]), Forwarders: int32(step[1]), TimeMs: step[2]}, "", "")}
		if missing := e.Missing(records); len(missing) > 0 || e.Apply(&records[0]).Kind != Skipped {
			t.Fatalf("the report %v was taken for an event", step)
		}
		e = restarted(t, e, config)
		if got, sourced := e.watermark(); got != step[3] || !sourced {
			t.Fatalf("after the report %v the watermark is %d", step, got)
		}
	}
}

func TestDamageToTheCommonStateIsNoticed(t *testing.T) {
	e := restarted(t, nil, Config{})
	e.Apply(forwardedRecord(origin.Origin{Kind: origin.Event}, "k", `{"op":"get"}`))
	state := slices.Clone(e.ChangedCommon())
	if e.Saved(); e.ChangedCommon() != nil {
		t.Error("the state would be saved again, unchanged")
	}
	for i := range state {
		state[i]++
		if restarted(t, nil, Config{}).LoadCommon(state) == nil {
			t.Errorf("damage at byte %d went unnoticed", i)
		}
		state[i]--
	}
}

func TestOtherProgramsFormsAreNamed(t *testing.T) {
	const get, long = `{"op":"get"}`, "\x00\x00\x00\x00\x00\x00\x00\x07"
	e := restarted(t, nil, Config{})
	for _, c := range [][3]string{
		{long, get, "Java long"},
		{"\x00\x00\x00\x00\x00\x00\x00\xc8", get, "Java long"},
		{"\x00\x00\x01\x41", get, "Java int"},
		{"\x00\x00\x00\x00\x01\x06abc", get, "Schema Registry"},
		{"k", "\x00\x00\x00\x00\x2a" + get, "schema 42"},
		{"k", `{"schema":{"type":"struct"},"payload":{"label":1}}`, "Connect"},
		{"", `{"before":null,"after":{"label":1},"op":"c"}`, "Debezium"},
	} {
		r := e.Apply(&Record{Key: []byte(c[0]), Value: []byte(c[1])})
		if r.Kind != Rejected || !strings.Contains(r.Cause, c[2]) || !strings.Contains(r.Cause, "sources") {
			t.Errorf("%q gave the cause %q", c, r.Cause)
		}
	}
	released, _ := Config{}.FromFormat1()
	if r := restarted(t, nil, released).Apply(&Record{Key: []byte(long), Value: []byte(get)}); r.Kind != Point {
		t.Errorf("a replay of format 1 refuses a key that it took: %s", r.Cause)
	}
}
