package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// sendWords gives a sparse key an example with the words from one number up to another.
func (w *world) sendWords(key string, from, to int) {
	var words strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&words, `,"word%d":1`, i)
	}
	w.send(record(0, key, `{"label":1,"features":{`+words.String()[1:]+`}}`))
}

// storedParts returns the fields of partition 0 that hold parts of the key "big".
func (w *world) storedParts() (fields []string) {
	for field := range w.dumpRedis()[w.hash(0)] {
		if strings.HasPrefix(field, "p:") && strings.HasSuffix(field, ":big") {
			fields = append(fields, field)
		}
	}
	return fields
}

func TestAKeyInPartsPassesThroughTheAPIAndTheStateCommands(t *testing.T) {
	w := newWorld(t, 1)
	w.model = "{sparse: true, loss: {type: logistic}}"
	w.sendWords("big", 0, 3000)
	in := w.start()
	w.caughtUp()
	path := "/v1/streams/" + w.name
	if status, body := in.get(path + "/keys"); status != http.StatusOK || strings.Count(body, `"key"`) != 1 || !strings.Contains(body, "word2999") {
		t.Errorf("the list of keys gives %d: %.200s", status, body)
	}
	if keys, parts := in.metric("ogd_keys", ""), len(w.storedParts()); keys != 1 || parts < 3000/8 {
		t.Errorf("there are %v keys and %d parts", keys, parts)
	}
	in.stop()

	backup := w.export()
	w.sendWords("big", 2990, 3010)
	w.flushRedis()
	w.must(w.importBackup(backup))
	w.run()
	w.ogd(0, "state", "rehome")
	if left := w.storedParts(); len(left) > 0 {
		t.Errorf("a rehome left %d parts", len(left))
	}
	w.sendWords("big", 5, 25)
	w.run()
	w.wantTrace(w.published(), w.expected(w.read(w.input())))

	w.must(w.redis.Client.HDel(t.Context(), w.hash(0), w.storedParts()[0]).Err())
	w.sendWords("big", 0, 1)
	w.loseSnapshots()
	w.start()
	w.wantStopped(0, `key "big" is corrupt`, "is missing")
	w.resume()
	w.caughtUp()
	if left := w.storedParts(); len(left) > 0 {
		t.Errorf("a resume left %d parts", len(left))
	}
}
