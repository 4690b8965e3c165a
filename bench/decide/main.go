// Decide prints the tables of docs/decisions.md: the regret of the rules that learn from
// outcomes, beside specialists' methods that are told things which ogd is not.
//
//	go -C bench run ./decide [-seeds N] [-worlds REGEXP] [PART...]
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
)

// part is one table.
type part struct {
	name   string
	seeds  int // unless the flag says otherwise
	trials func() []trial
}

var parts = []part{
	{"arms", 100, armsTrials},
	{"context", 10, contextTrials},
	{"bandit", 30, settingsTrials},
	{"balance", 5, trafficTrials},
}

// trial is one row of a table: a world, with the methods that play it.
type trial struct {
	world  string
	ogd    method
	others []method
}

// method plays a world from a seed, and returns its regret.
type method struct {
	name   string
	regret func(seed int) float64
}

// firstSeed is above those that the rules' constants were chosen on.
const firstSeed = 1_000_000

var dataDirectory = flag.String("data", "../../shared/data", "the directory of the data sets")

func main() {
	log.SetFlags(0)
	seeds, pattern := flag.Int("seeds", 0, "runs of each world"), flag.String("worlds", "", "only the worlds that match")
	flag.Parse()
	worlds := must(regexp.Compile(*pattern))
	for _, p := range parts {
		if flag.NArg() > 0 && !slices.Contains(flag.Args(), p.name) {
			continue
		}
		if *seeds > 0 {
			p.seeds = *seeds
		}
		p.print(worlds)
	}
}

func (p part) print(worlds *regexp.Regexp) {
	fmt.Printf("\n%s, over %d seeds\n\n| World | ogd | Best other | Its regret | Ratio |\n|---|--:|---|--:|--:|\n", p.name, p.seeds)
	logSum, count := 0.0, 0.0
	for _, t := range p.trials() {
		if !worlds.MatchString(t.world) {
			continue
		}
		best, least := "", math.Inf(1)
		for _, m := range t.others {
			if regret := m.mean(p.seeds); regret < least {
				best, least = m.name, regret
			}
		}
		regret := t.ogd.mean(p.seeds)
		fmt.Printf("| %s | %s | %s | %s | %.2f |\n", t.world, figure(regret), best, figure(least), regret/least)
		logSum, count = logSum+math.Log(regret/least), count+1
	}
	fmt.Printf("| Geometric mean | | | | %.2f |\n", math.Exp(logSum/count))
}

func (m method) mean(seeds int) (mean float64) {
	for seed := range seeds {
		mean += m.regret(firstSeed+seed) / float64(seeds)
	}
	return mean
}

func figure(x float64) string {
	if x >= 100 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.3g", x)
}

// random returns one of a seed's independent streams.
func random(seed int, stream uint64) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(seed)*0x9e3779b97f4a7c15+1, stream*0xbf58476d1ce4e5b9+7))
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
