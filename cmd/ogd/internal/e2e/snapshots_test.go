package e2e

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ogd/ogd/internal/checkpoint"
	"github.com/ogd/ogd/internal/kafkaio"
	"github.com/ogd/ogd/internal/snapshot"
	"github.com/ogd/ogd/internal/testenv"
)

const (
	often = ", snapshot_every: 100ms"
	// tinyBatches makes even a small snapshot take many appends.
	tinyBatches = "2048"
)

func (w *world) state() string { return w.name + ".state" }

func (w *world) createStateTopic(maxBytes string) {
	w.createTopic(w.state(), map[string]string{"cleanup.policy": "compact", "max.message.bytes": maxBytes})
}

// loseSnapshots leaves the stream as it is where its state topic cannot be used.
func (w *world) loseSnapshots() {
	w.t.Helper()
	_, err := w.admin.DeleteTopics(w.t.Context(), w.state())
	w.must(err)
	w.reconnect()
}

// snapshotted waits until each checkpoint covers its input, and has a snapshot that does.
func (w *world) snapshotted() {
	w.t.Helper()
	w.caughtUp()
	w.eventually(func() error {
		for p := range int(w.partitions) {
			if c, _ := w.checkpoint(p); c == nil || snapshot.Behind(c) || c.SnapshotFailure != "" {
				return fmt.Errorf("the snapshot of partition %d is behind: %+v", p, c)
			}
		}
		return nil
	})
}

// runAndSnapshot is [world.run] that leaves a snapshot of all that it has done.
func (w *world) runAndSnapshot() {
	w.t.Helper()
	before := w.settings
	w.settings = often
	in := w.start()
	w.snapshotted()
	in.stop()
	w.settings = before
}

// trim removes a partition's records for as long as they are old, as retention
// would. [world.read] goes on returning them.
func (w *world) trim(topic string, old func(*kgo.Record) bool) {
	w.t.Helper()
	all := w.read(topic)
	for p, records := range all {
		count := slices.IndexFunc(records, func(r *kgo.Record) bool { return !old(r) })
		if count < 0 {
			count = len(records)
		}
		if place := (topicPartition{topic, p}); count > len(w.trimmed[place]) {
			w.expire(topic, int32(p), records[count-1].Offset+1)
			w.trimmed[place] = records[:count]
		}
	}
}

// trimToSnapshots removes the input and the dead letters that the last snapshots cover.
func (w *world) trimToSnapshots() {
	w.t.Helper()
	cfg := w.config()
	kafka, err := kafkaio.New(cfg.Kafka, nil)
	w.must(err)
	defer kafka.Close()
	covered := make([]int64, w.partitions)
	for p := range covered {
		m, err := snapshot.Partition{Kafka: kafka, Stream: cfg.Streams[streamIndex], Index: p}.Find(w.timeout())
		if w.must(err); m != nil {
			covered[p] = m.Offset
		}
	}
	w.trim(w.input(), func(r *kgo.Record) bool { return r.Offset < covered[r.Partition] })
	w.trim(w.rejected(), func(r *kgo.Record) bool {
		answers, _ := strconv.ParseInt(header(r, "ogd-offset"), 10, 64)
		return answers < covered[r.Partition]
	})
}

// loseAllButSnapshots leaves only what a recovery from snapshots needs.
func (w *world) loseAllButSnapshots() {
	w.t.Helper()
	w.trimToSnapshots()
	w.flushRedis()
}

func (w *world) stateBytes() (size int) {
	for _, r := range slices.Concat(w.read(w.state())...) {
		size += len(r.Value)
	}
	return size
}

// onStateAppend calls do before kfake handles each append to the state topic.
func (w *world) onStateAppend(do func()) {
	w.kafka.Fake.ControlKey(int16(kmsg.Produce), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if request.(*kmsg.ProduceRequest).Topics[0].Topic == w.state() {
			do()
		}
		return nil, nil, false
	})
}

func TestTheFirstSnapshotOutlastsRedisAndTheInput(t *testing.T) {
	w := newWorld(t, 2)
	w.sendTraffic(400)
	in := w.start()
	w.eventually(func() error {
		for p := range 2 {
			if c, _ := w.checkpoint(p); c == nil || c.Snapshot.Offset == 0 {
				return fmt.Errorf("partition %d has no snapshot", p)
			}
		}
		return nil
	})
	w.sendTraffic(400)
	w.caughtUp()
	w.eventually(func() error {
		if in.metric("ogd_snapshot_age_seconds", "") == 0 {
			return fmt.Errorf("the snapshots have no age")
		}
		return nil
	})
	wantText(t, w.ogd(0, "check"), "snapshots: the oldest was taken")
	w.loseAllButSnapshots()
	w.sendTraffic(400)
	w.wantExactlyOnce()
}

