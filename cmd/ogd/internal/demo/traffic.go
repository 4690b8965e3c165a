package demo

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/ogd/ogd/client"
	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/learner"
)

// A backend answers in its base latency, plus congestionMs times its share of the
// site's recent requests. So the best split is not simply all to the nearest.
const (
	congestionMs = 40
	slowBackend  = "eu"
	slowdownMs   = 120
	// recentRequests is about how many requests count as recent.
	recentRequests = 50
	// jitter is the standard deviation of the logarithm of a latency.
	jitter = 0.2

	requestsPerCycle = 3600 // of each site
	// mistakeEvery is how many requests pass between events that the service must reject.
	mistakeEvery = 900
)

var backends = []string{"eu", "us", "asia"}

// byBackend holds a number for each backend.
type byBackend = map[string]float64

// site is a load balancer, and what it sees of the backends.
type site struct {
	key    string
	baseMs byBackend
	load   byBackend // the share of recent requests

	recentMs, evenTotalMs float64
}

// traffic is a closed loop: each request goes where the published split sends it,
// and its latency moves the split.
type traffic struct {
	sites    []*site
	random   *rand.Rand
	requests int // of each site
}

func newTraffic() *traffic {
	t := &traffic{
		sites: []*site{
			{key: "checkout", baseMs: byBackend{"eu": 10, "us": 35, "asia": 55}},
			{key: "search", baseMs: byBackend{"eu": 40, "us": 10, "asia": 55}},
			{key: "images", baseMs: byBackend{"eu": 60, "us": 45, "asia": 10}},
		},
		random: rand.New(rand.NewPCG(1, 2)),
	}
	for _, s := range t.sites {
		s.load, s.recentMs = byBackend{}, s.evenMs(0)
		for _, name := range backends {
			s.load[name] = 1 / float64(len(backends))
		}
	}
	return t
}

// degraded reports whether the slow backend is slow, as it is in the middle
// third of each cycle.
func degraded(cycles float64) bool {
	_, phase := math.Modf(cycles)
	return 1.0/3 <= phase && phase < 2.0/3
}

func (t *traffic) advance(ctx context.Context, ogd *client.Client, cycles float64) error {
	for due := int(cycles * requestsPerCycle); t.requests < due; {
		now := float64(t.requests) / requestsPerCycle
		for _, s := range t.sites {
			backend, err := ogd.Choose(ctx, s.key)
			if err != nil {
				return err
			}
			if err := backend.Loss(s.call(backend.Name, now, t.random)); err != nil {
				return err
			}
			s.evenTotalMs += s.evenMs(now)
		}
		t.requests++
		if t.requests%mistakeEvery == 0 {
			mistake := mistakes[t.requests/mistakeEvery%len(mistakes)]
			if err := ogd.Send("search", &event.Event{Feedback: mistake}); err != nil {
				return err
			}
		}
	}
	return nil
}

// mistakes are slips that real producers make: an unknown backend, a latency with
// no backend, and a round that has not come.
var mistakes = []learner.Feedback{
	{Chosen: learner.Option{Name: "apac"}, Loss: 55},
	{Loss: 48},
	{Chosen: learner.Option{Name: "us"}, Loss: 60, Round: math.MaxInt32},
}

// call sends one request to a backend, and returns its latency.
func (s *site) call(backend string, cycles float64, random *rand.Rand) (latencyMs float64) {
	noise := math.Exp(jitter*random.NormFloat64() - jitter*jitter/2) // whose mean is 1
	latencyMs = s.expectedMs(backend, s.load[backend], cycles) * noise
	for name := range s.load {
		s.load[name] *= 1 - 1.0/recentRequests
	}
	s.load[backend] += 1.0 / recentRequests
	s.recentMs += (latencyMs - s.recentMs) / recentRequests
	return latencyMs
}

func (s *site) expectedMs(backend string, load, cycles float64) float64 {
	ms := s.baseMs[backend] + congestionMs*load
	if backend == slowBackend && degraded(cycles) {
		ms += slowdownMs
	}
	return ms
}

// evenMs is the mean latency of equal shares.
func (s *site) evenMs(cycles float64) (mean float64) {
	share := 1 / float64(len(backends))
	for _, name := range backends {
		mean += share * s.expectedMs(name, share, cycles)
	}
	return mean
}

func (t *traffic) baselines() (baselines []baseline) {
	for _, s := range t.sites {
		baselines = append(baselines, baseline{s.key, s.evenTotalMs / float64(t.requests)})
	}
	return baselines
}
