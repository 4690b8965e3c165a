// Budget paces a day of buying clicks on three simulated channels. Every five minutes
// it tells ogd how far the real spend was from the spend that would use up the budget.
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
	budget      = 1000.0
	slotsPerDay = 24 * 12
	// plannedMultiplier is the start in ogd.yaml.
	plannedMultiplier = 0.5
)

// A channel's clicks are worth less the more of them are bought: at a pace of
// n clicks a day, one more is worth firstWorth/(1 + n/200).
var channels = []struct{ plannedCost, firstWorth float64 }{{2, 12}, {1, 4}, {0.5, 1}}

// campaign is a key, and what its clicks really cost as a multiple of the plan.
type campaign struct {
	key        string
	costFactor float64
}

var (
	campaigns = []campaign{{"as-planned", 1}, {"dearer", 1.2}, {"cheaper", 0.8}}
	random    = rand.New(rand.NewPCG(1, 2))
)

// buy spends one slot, and returns the bill. On each channel it buys up to the click
// whose worth, times the multiplier, is its planned cost.
func (c campaign) buy(multiplier float64) (bill float64) {
	for _, channel := range channels {
		clicksPerDay := max(0, 200*(multiplier*channel.firstWorth/channel.plannedCost-1))
		realCost := channel.plannedCost * c.costFactor * (0.7 + 0.6*random.Float64())
		bill += realCost * clicksPerDay / slotsPerDay
	}
	return bill
}

//go:embed ogd.yaml
var config []byte

func main() { sandbox.Main(config, run) }

func run(ctx context.Context, kafka client.KafkaConfig) error {
	ogd, err := client.Open(ctx, client.Config{Kafka: kafka, Stream: "example-budget"})
	if err != nil {
		return err
	}
	defer ogd.Close()

	fmt.Println("campaign    cost  multiplier  by noon  by midnight  unpaced")
	for _, c := range campaigns {
		if err := c.playDay(ctx, ogd); err != nil {
			return err
		}
	}
	return nil
}

func (c campaign) playDay(ctx context.Context, ogd *client.Client) error {
	var spent, spentByNoon, multipliers, unpaced float64
	for slot := range slotsPerDay {
		point, err := ogd.Sync(ctx, c.key) // the answer to the last report
		if err != nil {
			return err
		}
		// Aiming at what is left makes up for the errors of earlier slots.
		target := (budget - spent) / float64(slotsPerDay-slot)
		bill := c.buy(point.Value("multiplier"))
		// ogd steps against the gradient, so a bill above the target lowers the multiplier.
		if err := point.Gradient(bill - target); err != nil {
			return err
		}
		spent += bill

		multipliers += point.Value("multiplier")
		unpaced += c.buy(plannedMultiplier)
		if slot < slotsPerDay/2 {
			spentByNoon = spent
		}
	}
	fmt.Printf("%-10s  %4.1f  %10.2f  %7.0f  %11.0f  %7.0f\n", c.key, c.costFactor, multipliers/slotsPerDay, spentByNoon, spent, unpaced)
	return nil
}