func TestSnapshotsHoldOnlyWhatChangedAndOldOnesAreDeleted(t *testing.T) {
	w := fakeWorld(t)
	w.settings = often
	w.createTopic(w.points(), nil)
	w.send(w.traffic(3000, 1000)...)
	in := w.start()
	w.snapshotted()
	before := w.stateBytes()
	w.steps(0, "key-1", 1)
	w.send(record(0, "key-2", `{"op":"delete"}`))
	w.snapshotted()
	if added := w.stateBytes() - before; added > before/20 {
		t.Errorf("two keys added %d bytes to %d", added, before)
	}
	in.stop()
	w.loseAllButSnapshots()
	for range 3 {
		w.send(w.traffic(500, 1000)...)
		w.runAndSnapshot()
	}
	w.kafka.Fake.Compact()
	if left := w.stateBytes(); left > 3*before {
		t.Errorf("%d bytes are left of snapshots of %d", left, before)
	}
	w.loseAllButSnapshots()
	w.send(w.traffic(3000, 1000)...)
	w.start()
	w.wantExactlyOnce()
}

func TestASnapshotThatIsCutShortHarmsNoOther(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "paused": syscall.SIGSTOP} {
		t.Run(name, func(t *testing.T) {
			w := fakeWorld(t)
			w.settings = often
			w.createTopic(w.points(), nil)
			w.createStateTopic(tinyBatches)
			w.send(w.traffic(600, 200)...)
			w.runAndSnapshot()
			w.send(w.traffic(600, 200)...)

			var appends atomic.Int32
			first := w.spawn(w.newLog())
			w.onStateAppend(func() {
				if appends.Add(1) == 3 {
					first.signal(signal)
				}
			})
			w.eventually(func() error {
				if appends.Load() < 3 {
					return fmt.Errorf("no snapshot has begun")
				}
				return nil
			})
			if signal == syscall.SIGSTOP {
				// It wakes to finish a snapshot that is older than its successor's.
				w.send(w.traffic(600, 200)...)
				w.runAndSnapshot()
				w.trimToSnapshots()
				first.signal(syscall.SIGCONT)
				w.send(w.traffic(10, 200)...)
				w.caughtUp()
			}
			first.kill()
			w.kafka.Fake.Compact()
			w.loseAllButSnapshots()
			w.send(w.traffic(600, 200)...)
			w.start()
			w.wantExactlyOnce()
		})
	}
}

func TestAKeyInPartsOutgrowsTheStateTopicsRecords(t *testing.T) {
	w := newWorld(t, 1)
	w.model = "{sparse: true, loss: {type: logistic}}"
	w.createStateTopic(tinyBatches)
	w.sendWords("paged", 0, 3000)
	w.sendWords("whole", 0, 900)
	w.runAndSnapshot()
	w.loseAllButSnapshots()
	w.sendWords("paged", 2000, 3100)
	w.sendWords("whole", 800, 950)
	w.start()
	w.wantExactlyOnce()
}

func TestASnapshotKeepsTheHomesOfDeletedKeys(t *testing.T) {
	w := newWorld(t, 2)
	w.steps(0, "k", 5)
	w.send(record(0, "k", `{"op":"delete"}`))
	w.runAndSnapshot()
	w.loseAllButSnapshots()
	w.wantStrayRejected()
}

func TestARebuildNeedsNoDeadLetterToKnowAStray(t *testing.T) {
	for name, snapshots := range map[string]bool{"from a snapshot": true, "from nothing": false} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 2)
			w.sendTraffic(50)
			w.runAndSnapshot()
			older := w.dumpRedis()
			// The stray's partition is the quicker to rebuild.
			w.steps(0, "filler", 5000)
			w.steps(0, "k", 5)
			w.run()
			w.steps(1, "k", 1)
			w.run()
			want, before := w.lastPoint("k"), w.published()
			w.trim(w.rejected(), func(*kgo.Record) bool { return true })
			for _, left := range []dump{nil, older} {
				if !snapshots {
					w.loseSnapshots()
				}
				w.restoreRedis(left)
				w.run()
				w.wantTrace(w.published(), before)
			}
			w.start()
			w.wantPoint(w.ask(0, "k"), want)
		})
	}
}

func TestAnOlderDumpGivesWayToASnapshot(t *testing.T) {
	w := newWorld(t, 2)
	w.sendTraffic(200)
	w.run()
	older := w.dumpRedis()
	w.sendTraffic(200)
	w.runAndSnapshot()
	w.trimToSnapshots()
	w.restoreRedis(older)
	w.sendTraffic(200)
	w.start()
	w.wantExactlyOnce()
}

