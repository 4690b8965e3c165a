package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ogd/ogd/internal/testenv"
)

func TestCheckPointsOutSourcesThatCannotJoin(t *testing.T) {
	cluster := testenv.FakeKafka(t, kfake.SeedTopics(1, "views", "clicks"))
	producer, err := kgo.NewClient(kgo.SeedBrokers(cluster.Brokers...))
	if err != nil {
		t.Fatal(err)
	}
	defer producer.Close()
	if err := producer.ProduceSync(t.Context(),
		&kgo.Record{Topic: "views", Value: []byte(`{"shop":7,"request":"r","price":2,"seconds":1900000000}`)},
		&kgo.Record{Topic: "clicks", Key: []byte("random"), Value: []byte(`{"shop":7,"request":"r"}`)},
	).FirstErr(); err != nil {
		t.Fatal(err)
	}
	config := func(views, clicks string) string {
		return fmt.Sprintf(`
kafka: {brokers: [%q]}
redis: {url: %q}
streams:
  - name: s
    model: {loss: {type: logistic}, join: {window: 1m}}
    sources:
      - {topic: views, op: predict, map: {key: shop, id: request, %s}}
      - {topic: clicks, map: {id: request, %s}}
`, cluster.Brokers[0], testenv.Redis(t).URL, views, clicks)
	}
	inDirectoryWith(t, map[string]string{
		"right.yaml": config("time: seconds * 1000, features: {price: price}", "label: 1, key: shop"),
		"wrong.yaml": config("time: seconds, features: {price: price, other: prise}", "label: 1"),
	})
	_, right := ogd(t, "", "check -c right.yaml")
	_, wrong := ogd(t, "", "check -c wrong.yaml")
	for _, note := range []string{"the field prise is missing", "only an outcome of its own key", "the latest time is in 1970"} {
		if !strings.Contains(wrong, note) || strings.Contains(right, note) || strings.Contains(right, "is missing") {
			t.Errorf("want %q only in the second of\n%s\n%s", note, right, wrong)
		}
	}
}
