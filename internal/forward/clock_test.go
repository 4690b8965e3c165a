package forward

import (
	"math/rand/v2"
	"testing"
	"time"
)

const (
	window     = 30 * time.Minute
	maxSilence = 90 * time.Second
	dayMs      = 86_400_000
)

// partitions drives some clocks as forwarders would, a second at a time.
type partitions struct {
	now    time.Time
	topics []string
	clocks []clock
	seen   history
}

func newPartitions(topics ...string) *partitions {
	p := &partitions{now: time.UnixMilli(1000 * dayMs), topics: topics}
	for range topics {
		p.clocks = append(p.clocks, newClock(p.now))
	}
	return p
}

// second gives each partition the records with these times. One that is not listed is
// at its end, and one that is listed with none cannot be read.
func (p *partitions) second(timesMs map[int][]int64) (watermarkMs int64) {
	p.now = p.now.Add(time.Second)
	s := sample{at: p.now, timesMs: map[string]int64{}}
	for i := range p.clocks {
		c := &p.clocks[i]
		times, listed := timesMs[i]
		c.expect(times, p.now)
		c.observe(times, window)
		if !listed {
			c.atEndAt = p.now
		}
		s.timesMs[p.topics[i]], s.begun = max(s.timeOf(p.topics[i]), c.recordsMs), s.begun || c.recordsMs != unknownTime
	}
	p.seen.add(s, maxSilence+time.Minute)
	watermarkMs = 1 << 62
	for i := range p.clocks {
		p.clocks[i].advance(p.topics[i], maxSilence, &p.seen)
		watermarkMs = min(watermarkMs, p.clocks[i].passedMs)
	}
	return watermarkMs
}

// run returns 40 times from one on.
func run(fromMs int64) (timesMs []int64) {
	for i := range int64(40) {
		timesMs = append(timesMs, fromMs+i)
	}
	return timesMs
}

func TestASourceThatIsBehindOrHeldBackHoldsTheWatermark(t *testing.T) {
	p := newPartitions("requests", "outcomes", "outcomes")
	for range 600 {
		p.second(nil)
	}
	for s := range int64(60) {
		if ms := p.second(map[int][]int64{0: run(2*dayMs + 1000*s)}); ms != unknownTime {
			t.Fatalf("with no outcomes for %d s, the watermark is %d", s, ms)
		}
	}
	// Partition 2 stays empty, and only follows its own topic.
	for s := range int64(300) {
		ms := p.second(map[int][]int64{0: run(3*dayMs + 1000*s), 1: run(dayMs + 1000*s)})
		if reached := dayMs + 1000*s; ms > reached+40 || s > 5 && ms < reached-5000 {
			t.Fatalf("the outcomes have reached %d, and the watermark is %d", reached, ms)
		}
	}
	// A partition that cannot be read is not idle.
	before := p.second(map[int][]int64{2: nil})
	for s := range int64(300) {
		if ms := p.second(map[int][]int64{0: run(4*dayMs + s), 1: run(4*dayMs + s), 2: nil}); ms > before {
			t.Fatalf("the watermark went from %d to %d", before, ms)
		}
	}
}

func TestASilentSourceHoldsTheWatermarkOnlyForAWhile(t *testing.T) {
	p := newPartitions("requests", "outcomes")
	var ms int64
	for range 100 {
		ms = p.second(map[int][]int64{0: run(p.now.UnixMilli())})
	}
	if behind := p.now.Sub(time.UnixMilli(ms)); behind < maxSilence || behind > maxSilence+5*time.Second {
		t.Errorf("with one silent topic, the watermark is %v behind", behind)
	}
	for range 1000 {
		ms = p.second(nil)
	}
	if behind := p.now.Sub(time.UnixMilli(ms)); behind < maxSilence || behind > maxSilence*9/8 {
		t.Errorf("with no records at all, the watermark is %v behind", behind)
	}
	if !p.clocks[1].expect(run(dayMs), p.now) || p.clocks[1].passedMs != dayMs {
		t.Errorf("before a backlog, the clock only went back to %d", p.clocks[1].passedMs)
	}
}

func TestATimeFarInTheFutureMovesNothing(t *testing.T) {
	const future = 90_000 * dayMs
	for _, before := range []int{0, 1, 2, 40} {
		p := newPartitions("only", "only")
		p.second(map[int][]int64{0: append(run(dayMs)[:before], future)})
		for s := range 200 {
			limit := int64(dayMs + 40)
			if s > 80 {
				limit = p.now.UnixMilli()
			}
			if ms := p.second(nil); ms > limit {
				t.Fatalf("after %d records and the wrong one, the watermark is %d", before, ms)
			}
		}
		if ms := p.second(map[int][]int64{0: {future}, 1: {future}}); ms > p.now.UnixMilli() {
			t.Fatalf("a wrong time after a silence gives the watermark %d", ms)
		}
	}
}

func TestTheClockLearnsHowLateRecordsCome(t *testing.T) {
	const jitterMs = 60_000
	p, rng, late := newPartitions("only"), rand.New(rand.NewPCG(1, 1)), 0
	var watermarkMs, nowMs int64
	for range 2000 {
		nowMs += 10_000
		ms := dayMs + nowMs - rng.Int64N(jitterMs)
		if ms < watermarkMs {
			late++
		}
		watermarkMs = p.second(map[int][]int64{0: {ms}})
	}
	if behindMs := dayMs + nowMs - watermarkMs; late > 3 || behindMs > 6*jitterMs {
		t.Errorf("%d records came behind the watermark, which ends %d ms back", late, behindMs)
	}
}
