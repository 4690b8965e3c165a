// Command go sends the outcomes of requests to ogd with kafka-go.
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"log"
	"os"
	"time"

	"github.com/segmentio/kafka-go"
)

type event struct {
	// ID lets ogd drop a repeat: kafka-go resends a batch whose answer was lost.
	ID string `json:"id"`
	// Chosen is the backend that served one request, and Loss its latency in ms.
	Chosen string  `json:"chosen"`
	Loss   float64 `json:"loss"`
}

func main() {
	if len(os.Args) < 2 {
		log.Fatal("give the address of a broker, such as localhost:9092")
	}
	if err := send(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func send(ctx context.Context, brokers []string) error {
	writer := &kafka.Writer{
		Addr:         kafka.TCP(brokers...),
		Topic:        "routing.events",
		Balancer:     kafka.Murmur2Balancer{}, // The default, round robin, scatters a key.
		RequiredAcks: kafka.RequireAll,        // The default waits for no acknowledgement.
		BatchTimeout: time.Millisecond,        // The default holds each write for a second.
	}
	defer writer.Close()

	requests := []struct {
		service, backend string
		latencyMs        float64
	}{
		{"checkout", "eu", 120},
		{"checkout", "us", 80},
		{"search", "asia", 40},
	}
	for _, r := range requests {
		value, err := json.Marshal(event{ID: rand.Text(), Chosen: r.backend, Loss: r.latencyMs})
		if err != nil {
			return err
		}
		if err := writer.WriteMessages(ctx, kafka.Message{Key: []byte(r.service), Value: value}); err != nil {
			return err
		}
	}
	return nil
}
