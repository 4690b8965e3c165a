package consumer_test

import (
	"context"
	"log"
	"os"
	"os/signal"

	"github.com/ogd/ogd/consumer"
	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/set"
	"github.com/ogd/ogd/store"
)

// This program reads gradients from routing.events, and publishes each key's
// next split of traffic to routing.points, until it is interrupted.
func Example() {
	checkpoints, err := store.Open(store.Config{URL: "redis://localhost:6379/0"})
	if err != nil {
		log.Fatal(err)
	}
	defer checkpoints.Close()

	member, err := consumer.New(consumer.Config{
		Kafka: consumer.KafkaConfig{Brokers: []string{"localhost:9092"}, Group: "routing"},
		Store: checkpoints,
		Streams: []consumer.Stream{{
			Name:  "routing",
			Model: learner.Spec{Coordinates: []string{"eu", "us", "asia"}, Set: &set.Spec{Type: "simplex"}},
		}},
	})
	if err != nil {
		log.Print(err)
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := member.Run(ctx); err != nil {
		log.Print(err)
	}
}
