// Pricing is a shop that shows each price to a hundred simulated visitors, and tells
// ogd only the revenue that it brought.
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
	key           = "teapot"
	visitors      = 100
	rounds        = 1000
	roundsPerLine = 200
)

var random = rand.New(rand.NewPCG(1, 2))

// sell returns the revenue from visitors who would each pay up to some amount between
// 0 and 40. The best price is 20, which brings 1,000 on average.
func sell(price float64) (revenue float64) {
	for range visitors {
		if 40*random.Float64() > price {
			revenue += price
		}
	}
	return revenue
}

//go:embed ogd.yaml
var config []byte

func main() { sandbox.Main(config, run) }

func run(ctx context.Context, kafka client.KafkaConfig) error {
	ogd, err := client.Open(ctx, client.Config{Kafka: kafka, Stream: "example-pricing"})
	if err != nil {
		return err
	}
	defer ogd.Close()

	fmt.Println("rounds  mean price  mean revenue")
	var prices, revenues float64
	for round := 1; round <= rounds; round++ {
		point, err := ogd.Sync(ctx, key) // the answer to the last report
		if err != nil {
			return err
		}
		price := point.Value("price")
		revenue := sell(price)
		if err := point.Reward(revenue); err != nil { // A round with no sale is reported too.
			return err
		}

		prices, revenues = prices+price, revenues+revenue
		if round%roundsPerLine == 0 {
			fmt.Printf("%6d  %10.1f  %12.0f\n", round, prices/roundsPerLine, revenues/roundsPerLine)
			prices, revenues = 0, 0
		}
	}
	return nil
}
