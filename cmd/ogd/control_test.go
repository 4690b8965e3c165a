package main

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/ogd/ogd/cmd/ogd/internal/service"
	"github.com/ogd/ogd/internal/config"
	"github.com/ogd/ogd/internal/testenv"
)

func TestFreezeAndRollback(t *testing.T) {
	cluster := testenv.FakeKafka(t, kfake.SeedTopics(2, "dense.events", "sparse.events"))
	inDirectoryWith(t, map[string]string{"ogd.yaml": fmt.Sprintf(`
kafka: {brokers: [%q]}
redis: {url: %q}
http: {listen: "127.0.0.1:0"}
streams:
  - {name: dense, format: protobuf, publish: {min_change: 1}, model: {loss: {type: squared}, rule: {type: constant, rate: 1}}}
  - {name: sparse, model: {sparse: true, rule: {type: constant, rate: 1}}}
`, cluster.Brokers[0], testenv.Redis(t).URL)})
	cfg, err := config.Load("ogd.yaml")
	if err != nil {
		t.Fatal(err)
	}
	running, err := service.Start(t.Context(), cfg, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := running.Wait(); err != nil {
			t.Error(err)
		}
	})
	want := func(input, args string, status int, says string) {
		t.Helper()
		if got, output := ogd(t, input, args); got != status || !strings.Contains(output, says) {
			t.Fatalf("ogd %s: status %d and %q, want %d and %q", args, got, output, status, says)
		}
	}
	send := func(stream string, fields ...string) {
		t.Helper()
		want(`{"key":"k",`+strings.Join(fields, "}\n"+`{"key":"k",`)+"}", "send -s "+stream, 0, "sent")
	}

	// Rounds 2 and 4 are published, and round 3 moves too little.
	send("dense", `"gradient":{"a":-1}`, `"gradient":{"a":-0.5}`, `"gradient":{"a":-1.5}`)
	want("", "thaw -s dense k", 0, `"round":4,"point":{"a":3}`)
	time.Sleep(2 * time.Millisecond)
	then := time.Now().Format(time.RFC3339Nano)
	time.Sleep(2 * time.Millisecond)
	send("dense", `"features":{"b":1},"label":2`)
	want("", "freeze -s dense k", 0, `"round":5,"point":{"a":3,"b":4}`)
	want("", "rollback -s dense k --round 2", 0, `"round":6,"point":{"a":1,"b":0}`)
	want("", "rollback -s dense k --time "+then, 0, `"round":7,"point":{"a":3,"b":0}`)
	send("dense", `"gradient":{"a":9,"b":9}`)
	want("", "thaw -s dense k", 0, `"round":7,"point":{"a":3,"b":0}`)
	want("", "rollback -s dense k --round 3", 1, "the nearest before it is round 2")
	want("", "rollback -s dense k --round 99", 1, "the nearest before it is round 7")
	want("", "rollback -s dense k --time 24h", 1, "the oldest point")
	want("", "rollback -s dense typo --round 2", 1, "has not seen")
	want("", "rollback -s dense k", 2, "--round")
	want("", "freeze -s dense typo", 0, "this creates it")

	// The search goes back through more records than it reads at once.
	send("sparse", append([]string{`"gradient":{"a":-1,"b":-1}`, `"gradient":{"a":-1}`}, slices.Repeat([]string{`"gradient":{"c":-1}`}, 1500)...)...)
	want("", "freeze -s sparse k", 0, `"round":1503`)
	want("", "rollback -s sparse k --round 1400", 0, `"point":{"c":1397,"a":2,"b":1}`)
	want("", "rollback -s sparse k --round 3", 0, `"point":{"a":2,"b":1}`)
}
