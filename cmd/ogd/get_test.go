package main

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/ogd/ogd/cmd/ogd/internal/service"
	"github.com/ogd/ogd/internal/config"
	"github.com/ogd/ogd/internal/testenv"
)

// afterServing enters a directory whose config has the streams s and other. A
// service that has since stopped saved the key a/b of s.
func afterServing(t *testing.T) {
	t.Helper()
	cluster := testenv.FakeKafka(t, kfake.SeedTopics(2, "s.events"))
	settings := func(redis string) string {
		return fmt.Sprintf("kafka: {brokers: [%q]}\nredis: {url: \"redis://%s\"}\nhttp: {listen: \"127.0.0.1:0\"}\nstreams: [{name: s}, {name: other}]", cluster.Brokers[0], redis)
	}
	inDirectoryWith(t, map[string]string{"ogd.yaml": settings(testenv.Redis(t).Addr), "noredis.yaml": settings(testenv.FreeAddr(t))})

	cfg, err := config.Load("ogd.yaml")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithTimeout(t.Context(), 30*time.Second)
	defer stop()
	running, err := service.Start(ctx, cfg, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	if status, output := ogd(t, `{"key":"a/b","op":"reset","point":[1,2]}`, "send -s s"); status != 0 {
		t.Fatal(output)
	}
	for status := 1; status != 0 && ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		status, _ = ogd(t, "", "get -s s a/b")
	}
	stop()
	if err := running.Wait(); err != nil {
		t.Fatal(err)
	}
}

func TestGetReadsWhatAStoppedServiceSaved(t *testing.T) {
	afterServing(t)
	for _, test := range []struct {
		args   string
		status int
		says   string
	}{
		{"get -s s a/b", 0, `"point":[1,2]`},
		{"get -s other a/b", 1, `stream other has no key "a/b"`},
		{"get -s s -c noredis.yaml a/b", 1, "redis.url"},
		{"get a/b", 2, "other"},
		{"get -s s", 2, "one key"},
	} {
		if status, output := ogd(t, "", test.args); status != test.status || !strings.Contains(output, test.says) {
			t.Errorf("ogd %s: status %d and %q, want %d and %q", test.args, status, output, test.status, test.says)
		}
	}
}
