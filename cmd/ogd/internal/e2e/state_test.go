package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/ogd/ogd/internal/checkpoint"
	"github.com/ogd/ogd/internal/testenv"
)

func (w *world) export() []byte {
	w.t.Helper()
	var backup bytes.Buffer
	tool, _ := w.tool()
	w.must(tool.Export(w.timeout(), &backup))
	return backup.Bytes()
}

func (w *world) importBackup(backup []byte) error {
	tool, _ := w.tool()
	return tool.Import(w.timeout(), bytes.NewReader(backup))
}

func TestABackupOfARunningStreamRestoresExactly(t *testing.T) {
	w := newWorld(t, 2)
	w.sendTraffic(400)
	in := w.start()
	w.caughtUp()
	file := filepath.Join(t.TempDir(), "backup.jsonl")
	wantText(t, w.ogd(0, "state", "export", file), "Exported")
	exported := w.ends(w.input())
	wantText(t, w.ogd(1, "state", "import", file), "is running")
	w.sendTraffic(400)
	w.caughtUp()
	in.stop()
	w.sendTraffic(400)
	want := w.expected(w.read(w.input()))

	w.flushRedis()
	for p, offset := range exported {
		w.expire(w.input(), int32(p), offset)
	}
	w.ogd(0, "state", "import", file)
	w.run()
	w.wantTrace(w.published(), want)
}

func TestABackupMovesToOtherTopics(t *testing.T) {
	w := newWorld(t, 1)
	w.steps(0, "k", 10)
	w.run()
	backup := w.export()
	w.steps(0, "k", 1)
	w.run()
	events := w.read(w.input())[0]

	moved := worldOn(t, w.kafka, testenv.Redis(t), "moved", 3)
	moved.steps(1, "resident", 4)
	moved.run()
	resident := moved.lastPoint("resident")
	moved.must(moved.importBackup(backup))
	moved.must(moved.importBackup(backup))
	in := moved.start()
	if status, body := in.get("/v1/streams/" + moved.name + "/keys/k"); status != http.StatusOK {
		t.Errorf("before its first event, the key gives %d: %s", status, body)
	}
	moved.send(record(2, "k", string(events[10].Value)))
	moved.wantPoint(moved.ask(2, "k"), w.lastPoint("k"))
	moved.wantPoint(moved.ask(1, "resident"), resident)
}

func TestADamagedBackupChangesNothing(t *testing.T) {
	w := newWorld(t, 2)
	w.sendTraffic(100)
	w.run()
	backup, before := w.export(), fmt.Sprint(w.dumpRedis())
	lines := bytes.SplitAfter(backup, []byte("\n"))
	for message, damaged := range map[string][]byte{
		"not one that ogd state export wrote": []byte("a,b\n1,2\n"),
		"cut short":                           bytes.Join(lines[:len(lines)-2], nil),
		"should hold":                         bytes.Replace(backup, lines[2], nil, 1),
		"line 3 of the backup is damaged":     bytes.Replace(backup, lines[2], []byte("{\n"), 1),
		`key "kay-`:                           bytes.Replace(backup, []byte(`"key-`), []byte(`"kay-`), 1),
		"later release":                       bytes.Replace(backup, []byte(`"ogd_state":2`), []byte(`"ogd_state":3`), 1),
	} {
		wantText(t, fmt.Sprint(w.importBackup(damaged)), message)
	}
	if fmt.Sprint(w.dumpRedis()) != before {
		t.Error("Redis changed")
	}
}

func TestMorePartitionsStopTheStreamUntilARehome(t *testing.T) {
	w := newWorld(t, 2)
	w.steps(0, "mover", 10)
	w.steps(1, "stayer", 10)
	w.crashAfter(func() { w.steps(0, "mover", 10) })
	mover, stayer := w.lastPoint("mover"), w.lastPoint("stayer")
	grown, err := w.admin.UpdatePartitions(t.Context(), 3, w.input())
	w.must(err)
	w.must(grown.Error())
	w.partitions = 3
	w.ends(w.input())
	w.reconnect()
	tool, _ := w.tool()
	wantText(t, fmt.Sprint(tool.Rehome(w.timeout())), "does not cover")

	w.send(record(2, "mover", `{"op":"get"}`))
	in := w.start()
	for p := range 3 {
		w.wantStopped(p, "ogd state rehome")
	}
	wantText(t, w.ogd(0, "state", "rehome"), "Partitions: 3", "Keys: 2")
	w.wantPoint(w.ask(2, "mover"), mover)
	w.wantPoint(w.ask(1, "stayer"), stayer)

	// A key that was adopted and is deleted does not come back.
	w.send(record(2, "mover", `{"op":"delete"}`))
	w.caughtUp()
	in.stop()
	w.start()
	if p := w.ask(2, "mover"); p.Round != 1 {
		t.Errorf("the deleted key is at %v", p)
	}
}

