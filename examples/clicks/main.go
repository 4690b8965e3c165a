// Clicks writes a day of a site's impressions in Avro and of its clicks in JSON, and
// shows the click model that ogd makes of them for each shop. ogd needs only ogd.yaml.
package main

import (
	"context"
	_ "embed"
	"fmt"
	"time"

	"github.com/ogd/ogd/client"
	"github.com/ogd/ogd/examples/internal/sandbox"
)

//go:embed ogd.yaml
var config []byte

func main() { sandbox.MainWithRegistry(config, run) }

func run(ctx context.Context, kafka client.KafkaConfig, registryURL string) error {
	if err := writeADay(ctx, kafka.Brokers, registryURL); err != nil {
		return err
	}
	ogd, err := client.Open(ctx, client.Config{Kafka: kafka, Stream: "example-clicks"})
	if err != nil {
		return err
	}
	defer ogd.Close()

	fmt.Println("shop   learnt from  discount  true  position  true")
	for _, s := range shops {
		// The day's last impressions are still waiting for their clicks.
		var model client.Point
		for ; model.Round < impressionsADay*9/10; time.Sleep(100 * time.Millisecond) {
			if model, err = ogd.Sync(ctx, s.id); err != nil {
				return err
			}
		}
		fmt.Printf("%s  %11d  %8.2f  %4.1f  %8.2f  %4.1f\n", s.id, model.Round-1, model.Value("discount"), s.discount, model.Value("position"), s.position)
	}
	return nil
}
