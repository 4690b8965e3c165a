package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/ogd/ogd/internal/testenv"
	"github.com/ogd/ogd/store"
)

func TestSendAndWatchCommandLines(t *testing.T) {
	cluster, redis := testenv.FakeKafka(t, kfake.SeedTopics(50, "s.events")), testenv.Redis(t)
	config := func(broker, redis string) string {
		return fmt.Sprintf("kafka: {brokers: [%q]}\nredis: {url: \"redis://%s\"}\nstreams: [{name: s}]", broker, redis)
	}
	inDirectoryWith(t, map[string]string{
		"ogd.yaml":     config(cluster.Brokers[0], redis.Addr),
		"noredis.yaml": config(cluster.Brokers[0], testenv.FreeAddr(t)),
		"nokafka.yaml": config(testenv.FreeAddr(t), redis.Addr),
		"rows.csv":     "x,y\n1,2\n3\n",
	})
	stored, err := store.Open(store.Config{URL: redis.URL})
	if err != nil {
		t.Fatal(err)
	}
	defer stored.Close()
	const home = 17
	if _, err := stored.Stream("s").AssignHomes(t.Context(), []string{"settled"}, home, home+1); err != nil {
		t.Fatal(err)
	}

	for _, test := range []struct {
		args, stdin string
		status      int
		says        string
	}{
		{"watch --to-end", "", 1, "topic s.points: no such topic"},
		{"send", `{"key":"settled","op":"get"}`, 0, "events sent to s.events: 1"},
		{"send -", `{"gradient":[null]}`, 0, "stdin: line 1: sent, to be rejected"},
		{"send rows.csv", "", 1, "rows.csv: line 3: not sent"},
		{"send rows.csv --key z", "", 2, `"z"`},
		{"send none.csv", "", 2, "no such file"},
		{"send --config noredis.yaml", `{"op":"get"}`, 1, "--ignore-homes"},
		{"send --config noredis.yaml --ignore-homes", `{"op":"get"}`, 0, "s.events: 1"},
		{"watch --config nokafka.yaml", "", 1, "kafka.brokers"},
		{"watch --rejected --to-end", "", 0, ""},
		{"watch --from end --to-end", "", 2, "nothing to print"},
		{"watch --from noon", "", 2, "beginning or end"},
	} {
		if status, output := ogd(t, test.stdin, test.args); status != test.status || !strings.Contains(output, test.says) {
			t.Errorf("ogd %s: status %d and %q, want %d and %q", test.args, status, output, test.status, test.says)
		}
	}
	if end := cluster.Fake.PartitionInfo("s.events", home).HighWatermark; end != 1 {
		t.Errorf("the settled key's home has %d events, want 1", end)
	}
}
