package demo

import (
	"maps"
	"math"
	"math/rand/v2"
	"sync"

	"github.com/ogd/ogd/event"
)

// A backend answers in its base latency, plus congestionMs times its share of
// the requests. So the best split is not simply all to the nearest.
const (
	congestionMs = 40
	jitterMs     = 3
	slowBackend  = "eu"
	slowdownMs   = 120
	// One tick in mistakeEvery also sends an event that the service must reject.
	mistakeEvery = 80
)

var backends = []string{"eu", "us", "asia"}

// byBackend holds a number for each backend.
type byBackend = map[string]float64

// balancer spreads one site's requests as the service last told it to.
type balancer struct {
	key    string
	baseMs byBackend

	// split is the point of round, and nil until one has been published.
	split byBackend
	round int64

	steps       int
	evenTotalMs float64
}

// traffic is the closed loop: what each balancer measures depends on the split
// that the service published for it. It is safe for concurrent use.
type traffic struct {
	mu        sync.Mutex
	balancers []*balancer
	random    *rand.Rand
	ticks     int
}

func newTraffic() *traffic {
	return &traffic{
		balancers: []*balancer{
			{key: "checkout", baseMs: byBackend{"eu": 10, "us": 35, "asia": 55}},
			{key: "search", baseMs: byBackend{"eu": 40, "us": 10, "asia": 55}},
			{key: "images", baseMs: byBackend{"eu": 60, "us": 45, "asia": 10}},
		},
		random: rand.New(rand.NewPCG(1, 2)),
	}
}

// degraded reports whether the slow backend is slow, as it is in the middle
// third of each cycle.
func degraded(cycles float64) bool {
	_, phase := math.Modf(cycles)
	return 1.0/3 <= phase && phase < 2.0/3
}

// adopt switches a balancer to a published split.
func (t *traffic) adopt(output *event.Output) {
	split := byBackend{}
	for i, name := range output.Point.Names {
		split[name] = output.Point.Values[i]
	}
	t.set(output.Key, split, output.Round)
}

// forget makes the balancer of a deleted key ask for a split again.
func (t *traffic) forget(key string) { t.set(key, nil, 0) }

func (t *traffic) set(key string, split byBackend, round int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, b := range t.balancers {
		if b.key == key {
			b.split, b.round = split, round
		}
	}
}

// events returns what the balancers report at one tick.
func (t *traffic) events(cycles float64) []message {
	t.mu.Lock()
	defer t.mu.Unlock()
	var messages []message
	for _, b := range t.balancers {
		messages = append(messages, b.report(cycles, t.random))
	}
	if t.ticks++; t.ticks%mistakeEvery == 0 {
		messages = append(messages, mistake(t.ticks/mistakeEvery))
	}
	return messages
}

// report measures a round. The loss is the mean latency Σ xᵢ(baseᵢ + c·xᵢ) of
// the split x, so its gradient is baseᵢ + 2c·xᵢ.
func (b *balancer) report(cycles float64, random *rand.Rand) message {
	if b.split == nil {
		return message{Key: b.key, Op: "get"}
	}
	baseMs, gradient, even := b.baseAt(cycles), byBackend{}, byBackend{}
	for _, name := range backends {
		baseMs[name] += jitterMs * random.NormFloat64()
		gradient[name] = baseMs[name] + 2*congestionMs*b.split[name]
		even[name] = 1 / float64(len(backends))
	}
	b.steps++
	b.evenTotalMs += latencyMs(even, baseMs)
	// With the round and the point, regret stays true when the answer to the
	// last event has not come back yet.
	return message{Key: b.key, Gradient: gradient, Loss: latencyMs(b.split, baseMs), Round: b.round, Point: b.split}
}

func (b *balancer) baseAt(cycles float64) byBackend {
	baseMs := maps.Clone(b.baseMs)
	if degraded(cycles) {
		baseMs[slowBackend] += slowdownMs
	}
	return baseMs
}

func latencyMs(split, baseMs byBackend) (mean float64) {
	for _, name := range backends {
		mean += split[name] * (baseMs[name] + congestionMs*split[name])
	}
	return mean
}

// mistake returns one of the slips that real producers make.
func mistake(n int) message {
	mistakes := []message{
		{Key: "search", Gradient: byBackend{"eu": 52, "us": 48}},
		{Key: "images", Gradient: byBackend{"eu": 61, "us": 57, "apac": 55}},
		{Key: "checkout", Gradient: byBackend{"eu": 58, "us": 60, "asia": 63}, Round: math.MaxInt32},
	}
	return mistakes[n%len(mistakes)]
}

// glance is the first balancer at one moment.
type glance struct {
	key       string
	split     byBackend
	latencyMs float64
	degraded  bool
}

func (t *traffic) glance(cycles float64) glance {
	t.mu.Lock()
	defer t.mu.Unlock()
	b := t.balancers[0]
	return glance{b.key, b.split, latencyMs(b.split, b.baseAt(cycles)), degraded(cycles)}
}

// evenLosses returns the mean latency that equal shares would have had.
func (t *traffic) evenLosses() []baseline {
	t.mu.Lock()
	defer t.mu.Unlock()
	var baselines []baseline
	for _, b := range t.balancers {
		baselines = append(baselines, baseline{b.key, b.evenTotalMs / float64(b.steps)})
	}
	return baselines
}
