// Traffic is a load balancer in front of three simulated backends. It draws a backend
// for each request, and tells ogd how long that one request took.
package main

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/ogd/ogd/client"
	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/examples/internal/sandbox"
	"github.com/ogd/ogd/learner/set"
)

const (
	key             = "checkout"
	secondsPerPhase = 120
)

var (
	everyBackend = &set.Spec{Type: "simplex", Lower: set.Number(0.05)}
	withoutEU    = &set.Spec{
		Type:  "simplex",
		Lower: set.Named(map[string]float64{"us": 0.05, "asia": 0.05}),
		Upper: set.Named(map[string]float64{"eu": 0}),
	}
)

// phase is a stretch of the story.
type phase struct {
	name      string
	serviceMs map[string]float64 // the mean time that each backend in use works on a request
	newSet    *set.Spec          // nil if the operator changes nothing
}

var phases = []phase{
	{"healthy", map[string]float64{"eu": 5, "us": 10, "asia": 20}, nil},
	{"eu slow", map[string]float64{"eu": 30, "us": 10, "asia": 20}, nil},
	{"eu drained", map[string]float64{"us": 10, "asia": 20}, withoutEU},
	{"eu mended", map[string]float64{"eu": 5, "us": 10, "asia": 20}, everyBackend},
}

//go:embed ogd.yaml
var config []byte

func main() { sandbox.Main(config, run) }

func run(ctx context.Context, kafka client.KafkaConfig) error {
	ogd, err := client.Open(ctx, client.Config{Kafka: kafka, Stream: "example-traffic"})
	if err != nil {
		return err
	}
	defer ogd.Close()

	fmt.Println("phase         eu    us  asia  mean ms  with an even split")
	balanced, even := newBackends(), newBackends()
	for _, p := range phases {
		if p.newSet != nil {
			if _, err := ogd.Ask(ctx, key, &event.Event{Op: event.Configure, Set: p.newSet}); err != nil {
				return err
			}
		}
		balanced.begin(p.serviceMs)
		for range secondsPerPhase {
			if err := serveOneSecond(ctx, ogd, balanced); err != nil {
				return err
			}
		}
		even.begin(p.serviceMs)
		even.callEvenly(secondsPerPhase * requestsPerSecond)
		fmt.Printf("%-10s  %.2f  %.2f  %.2f  %7.1f  %18.1f\n",
			p.name, balanced.share("eu"), balanced.share("us"), balanced.share("asia"), balanced.meanMs(), even.meanMs())
	}
	return nil
}

func serveOneSecond(ctx context.Context, ogd *client.Client, pool *backends) error {
	for range requestsPerSecond {
		backend, err := ogd.Choose(ctx, key)
		if err != nil {
			return err
		}
		latencyMs := pool.call(backend.Name)
		if err := backend.Loss(latencyMs); err != nil {
			return err
		}
	}
	// A simulated second takes microseconds, so let ogd catch up. A real balancer need not.
	_, err := ogd.Sync(ctx, key)
	return err
}
