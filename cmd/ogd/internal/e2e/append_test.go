package e2e

import (
	"bytes"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ogd/ogd/internal/checkpoint"
	"github.com/ogd/ogd/internal/testenv"
)

// failAppends has a topic refuse appends until the fault is removed.
func (w *world) failAppends(topic string) *kfake.FaultHandle {
	return w.kafka.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: topic, Err: kerr.NotEnoughReplicas, Count: -1})
}

func TestACrashBetweenTheTwoAppends(t *testing.T) {
	w := fakeWorld(t)
	w.sendTraffic(100)
	w.run()
	fault := w.failAppends(w.rejected())
	w.sendTraffic(200)
	serve := w.spawn(w.newLog())
	w.must(fault.Wait(w.timeout(), 1))
	// No checkpoint may cover the dead letters that are not acknowledged.
	time.Sleep(1500 * time.Millisecond)
	serve.kill()
	fault.Remove()
	w.start()
	w.wantExactlyOnce()
}

// holdNextAppend keeps the broker from acting on the next append to a topic
// until release is called.
func (w *world) holdNextAppend(topic string) (held <-chan struct{}, release func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	var taken atomic.Bool
	w.kafka.Fake.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if request.(*kmsg.ProduceRequest).Topics[0].Topic == topic && !taken.Swap(true) {
			close(arrived)
			w.kafka.Fake.SleepControl(func() { <-released })
		}
		return nil, nil, false
	})
	return arrived, func() { close(released) }
}

func TestAnAppendSurfacesAfterItsOwnerDied(t *testing.T) {
	for name, between := range map[string]func(*world){"Redis is intact": func(*world) {}, "Redis is flushed": (*world).flushRedis} {
		t.Run(name, func(t *testing.T) {
			w := fakeWorld(t)
			w.steps(0, "k", 50)
			held, release := w.holdNextAppend(w.points())
			serve := w.spawn(w.newLog())
			<-held
			serve.kill()
			between(w)
			w.steps(0, "k", 50)
			w.start()
			w.caughtUp()
			release()
			w.steps(0, "k", 50)
			w.wantExactlyOnce()
		})
	}
}

func TestAnAppendSurfacesUnderTheNextOwnersFeet(t *testing.T) {
	w := fakeWorld(t)
	w.sendTraffic(50)
	w.run()
	w.steps(0, "k", 50)
	held, release := w.holdNextAppend(w.points())
	serve := w.spawn(w.newLog())
	<-held
	serve.kill()
	w.steps(0, "k", 50)
	heldNext, releaseNext := w.holdNextAppend(w.points())
	in := w.start()
	<-heldNext
	end := w.ends(w.points())[0]
	release()
	w.eventually(func() error {
		if w.ends(w.points())[0] == end {
			return fmt.Errorf("the first append has not landed")
		}
		return nil
	})
	releaseNext()
	w.wantExactlyOnce()
	if in.metric("ogd_recoveries_total", "sequence") != 1 {
		t.Error("the second owner did not recover from a sequence error")
	}
}

func TestAChangedModelStartsPastAllThatMayBePublished(t *testing.T) {
	w := fakeWorld(t)
	old := w.epoch(0)
	w.steps(0, "k", 50)
	held, release := w.holdNextAppend(w.points())
	serve := w.spawn(w.newLog())
	<-held
	serve.kill()
	w.model = "{dimension: 3, set: {type: ball, radius: 0.1}}"
	w.start()
	w.caughtUp()
	release()
	w.steps(0, "k", 50)
	w.wantExactlyOnce(old, w.epoch(50))
}

func TestTimedOutAppendsAndLeaderMoves(t *testing.T) {
	t.Parallel()
	w := worldOn(t, testenv.FakeKafka(t, kfake.NumBrokers(3)), testenv.Redis(t), "s", 3)
	in := w.start()
	in.ready()
	for range 10 {
		// The broker writes these batches, and then says that it timed out.
		w.kafka.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: w.points(), Err: kerr.RequestTimedOut, Count: 2})
		w.sendTraffic(100)
		w.kafka.Fake.ShufflePartitionLeaders()
	}
	w.wantExactlyOnce()
	if in.metric("ogd_retries_total", "kafka") == 0 {
		t.Error("nothing was tried again")
	}
}

