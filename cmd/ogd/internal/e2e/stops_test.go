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
	w.crashAfter(func() { w.steps(0, "k", 10) })
	want := w.lastPoint("k")
	w.steps(0, "k", 10)
	w.expire(w.input(), 0, 30)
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

	wantText(t, w.ogd(0, "state", "resume"), "offsets 20 to 29 are lost", "last published point")
	w.wantPoint(w.ask(0, "k"), want)
	in.ready()
}

func TestRedisAndTheInputAreBothLost(t *testing.T) {
	w := newWorld(t, 1)
	w.steps(0, "k", 20)
	w.steps(0, "deleted", 3)
	w.send(record(0, "deleted", `{"op":"delete"}`))
	w.run()
	want := w.lastPoint("k")
	w.expire(w.input(), 0, 10)
	w.flushRedis()
	w.start()
	w.wantStopped(0, "Redis has lost the checkpoint", "below offset 10 is gone")
	wantText(t, w.resume(), "goes on from input offset 24")
	w.wantPoint(w.ask(0, "k"), want)
	if p := w.ask(0, "deleted"); p.Round != 1 || len(w.read(w.points())[0]) != 26 {
		t.Errorf("the deleted key is at %v, among %d records", p, len(w.read(w.points())[0]))
	}
	// What resume made cannot be made again from the input.
	w.flushRedis()
	w.wantStopped(0, "cannot be rebuilt from the input")
}

func TestARebuildThatDiffersStops(t *testing.T) {
	w := newWorld(t, 1)
	w.sendTraffic(100)
	w.run()
	before := w.published()
	w.flushRedis()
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

func TestACorruptValueStopsAndIsSeeded(t *testing.T) {
	for field, message := range map[string]string{"k:k": `key "k" is corrupt`, "position": "checkpoint is corrupt", "models": "checkpoint is corrupt"} {
		t.Run(field, func(t *testing.T) {
			w := newWorld(t, 1)
			w.steps(0, "k", 10)
			w.run()
			want := w.lastPoint("k")
			stored := w.dumpRedis()
			value := []byte(stored[w.hash(0)][field])
			value[len(value)/2] ^= 1
			stored[w.hash(0)][field] = string(value)
			w.restoreRedis(stored)
			w.send(record(0, "k", `{"op":"get"}`))
			w.start()
			w.wantStopped(0, message)
			w.resume()
			w.wantPoint(w.ask(0, "k"), want)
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