func TestTheResultOfACommandOutlastsRedis(t *testing.T) {
	w := newWorld(t, 2)
	for _, key := range []string{"adopted", "deleted", "waiting", "late"} {
		w.steps(0, key, 10)
	}
	w.run()
	adopted, waiting, late := w.lastPoint("adopted"), w.lastPoint("waiting"), w.lastPoint("late")
	w.must(w.rehome())
	w.loseAllButSnapshots()
	w.send(record(1, "adopted", `{"op":"get"}`), record(1, "deleted", `{"op":"delete"}`))
	w.runAndSnapshot()
	w.send(record(1, "late", `{"op":"get"}`))
	w.run()

	w.loseAllButSnapshots()
	w.run()
	if keys := bytes.Count(w.export(), []byte(`"state":`)); keys != 3 {
		t.Errorf("there are %d keys", keys)
	}
	// The partition's snapshot lacks the key that it adopted last, and so do the homeless keys.
	w.evict(w.hash(1))
	w.start()
	w.wantPoint(w.ask(1, "adopted"), adopted)
	w.wantPoint(w.ask(1, "late"), late)
	w.evict("*:unsettled")
	w.wantPoint(w.ask(0, "waiting"), waiting)
	if p := w.ask(1, "deleted"); p.Round != 1 {
		t.Errorf("the deleted key is at %v", p)
	}

	moved := worldOn(t, w.kafka, testenv.Redis(t), "moved", 3)
	moved.must(moved.importBackup(w.export()))
	moved.flushRedis()
	moved.start()
	moved.wantPoint(moved.ask(2, "waiting"), waiting)
}

func TestARebuildAcrossAnUpgradeIsWaived(t *testing.T) {
	w := newWorld(t, 1)
	w.steps(0, "k", 10)
	w.runAndSnapshot()
	w.steps(0, "k", 10)
	older := w.dumpRedis()
	w.run()
	// Under this checkpoint, the last ten events give other points than were published.
	w.restoreRedis(older)
	w.editCheckpoint(func(c *checkpoint.Checkpoint) { c.Models[0].Model.Set.Radius, c.Build = 2, "another" })
	tool, _ := w.tool()
	w.must(tool.Import(w.timeout(), bytes.NewReader(w.export())))
	w.loseAllButSnapshots()
	in := w.start()
	if p := w.ask(0, "k"); p.Round != 21 || in.metric("ogd_checksum_waivers_total", "") != 1 {
		t.Errorf("got %v after %v waivers", p, in.metric("ogd_checksum_waivers_total", ""))
	}
	// The new build takes a snapshot of its own at once, whatever the interval.
	w.eventually(func() error {
		if c, _ := w.checkpoint(0); c.Snapshot.Build != c.Build {
			return fmt.Errorf("the snapshot is of build %q", c.Snapshot.Build)
		}
		return nil
	})
}

func TestAStreamRunsLoudlyWithoutItsStateTopic(t *testing.T) {
	w := fakeWorld(t)
	w.settings = often
	var allowed atomic.Bool
	w.kafka.Fake.ControlKey(int16(kmsg.CreateTopics), func(request kmsg.Request) (kmsg.Response, error, bool) {
		w.kafka.Fake.KeepControl()
		topic := request.(*kmsg.CreateTopicsRequest).Topics[0].Topic
		response := request.ResponseKind().(*kmsg.CreateTopicsResponse)
		response.Topics = []kmsg.CreateTopicsResponseTopic{{Topic: topic, ErrorCode: kerr.TopicAuthorizationFailed.Code}}
		return response, nil, topic == w.state() && !allowed.Load()
	})
	w.sendTraffic(200)
	in := w.start()
	in.logged("Redis may hold the only copy", 1)
	w.sendTraffic(200)
	w.wantExactlyOnce()
	in.ready()
	wantText(t, w.ogd(1, "check"), "could not take one", w.state(), "ACLs")
	if in.metric("ogd_snapshot_failures_total", "") == 0 {
		t.Error("the metric shows no failure")
	}
	allowed.Store(true)
	w.snapshotted()

	// A topic that is deleted is made and filled again, though no key changes.
	c, _ := w.checkpoint(0)
	w.loseSnapshots()
	w.eventually(func() error {
		if now, _ := w.checkpoint(0); now.Snapshot.Topic == "" || now.Snapshot.Topic == c.Snapshot.Topic {
			return fmt.Errorf("the snapshot is still in %q", now.Snapshot.Topic)
		}
		return nil
	})
	w.loseAllButSnapshots()
	w.sendTraffic(200)
	w.wantExactlyOnce()
}

func TestASnapshotWithMissingRecordsIsNotUsed(t *testing.T) {
	w := newWorld(t, 1)
	w.createTopic(w.state(), map[string]string{"max.message.bytes": tinyBatches})
	w.send(w.traffic(300, 100)...)
	w.runAndSnapshot()
	wantText(t, w.ogd(1, "check"), w.state()+" is not compacted")
	c, _ := w.checkpoint(0)
	w.expire(w.state(), 0, c.Snapshot.From+1)
	w.flushRedis()
	w.send(w.traffic(300, 100)...)
	in := w.start()
	w.wantExactlyOnce()
	if !strings.Contains(in.log.String(), "records are gone") {
		t.Error("the log does not say that the snapshot was incomplete")
	}
}

func TestAShortRetentionBringsSnapshotsForward(t *testing.T) {
	w := newWorld(t, 1)
	w.name += "2"
	w.createTopic(w.input(), map[string]string{"retention.ms": "4000"})
	w.start()
	for range 2 {
		w.sendTraffic(20)
		w.snapshotted()
	}
}