// Brokers up to 2.4 answer so, and later ones take any sequence number.
func TestAProducerThatTheBrokerForgotStartsAgainAtZero(t *testing.T) {
	w := fakeWorld(t)
	w.steps(0, "k", 10)
	w.run()
	// With a new producer id, and no last record to read the sequence from, the partition is at
	// sequence 10 with a broker that has never heard of it.
	w.editCheckpoint(func(c *checkpoint.Checkpoint) { c.Producer.ID = 4242 })
	var restarted atomic.Bool
	w.kafka.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: w.points(), Err: kerr.UnknownProducerID, Count: -1,
		When: func(request kmsg.Request) bool {
			var batch kmsg.RecordBatch
			if batch.ReadFrom(request.(*kmsg.ProduceRequest).Topics[0].Partitions[0].Records) == nil && batch.FirstSequence == 0 {
				restarted.Store(true)
			}
			return !restarted.Load()
		}})
	w.steps(0, "k", 5)
	w.crashAfter(func() { w.steps(0, "k", 5) })
	w.steps(0, "k", 5)
	w.start()
	w.wantExactlyOnce()
	if last := w.read(w.points())[0][24]; last.ProducerID != 4242 {
		t.Errorf("the partition took the new producer id %d", last.ProducerID)
	}
}

func TestAppendsCarryTheWallClock(t *testing.T) {
	w := newWorld(t, 1)
	old := record(0, "k", w.gradient())
	old.Topic, old.Timestamp = w.input(), time.Now().Add(-48*time.Hour)
	w.must(w.client.ProduceSync(t.Context(), old).FirstErr())
	w.run()
	if age := time.Since(w.read(w.points())[0][0].Timestamp); age > time.Hour {
		t.Errorf("the point is stamped %v ago, so the broker would expire its producer", age)
	}
}

func TestNoRecordWedgesAPartition(t *testing.T) {
	w := newWorld(t, 1)
	small := map[string]string{"max.message.bytes": "4096"}
	w.createTopic(w.points(), small)
	w.createTopic(w.rejected(), small)
	w.model = "{set: {type: ball, radius: 1}}"
	huge := bytes.Repeat([]byte("x"), 100_000)
	w.send(
		&kgo.Record{Key: []byte("k"), Value: huge},
		&kgo.Record{Key: huge, Value: []byte(w.gradient())},
		&kgo.Record{Key: []byte("k"), Value: []byte("{"), Headers: []kgo.RecordHeader{{Key: "h", Value: huge}}},
		record(0, "wide", `{"gradient":[`+strings.Repeat("0.37,", 999)+`1]}`),
	)
	w.steps(0, "k", 1000)
	w.run()
	letters := w.read(w.rejected())[0]
	if len(letters) != 4 || len(w.read(w.points())[0]) != 1000 {
		t.Fatalf("%d dead letters and %d points", len(letters), len(w.read(w.points())[0]))
	}
	if header(letters[0], "ogd-truncated") != "100000" || !bytes.HasPrefix(huge, letters[0].Value) || header(letters[3], "ogd-reason") != "output_too_large" {
		t.Errorf("the first dead letter has %q, and the last %q", letters[0].Headers, letters[3].Headers)
	}
}

func TestTheProducerIsStoredBeforeItsFirstUse(t *testing.T) {
	w := fakeWorld(t)
	w.steps(0, "k", 5)
	held, release := w.holdNextAppend(w.points())
	defer release()
	w.start()
	<-held
	if c, _ := w.checkpoint(0); c.Producer == nil {
		t.Error("the checkpoint has no producer")
	}
}

func TestOneAppendIsInFlight(t *testing.T) {
	w := fakeWorld(t)
	w.start().logged(live, 1)
	fault := w.failAppends(w.points())
	w.steps(0, "k", 1)
	w.must(fault.Wait(w.timeout(), 1))
	w.steps(0, "k", 1)
	time.Sleep(500 * time.Millisecond)
	if mark, _ := w.redis.Client.HGet(t.Context(), w.hash(0), "mark").Int64(); mark != 0 {
		t.Errorf("offset %d is on its way while offset 0 is not acknowledged", mark)
	}
	fault.Remove()
	w.wantExactlyOnce()
}
