package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/internal/testenv"
)

const sharedModel = "{loss: {type: squared}, shared: true}"

// sendExamples sends rows of many small keys, whose labels are about 10 + 3x.
func (w *world) sendExamples(count int) {
	records := make([]*kgo.Record, count)
	for i := range records {
		key, x := w.rng.IntN(200), w.rng.NormFloat64()
		value := fmt.Sprintf(`{"features":[%g],"label":%g}`, x, 10+3*x+w.rng.NormFloat64())
		if w.rng.IntN(4) == 0 {
			value = fmt.Sprintf(`{"op":"predict","features":[%g]}`, x)
		}
		records[i] = record(int32(key)%w.partitions, fmt.Sprint("key-", key), value)
	}
	w.send(records...)
}

// wantPooledAnswer checks that a query for a key gets about what all the keys have taught.
func (w *world) wantPooledAnswer(key string) float64 {
	w.t.Helper()
	var ask event.Event
	w.must(ask.Decode(event.JSON, []byte(key), []byte(`{"op":"predict","features":[1]}`)))
	text, err := w.reader().Answer(w.timeout(), w.name, &ask)
	w.must(err)
	var out struct{ Prediction float64 }
	w.must(json.Unmarshal(text, &out))
	if math.Abs(out.Prediction-13) > 1.5 {
		w.t.Errorf("key %s predicts %v, want about 13", key, out.Prediction)
	}
	return out.Prediction
}

func TestTheCommonModelSurvivesFaults(t *testing.T) {
	t.Parallel()
	s := &storm{dice: rand.New(rand.NewPCG(*faultSeed, 0)), world: worldOn(t, testenv.Kafka(t), testenv.RealRedis(t), "shared", 2)}
	s.model, s.log = sharedModel, s.newLog()
	s.sendSome = func() { s.sendExamples(1 + s.rng.IntN(12)) }
	s.processes = []*process{s.spawn(s.log)}
	for _, fault := range faults {
		if slices.Contains([]string{"kill -9", "Redis restart", "Redis rollback", "Redis flush"}, fault.name) {
			s.awaitProgress()
			fault.inject(s)
		}
	}
	s.awaitProgress()
	s.wantExactlyOnce()
}

func TestTheCommonModelSurvivesABackupAndARehome(t *testing.T) {
	w := newWorld(t, 2)
	w.model = sharedModel
	w.sendExamples(600)
	w.run()
	w.wantPooledAnswer("unknown")
	backup, before := w.export(), w.wantPooledAnswer("key-1")

	moved := worldOn(t, w.kafka, testenv.Redis(t), "moved", 1)
	moved.model = sharedModel
	moved.must(moved.importBackup(backup))
	if got := moved.wantPooledAnswer("key-1"); got != before {
		t.Errorf("in another stream the key predicts %v, want %v", got, before)
	}

	w.flushRedis()
	w.must(w.importBackup(backup))
	w.must(w.rehome())
	w.sendExamples(300)
	w.run()
	w.wantExactlyOnce()
}
