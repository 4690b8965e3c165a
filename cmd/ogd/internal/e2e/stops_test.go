package e2e

import (
	"net/http"
	"testing"

	"github.com/ogd/ogd/internal/checkpoint"
	"github.com/ogd/ogd/internal/stream"
)

func TestInputLostToRetentionStopsOnlyItsPartition(t *testing.T) {
	w := newWorld(t, 2)
	w.steps(0, "k", 10)
	w.run()
	want := w.lastPoint("k")
	w.crashAfter(func() { w.steps(0, "k", 10) })
	w.steps(0, "k", 10)
	w.expire(w.input(), 0, 30)
	w.loseSnapshots()
	in := w.start()
	w.wantStopped(0, "offsets 10 to 29 were lost to retention", "ogd state resume")
	w.ask(1, "other")
	in.awaitReadiness(http.StatusServiceUnavailable)
	if in.metric("ogd_partition_stopped", "") != 1 {
		t.Error("the metric does not show one stopped partition")
	}
	wantText(t, w.ogd(1, "check"), "partition 0: stopped: [input_expired]", "retention")
	_, status := in.get("/v1/streams")
	wantText(t, status, `"stop_code":"input_expired","stopped":"input offsets 10 to 29`)

	wantText(t, w.ogd(0, "state", "resume"), "offsets 20 to 29 are lost", "offsets 10 to 19 were answered")
	w.wantPoint(w.ask(0, "k"), want)
	in.ready()
}

func TestRedisTheInputAndTheSnapshotsAreAllLost(t *testing.T) {
	w := newWorld(t, 1)
	w.steps(0, "k", 20)
	w.run()
	w.expire(w.input(), 0, 10)
	w.flushRedis()
	w.loseSnapshots()
	w.start()
	w.wantStopped(0, "[state_lost]", "no snapshot", "below offset 10 is gone")
	wantText(t, w.resume(), "Its keys are lost", "goes on from input offset 10")
	// What resume made cannot be made again from the input, but it has a snapshot.
	w.flushRedis()
	if p := w.ask(0, "k"); p.Round != 11 || len(w.read(w.points())[0]) != 21 {
		t.Errorf("the key is at %v, among %d records", p, len(w.read(w.points())[0]))
	}
}

func TestAResumeGoesOnFromASnapshotThatTheInputHasLeftBehind(t *testing.T) {
	w := newWorld(t, 1)
	w.steps(0, "k", 10)
	w.runAndSnapshot()
	w.steps(0, "k", 10)
	w.run()
	w.expire(w.input(), 0, 13)
	w.flushRedis()
	w.start()
	w.wantStopped(0, "[input_expired]")
	wantText(t, w.resume(), "offsets 10 to 12 were answered")
	w.wantRound("k", 18)
}

func TestARebuildThatDiffersStops(t *testing.T) {
	w := newWorld(t, 1)
	w.sendTraffic(100)
	w.run()
	before := w.published()
	w.flushRedis()
	w.loseSnapshots()
	// Another group has no history of models, and this one rejects every event.
	w.group, w.model = w.group+"2", "{dimension: 2, set: {type: simplex}}"
	in := w.start()
	w.wantStopped(0, "a rebuild from the input does not give")
	in.stop()
	w.wantTrace(w.published(), before)
	w.model = ballModel
	w.sendTraffic(100)
	w.start()
	w.wantExactlyOnce()
}

func TestACorruptValueIsRepairedFromASnapshotOrStops(t *testing.T) {
	for field, message := range map[string]string{"k:k": `key "k" is corrupt`, "position": "checkpoint is corrupt", "models": "checkpoint is corrupt"} {
		t.Run(field, func(t *testing.T) {
			w := newWorld(t, 1)
			damage := func() {
				stored := w.dumpRedis()
				value := []byte(stored[w.hash(0)][field])
				value[len(value)/2] ^= 1
				stored[w.hash(0)][field] = string(value)
				w.restoreRedis(stored)
				w.steps(0, "k", 1)
			}
			w.steps(0, "k", 10)
			w.runAndSnapshot()
			damage()
			w.run()
			w.wantExactlyOnce()

			damage()
			w.loseSnapshots()
			w.start()
			w.wantStopped(0, "[state_corrupt]", message)
			wantText(t, w.resume(), "again")
			w.ask(0, "k")
		})
	}
}

func TestARecreatedTopicStops(t *testing.T) {
	for name, topic := range map[string]func(*world) string{"input": (*world).input, "output": (*world).points} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 1)
			w.steps(0, "k", 10)
			w.start()
			w.caughtUp()
			want := w.lastPoint("k")
			w.recreateTopic(topic(w))
			w.steps(0, "other", 20)
			w.wantStopped(0, name+" topic was recreated")
			w.resume()
			w.wantPoint(w.ask(0, "k"), want)
			if p := w.lastPoint("other"); p.Round != 21 {
				t.Errorf("the events sent meanwhile gave %v", p)
			}
		})
	}
}

func TestAnotherProducersRecordStops(t *testing.T) {
	for name, running := range map[string]bool{"between runs": false, "while running": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 1)
			w.sendTraffic(100)
			in := w.start()
			w.caughtUp()
			if !running {
				in.stop()
			}
			w.produce(w.points(), record(0, "stray", "record"))
			w.sendTraffic(100)
			if !running {
				w.start()
			}
			w.wantStopped(0, w.points(), "ogd state resume")
			w.resume()
			w.sendTraffic(100)
			w.caughtUp()
			// Nothing is lost or repeated.
			got, ours := w.published(), []string{}
			for _, line := range got["points of partition 0"] {
				if line[0] != ' ' {
					ours = append(ours, line)
				}
			}
			got["points of partition 0"] = ours
			w.wantTrace(got, w.expected(w.read(w.input())))
		})
	}
}

func TestAnotherGroupStopsAndLeavesTheFirstAlone(t *testing.T) {
	w := newWorld(t, 1)
	w.sendTraffic(100)
	first := w.start()
	w.caughtUp()
	w.group += "2"
	w.start().logged("belongs to another consumer group", 1)
	w.sendTraffic(100)
	w.wantExactlyOnce()
	wantText(t, w.ogd(1, "state", "resume"), "still runs")
	first.stop()
	wantText(t, w.resume(), "Nothing is lost")
	w.sendTraffic(100)
	w.wantExactlyOnce()
}

func TestResumeAnswersNothingTwice(t *testing.T) {
	w := newWorld(t, 1)
	w.createTopic(w.points(), nil)
	w.steps(0, "k", 20)
	w.run()
	w.expire(w.input(), 0, 10)
	w.expire(w.points(), 0, -1)
	w.flushRedis()
	w.loseSnapshots()
	w.start()
	w.wantStopped(0, "ogd state resume")
	w.resume()
	w.caughtUp()
	if end := w.ends(w.points())[0]; end != 20 {
		t.Errorf("20 events have had %d points", end)
	}
}

func TestATopicThatEndsBelowTheCheckpointStops(t *testing.T) {
	for message, edit := range map[string]func(*checkpoint.Checkpoint){
		"records were published": func(c *checkpoint.Checkpoint) { c.Outputs[stream.Points].End++ },
		"below the checkpoint":   func(c *checkpoint.Checkpoint) { c.Offset++ },
	} {
		t.Run(message, func(t *testing.T) {
			w := newWorld(t, 1)
			w.steps(0, "k", 10)
			w.run()
			w.editCheckpoint(edit)
			w.start()
			w.wantStopped(0, message)
		})
	}
}
