package client_test

import (
	"errors"
	"testing"

	"github.com/ogd/ogd/client"
	"github.com/ogd/ogd/event"
)

// knownKey returns a client that has the point of key k. It stops the service, whose
// work would otherwise count as the client's. The broker's still does.
func knownKey(b *testing.B) (*service, *client.Client) {
	s := serve(b, event.JSON, options)
	c := s.open(client.Config{})
	s.get(c, "k")
	s.stopOgd()
	b.ReportAllocs()
	return s, c
}

func BenchmarkChoose(b *testing.B) {
	s, c := knownKey(b)
	for b.Loop() {
		if _, err := c.Choose(s.ctx, "k"); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkReport(b *testing.B) {
	s, c := knownKey(b)
	choice, err := c.Choose(s.ctx, "k")
	s.must(err)
	for b.Loop() {
		err := choice.Loss(12.5)
		for errors.Is(err, client.ErrQueueFull) {
			err = choice.Loss(12.5)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
