package e2e

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ogd/ogd/internal/join"
)

var holdBack = flag.Duration("hold", 4*time.Second, "how long TestABacklogJoinsTheSamePairs holds back the clicks")

const (
	shopCount = 5
	minuteMs  = 60_000
)

// shops is a stream that joins a topic of clicks to one of impressions, and the
// traffic of those topics. The last partition of the clicks stays empty.
type shops struct {
	*world
	impressions, clicks string
	nowMs               int64
	// unsent holds records by topic, and coming the clicks by the time when they happen.
	unsent map[string][]*kgo.Record
	coming map[int64][]*kgo.Record
	want   join.Counts
}

// newShops takes over a world whose input topic exists.
func newShops(w *world) *shops {
	s := &shops{
		world: w, impressions: w.name + ".impressions", clicks: w.name + ".clicks",
		nowMs: 1_700_000_000_000, unsent: map[string][]*kgo.Record{}, coming: map[int64][]*kgo.Record{},
	}
	w.model = "{loss: {type: logistic}, join: {window: 30m, default: 0}}"
	w.sources = fmt.Sprintf(`[{topic: %s, where: kind != "test", op: predict, map: {key: shop, id: request, time: at, features: {price: price}}},
	  {topic: %s, where: kind != "test", map: {key: shop, id: request, time: at, label: 1}}]`, s.impressions, s.clicks)
	w.createTopic(s.impressions, nil)
	w.createTopic(s.clicks, nil)
	return s
}

// live lets some minutes pass, with one impression in each. A click comes at once,
// within the window, too late or never.
func (s *shops) live(minutes int) {
	for range minutes {
		s.nowMs += minuteMs
		shop, request := s.rng.IntN(shopCount), 1<<60+s.nowMs
		value := fmt.Sprintf(`{"shop":%d,"request":%d,"at":%d,"price":%.2f}`, shop, request, s.nowMs, s.rng.Float64())
		s.unsent[s.impressions] = append(s.unsent[s.impressions], record(s.rng.Int32N(s.partitions), "", value))
		delay := []int64{0, 0, 7, 29, 45, -1, -1, -1}[s.rng.IntN(8)]
		if at := s.nowMs + delay*minuteMs; delay >= 0 {
			value := fmt.Sprintf(`{"shop":"%d","request":"%d","at":%d}`, shop, request, at)
			s.coming[at] = append(s.coming[at], record(s.rng.Int32N(s.partitions-1), "", value))
		}
		if 0 <= delay && delay <= 30 {
			s.want.Joined++
		} else {
			s.want.Defaulted++
		}
		s.clicksHappen()
	}
}

func (s *shops) clicksHappen() {
	s.unsent[s.clicks] = append(s.unsent[s.clicks], s.coming[s.nowMs]...)
	delete(s.coming, s.nowMs)
}

// tell adds a record that is filtered out, and only tells the time.
func (s *shops) tell(topic string, partition int32, timeMs int64) {
	s.unsent[topic] = append(s.unsent[topic], record(partition, "", fmt.Sprintf(`{"kind":"test","at":%d}`, timeMs)))
}

func (s *shops) flush(topics ...string) {
	for _, topic := range topics {
		s.produce(topic, s.unsent[topic]...)
		delete(s.unsent, topic)
	}
}

// askAll sends each key an event, at which its windows can close.
func (s *shops) askAll() {
	indexes := make([]int, s.partitions)
	for i := range indexes {
		indexes[i] = i
	}
	for shop := range shopCount {
		key := fmt.Sprint(shop)
		s.send(record(int32(kafka.Murmur2Balancer{}.Balance(kafka.Message{Key: []byte(key)}, indexes...)), key, `{"op":"get"}`))
	}
}

// close lets the last clicks and windows pass, and checks what has been joined.
func (s *shops) close() {
	s.t.Helper()
	for range 120 {
		s.nowMs += minuteMs
		s.clicksHappen()
	}
	for range 2 {
		s.tell(s.impressions, 0, s.nowMs)
		s.tell(s.clicks, 0, s.nowMs)
	}
	s.flush(s.impressions, s.clicks)
	s.wantAnswered(slices.Concat(s.answerable(s.impressions), s.answerable(s.clicks)))
	var got join.Counts
	s.eventually(func() error {
		s.askAll()
		s.caughtUp()
		got = join.Counts{}
		for partition := range int(s.partitions) {
			c, _ := s.checkpoint(partition)
			got.Add(1, &c.Summary.Join)
		}
		if got.Pending > 0 {
			return fmt.Errorf("requests still wait: %+v", got)
		}
		return nil
	})
	if got.Joined != s.want.Joined || got.Defaulted != s.want.Defaulted {
		s.t.Errorf("got %+v, want %+v", got, s.want)
	}
}

func TestABacklogJoinsTheSamePairs(t *testing.T) {
	t.Parallel()
	const dayMinutes = 24 * 60
	for name, run := range map[string]func(*shops){
		"live": func(s *shops) {
			s.start()
			for range dayMinutes / 10 {
				s.live(10)
				s.flush(s.impressions, s.clicks)
				time.Sleep(20 * time.Millisecond)
			}
		},
		"backlog": func(s *shops) {
			s.live(dayMinutes)
			s.flush(s.impressions, s.clicks)
			s.start()
		},
		"clicks held back, after a time far in the future": func(s *shops) {
			s.live(dayMinutes / 2)
			s.tell(s.clicks, 0, 4_000_000_000_000)
			s.flush(s.impressions, s.clicks)
			s.live(dayMinutes / 2)
			s.flush(s.impressions)
			s.start()
			s.wantAnswered(slices.Concat(s.answerable(s.impressions), s.answerable(s.clicks)))
			for began := time.Now(); time.Since(began) < *holdBack; time.Sleep(500 * time.Millisecond) {
				s.askAll()
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShops(newWorld(t, 3))
			run(s)
			s.close()
			s.wantExactlyOnce()
		})
	}
}
