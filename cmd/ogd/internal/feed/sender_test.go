package feed

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/internal/testenv"
)

func numberedEvents(count, keys int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, `{"key":"k%d","gradient":[1],"id":%d}`+"\n", i%keys, i)
	}
	return text.String()
}

// checkNumbered wants each key's events once each, in order.
func checkNumbered(t *testing.T, records []*kgo.Record, keys int) {
	t.Helper()
	seen := map[string]int{}
	for _, r := range records {
		var key, id int
		if _, err := fmt.Sscanf(string(r.Value), `{"key":"k%d","gradient":[1],"id":%d}`, &key, &id); err != nil || id != key+keys*seen[string(r.Key)] {
			t.Fatalf("event %d of %s is %s", seen[string(r.Key)], r.Key, r.Value)
		}
		seen[string(r.Key)]++
	}
}

func TestKeysGoHomeOrWhereJavaPutsThem(t *testing.T) {
	const partitions, keys, count = 7, 50, 5000
	f := newFixture(t, testenv.Kafka(t), event.JSON)
	f.create(f.stream.Input, partitions, map[string]string{"max.message.bytes": "3000"})
	known := map[string]int{"k1": 0, "k2": 0, "k3": 0, "k4": 6}
	homes := func(_ context.Context, keys []string) (homes []int, _ error) {
		for _, key := range keys {
			home, ok := known[key]
			if !ok {
				home = -1
			}
			homes = append(homes, home)
		}
		return homes, nil
	}
	if tally, problems := f.send(homes, numberedEvents(count, keys)); tally != (Tally{Sent: count}) {
		t.Fatalf("got %+v and %v", tally, problems)
	}
	records, java := f.input(count), kgo.StickyKeyPartitioner(nil).ForTopic("")
	checkNumbered(t, records, keys)
	for _, r := range records {
		want, ok := known[string(r.Key)]
		if !ok {
			want = java.Partition(r, partitions)
		}
		if int(r.Partition) != want {
			t.Fatalf("%s is in partition %d, want %d", r.Key, r.Partition, want)
		}
	}
}

func TestRetriesRepeatNothing(t *testing.T) {
	f := newFixture(t, testenv.FakeKafka(t), event.JSON)
	f.create(f.stream.Input, 2, map[string]string{"max.message.bytes": "3000"})
	// With the first of these errors, kfake writes the batch all the same.
	f.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.RequestTimedOut, Count: 3},
		kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.NotLeaderForPartition, Count: 3})
	f.send(nil, numberedEvents(500, 9))
	checkNumbered(t, f.input(500), 9)
}

func TestRowsBecomeRecords(t *testing.T) {
	lines := `{"key":"a","gradient":[1, 2],"trace":7}
{"op":"get"}

{"key":"b","gradient":[1,null]}
not JSON
{"op":"get","note":"` + strings.Repeat("x", 3000) + `"}
`
	table := "key,x,y\na,1,2\nb,3\nc,5,6\n"
	for _, test := range []struct {
		format          event.Format
		text            string
		want            []string
		flawed, skipped []int
	}{
		{event.JSON, lines, []string{`a|{"key":"a","gradient":[1, 2],"trace":7}`, `default|{"op":"get"}`, `b|{"key":"b","gradient":[1,null]}`, `|not JSON`}, []int{4, 5}, []int{6}},
		{event.Protobuf, lines, []string{`a|protobuf {"gradient":[1,2]}`, `default|protobuf {"op":"get"}`, `default|protobuf {"op":"get"}`}, nil, []int{4, 5}},
		{event.JSON, table, []string{`a|{"gradient":{"x":1,"y":2}}`, `c|{"gradient":{"x":5,"y":6}}`}, nil, []int{3}},
		{event.Protobuf, table, []string{`a|protobuf {"gradient":{"x":1,"y":2}}`, `c|protobuf {"gradient":{"x":5,"y":6}}`}, nil, []int{3}},
	} {
		f := newFixture(t, testenv.Kafka(t), test.format)
		f.create(f.stream.Input, 1, map[string]string{"max.message.bytes": "3000"})
		tally, problems := f.send(nil, test.text)
		bad := map[bool][]int{}
		for _, p := range problems {
			bad[p.Skipped] = append(bad[p.Skipped], p.Line)
		}
		if want := (Tally{len(test.want), len(test.skipped)}); tally != want || !slices.Equal(bad[false], test.flawed) || !slices.Equal(bad[true], test.skipped) {
			t.Fatalf("%s: got %+v and %v, want %+v", test.format, tally, problems, want)
		}
		if got := f.asText(f.input(tally.Sent)); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", test.format, got, test.want)
		}
	}
}

func TestAddAndFlush(t *testing.T) {
	f := newFixture(t, testenv.Kafka(t), event.JSON)
	sender := f.sender(nil)
	if err := sender.Add("a", []byte(`{"gradeint":[1]}`)); err == nil {
		t.Error("a misspelt event was queued")
	}
	f.must(sender.Add("a", []byte(`{"gradient":[1]}`)))
	f.must(sender.Flush(f.ctx))
	f.must(sender.Add("a", nil))
	f.must(sender.Flush(f.ctx))
	if got, want := f.asText(f.input(2)), []string{`a|{"gradient":[1]}`, "a|null"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// sendPipe starts to send what is written to the pipe. Its result comes on the channel.
func (f *fixture) sendPipe(ctx context.Context) (func(line string), <-chan error) {
	in, pipe := io.Pipe()
	f.t.Cleanup(func() { pipe.Close() })
	sender, result := f.sender(nil), make(chan error, 1)
	go func() {
		_, err := sender.SendFile(ctx, rowsOf(in), func(Problem) {})
		result <- err
	}()
	return func(line string) { fmt.Fprintln(pipe, line) }, result
}

func TestALineOnAPipeIsSentAtOnce(t *testing.T) {
	f := newFixture(t, testenv.Kafka(t), event.JSON)
	ctx, interrupt := context.WithCancel(f.ctx)
	write, result := f.sendPipe(ctx)
	for count := 1; count <= 2; count++ {
		write(`{"op":"get"}`)
		f.input(count)
	}
	interrupt()
	if err := <-result; err == nil || !strings.Contains(err.Error(), "up to line 2 were sent") {
		t.Errorf("got %v, want to be told how far it came", err)
	}
}

func TestARefusedWriteEndsAWaitingPipe(t *testing.T) {
	f := newFixture(t, testenv.FakeKafka(t), event.JSON)
	write, result := f.sendPipe(f.ctx)
	write(`{"op":"get"}`)
	f.input(1)
	f.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.TopicAuthorizationFailed})
	write(`{"op":"get"}`)
	if err := <-result; err == nil || !strings.Contains(err.Error(), "ACLs") || !strings.Contains(err.Error(), "before line 2 were sent") {
		t.Errorf("got %v, want the cause and how far it came", err)
	}
}