func TestACommandThatWasCutShortStopsThePartition(t *testing.T) {
	w := newWorld(t, 1)
	w.steps(0, "k", 10)
	w.run()
	want := w.lastPoint("k")
	w.editCheckpoint(func(c *checkpoint.Checkpoint) { c.Unfinished = "rehome" })
	w.start()
	w.wantStopped(0, "ogd state rehome has not finished")
	w.ogd(0, "state", "rehome")
	w.wantPoint(w.ask(0, "k"), want)
}

func (w *world) rehome() error {
	tool, _ := w.tool()
	return tool.Rehome(w.timeout())
}

func TestFewerPartitionsKeepTheirKeys(t *testing.T) {
	w := newWorld(t, 2)
	w.steps(1, "k", 10)
	w.run()
	want := w.lastPoint("k")
	w.partitions = 1
	w.recreateTopic(w.input())
	w.start()
	w.wantStopped(0, "recreated")
	w.resume()
	w.wantStopped(0, "ogd state rehome")
	w.must(w.rehome())
	w.wantPoint(w.ask(0, "k"), want)
}

func TestAnImportOnTheSameInputLearnsNothingTwice(t *testing.T) {
	w := newWorld(t, 1)
	w.steps(0, "k", 10)
	w.run()
	want, backup := w.lastPoint("k"), w.export()
	w.flushRedis()
	w.recreateTopic(w.points())
	w.must(w.importBackup(backup))
	w.start()
	w.wantPoint(w.ask(0, "k"), want)
}

func TestABackupTakenAfterAResumeRestores(t *testing.T) {
	w := newWorld(t, 1)
	w.steps(0, "k", 10)
	w.send(record(0, "k", "{"))
	w.run()
	w.expire(w.input(), 0, 5)
	w.flushRedis()
	w.loseSnapshots()
	in := w.start()
	w.wantStopped(0, "ogd state resume")
	w.resume()
	w.ask(0, "k")
	in.stop()
	backup := w.export()
	w.flushRedis()
	w.must(w.importBackup(backup))
	w.steps(0, "k", 1)
	w.start()
	w.wantRound("k", 7)
}

func TestARestoreForgetsLaterHomelessKeys(t *testing.T) {
	w := newWorld(t, 1)
	w.steps(0, "k", 10)
	w.run()
	backup := w.export()
	w.steps(0, "later", 10)
	w.run()
	w.must(w.rehome())
	w.must(w.importBackup(backup))
	w.steps(0, "k", 1)
	w.start()
	w.wantRound("k", 12)
}

func TestEvictedHomelessKeysWithNoSnapshotStopTheStream(t *testing.T) {
	w := newWorld(t, 1)
	w.steps(0, "k", 10)
	w.run()
	w.must(w.rehome())
	w.evict("*:unsettled")
	w.loseSnapshots()
	w.start()
	w.wantStopped(0, "lost keys that were waiting for a home")
	w.resume()
	w.ask(0, "k")
}

func TestARollbackPastAnImportStops(t *testing.T) {
	w := newWorld(t, 1)
	w.steps(0, "k", 10)
	w.run()
	moved := worldOn(t, w.kafka, w.redis, "moved", 1)
	moved.run()
	older := moved.dumpRedis()
	moved.must(moved.importBackup(w.export()))
	moved.run()
	moved.restoreRedis(older)
	moved.start()
	moved.wantStopped(0, "gone back to before an import")
	moved.must(moved.importBackup(w.export()))
	moved.wantPoint(moved.ask(0, "k"), w.lastPoint("k"))
}

func TestACorruptKeyDoesNotWedgeARehome(t *testing.T) {
	w := newWorld(t, 2)
	w.steps(0, "k", 10)
	w.runAndSnapshot()
	want := w.lastPoint("k")
	w.must(w.redis.Client.HSet(t.Context(), w.hash(0), "k:k", "not a state at all").Err())
	wantText(t, fmt.Sprint(w.rehome()), "corrupt", "ogd state resume")
	w.resume()
	w.run()
	w.must(w.rehome())
	w.start()
	w.wantPoint(w.ask(1, "k"), want)
}

// The file was written by the first release, and must never be written again.
func TestTheFirstFormatStillOpens(t *testing.T) {
	w := newWorld(t, 1)
	w.model = "{dimension: 3, set: {type: ball, radius: 1}, rule: {type: adaptive}}" // that release's default
	backup, err := os.ReadFile("testdata/backup-v1.jsonl")
	w.must(err)
	w.must(w.importBackup(backup))
	w.send(record(0, "k", `{"gradient":[0,0,4]}`))
	w.start()
	// One step of [3,0,0] went before, so Q is 25, and the step 2/√50.
	w.wantPoint(w.ask(0, "k"), point{Round: 3, Point: []float64{-0.6622661785325219, 0, -0.7492686492653552}})
}
