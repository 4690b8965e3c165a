package e2e

import "testing"

func TestAKeyOnTwoPartitionsHasOneHome(t *testing.T) {
	w := newWorld(t, 2)
	w.send(record(1, "k", `{"gradient":[1]}`))
	w.run()
	w.steps(0, "k", 5)
	w.run()
	w.steps(1, "k", 5)
	w.steps(1, "other", 1)
	w.run()
	letters := w.read(w.rejected())[1]
	if len(letters) != 6 || header(letters[5], "ogd-reason") != "wrong_partition" || header(letters[5], "ogd-home") != "0" {
		t.Fatalf("%d dead letters, the last with %q", len(letters), letters[len(letters)-1].Headers)
	}
	// Whichever partition is rebuilt first, the key has the same home.
	before := w.published()
	for range 3 {
		w.flushRedis()
		w.run()
	}
	w.wantTrace(w.published(), before)
}

func (w *world) wantStrayRejected() {
	w.t.Helper()
	w.steps(1, "k", 1)
	w.run()
	if letters := w.read(w.rejected())[1]; len(letters) != 1 || header(letters[0], "ogd-home") != "0" {
		w.t.Errorf("the key forked: its other partition has %d dead letters", len(letters))
	}
}

func TestEvictedHomesAreLearntAgain(t *testing.T) {
	w := newWorld(t, 2)
	w.steps(0, "k", 10)
	w.run()
	w.evict("*:homes:*")
	w.wantStrayRejected()
}

func TestAStrayDuringARebuildDoesNotTakeTheKey(t *testing.T) {
	w := newWorld(t, 2)
	w.steps(0, "filler", 30_000)
	w.steps(0, "k", 10)
	w.run()
	w.flushRedis()
	w.loseSnapshots()
	w.wantStrayRejected()
}
