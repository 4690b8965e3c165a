// Abtest is a site that tries three variants of a button on simulated visitors. It
// draws a variant for each visitor, and tells ogd whether that visitor clicked.
package main

import (
	"context"
	_ "embed"
	"fmt"
	"math/rand/v2"

	"github.com/ogd/ogd/client"
	"github.com/ogd/ogd/examples/internal/sandbox"
)

const (
	key             = "buy-button"
	visitors        = 40_000
	visitorsPerLine = 8000
	visitorsPerSync = 200
)

var (
	variants  = []string{"a", "b", "c"}
	clickRate = map[string]float64{"a": 0.03, "b": 0.05, "c": 0.02} // which the site does not know
	random    = rand.New(rand.NewPCG(1, 2))
)

// visitor is simulated by one number: the lower it is, the more variants get a click.
type visitor float64

func (v visitor) clicks(variant string) float64 {
	if float64(v) < clickRate[variant] {
		return 1
	}
	return 0
}

//go:embed ogd.yaml
var config []byte

func main() { sandbox.Main(config, run) }

func run(ctx context.Context, kafka client.KafkaConfig) error {
	ogd, err := client.Open(ctx, client.Config{Kafka: kafka, Stream: "example-abtest"})
	if err != nil {
		return err
	}
	defer ogd.Close()

	fmt.Println("visitors  shown a      b      c  clicks  with an even split")
	shown := map[string]int{}
	var clicks, evenClicks float64
	for n := 1; n <= visitors; n++ {
		v := visitor(random.Float64())
		variant, err := ogd.Choose(ctx, key)
		if err != nil {
			return err
		}
		clicked := v.clicks(variant.Name)
		if err := variant.Reward(clicked); err != nil { // A visit with no click is reported too.
			return err
		}

		shown[variant.Name]++
		clicks += clicked
		evenClicks += v.clicks(variants[n%len(variants)])
		if n%visitorsPerLine == 0 {
			fmt.Printf("%8d  %7d  %5d  %5d  %6.0f  %18.0f\n", n, shown["a"], shown["b"], shown["c"], clicks, evenClicks)
		}
		// Simulated visitors come by the million a second, so let ogd catch up. A real site need not.
		if n%visitorsPerSync == 0 {
			if _, err := ogd.Sync(ctx, key); err != nil {
				return err
			}
		}
	}
	return nil
}
