package demo

import (
	"context"
	"math/rand/v2"

	"github.com/ogd/ogd/client"
)

const (
	abtestKey        = "signup-page"
	bestVariant      = "b"
	visitorsPerCycle = 3600
)

// signupRate is the chance that a visitor signs up on each variant of the page.
var signupRate = map[string]float64{"a": 0.09, bestVariant: 0.16, "c": 0.05}

// abtest shows each visitor a variant that is drawn from the published shares, and
// reports whether that visitor signed up.
type abtest struct {
	random   *rand.Rand
	visitors int
}

func newABTest() *abtest { return &abtest{random: rand.New(rand.NewPCG(3, 4))} }

func (a *abtest) advance(ctx context.Context, ogd *client.Client, cycles float64) error {
	for due := int(cycles * visitorsPerCycle); a.visitors < due; a.visitors++ {
		variant, err := ogd.Choose(ctx, abtestKey)
		if err != nil {
			return err
		}
		signups := 0.0
		if a.random.Float64() < signupRate[variant.Name] {
			signups = 1
		}
		if err := variant.Reward(signups); err != nil {
			return err
		}
	}
	return nil
}

func (a *abtest) baselines() []baseline {
	var evenRate float64
	for _, rate := range signupRate {
		evenRate += rate / float64(len(signupRate))
	}
	return []baseline{{abtestKey, -evenRate}} // A reward is a negative loss.
}
