package client_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/ogd/ogd/client"
)

// Each request goes to a backend that is drawn from the key's shares, and its
// latency is all that the stream, whose rule is balance, needs to hear.
func Example() {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	routing, err := client.Open(ctx, client.Config{Kafka: client.KafkaConfig{Brokers: []string{"localhost:9092"}}, Stream: "routing"})
	if err != nil {
		log.Print(err)
		return
	}
	defer routing.Close()

	backend, err := routing.Choose(ctx, "checkout")
	if err != nil {
		log.Print(err)
		return
	}
	began := time.Now()
	fmt.Println("calling", backend.Name)
	if err := backend.Loss(time.Since(began).Seconds()); err != nil {
		log.Print(err)
	}
}
