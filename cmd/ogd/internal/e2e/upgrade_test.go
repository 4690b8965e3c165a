package e2e

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ogd/ogd/internal/kafkaio"
	"github.com/ogd/ogd/internal/stream"
	"github.com/ogd/ogd/internal/testenv"
)

// deployment is what the first release left in Kafka and Redis. The files in
// testdata were recorded from that release, and must never be written again.
//
// Both have two partitions, whose ball grew from radius 1 to 2 under the default
// rule. In both, Redis is behind the output topics, as after a crash.
type deployment struct {
	// Topics gives each topic's identity, by name.
	Topics  map[string]string
	Records []storedRecord
	Commits []storedCommit // by partition
	Redis   []storedField
}

type storedRecord struct {
	Topic      string
	Partition  int
	Producer   kafkaio.Producer
	Key, Value []byte
	Headers    []kafkaio.Header `json:",omitempty"`
}

type storedCommit struct {
	Offset   int64
	Metadata string
}

type storedField struct {
	Hash         string
	Field, Value []byte
}

const grownBall = "{dimension: 3, set: {type: ball, radius: 2}}"

// releasedWorld puts a recorded deployment on new servers.
func releasedWorld(t *testing.T, file string) *world {
	t.Parallel()
	w := worldOn(t, testenv.FakeKafka(t), testenv.Redis(t), "s", 2)
	w.model = grownBall
	text, err := os.ReadFile("testdata/" + file)
	w.must(err)
	var d deployment
	w.must(json.Unmarshal(text, &d))

	tool, _ := w.tool()
	topics, err := stream.EnsureTopics(t.Context(), tool.Kafka, tool.Stream)
	w.must(err)
	// A broker chooses its topics' ids, so those alone are replaced.
	var pairs []string
	for _, topic := range []kafkaio.Topic{topics.Input, topics.Output, topics.DeadLetter} {
		pairs = append(pairs, d.Topics[topic.Name], stream.Identity(topic))
	}
	newIDs := strings.NewReplacer(pairs...)

	w.appendRecorded(tool.Kafka, d.Records)
	var offsets kadm.Offsets
	for partition, commit := range d.Commits {
		offsets.Add(kadm.Offset{Topic: w.input(), Partition: int32(partition), At: commit.Offset, LeaderEpoch: -1, Metadata: newIDs.Replace(commit.Metadata)})
	}
	w.must(w.admin.CommitAllOffsets(t.Context(), w.group, offsets))
	for _, f := range d.Redis {
		if string(f.Field) == "position" {
			body := []byte(newIDs.Replace(string(f.Value[5:])))
			f.Value = append(binary.BigEndian.AppendUint32([]byte{1}, crc32.Update(1, crc32.MakeTable(crc32.Castagnoli), body)), body...)
		}
		w.must(w.redis.Client.HSet(t.Context(), f.Hash, f.Field, f.Value).Err())
	}
	return w
}

// appendRecorded writes each record under the producer id that first wrote it.
func (w *world) appendRecorded(kafka *kafkaio.Client, records []storedRecord) {
	sequences := map[string]int32{}
	for _, r := range records {
		var batch kafkaio.Batch
		batch.Add(r.Key, r.Value, r.Headers...)
		writer := fmt.Sprint(r.Topic, r.Partition, r.Producer)
		_, err := kafka.Append(w.t.Context(), kafkaio.Partition{Topic: r.Topic, Index: r.Partition}, r.Producer, sequences[writer], &batch)
		w.must(err)
		sequences[writer]++
	}
}

// wantUpgraded checks that the records of both releases together are those of
// one calm run, under the history that each partition now holds.
func (w *world) wantUpgraded() {
	w.t.Helper()
	w.caughtUp()
	want := trace{}
	for partition, input := range w.read(w.input()) {
		c, _ := w.checkpoint(partition)
		if len(c.Models) < 2 || c.Models[0].Rule.Type != "adaptive" || c.Models[1].Rule.Type != "adaptive" || c.Models[1].From == 0 {
			w.t.Fatalf("partition %d has the history %+v", partition, c.Models)
		}
		if format := w.dumpRedis()[w.hash(partition)]["position"][0]; format == 1 {
			w.t.Errorf("partition %d is still in format 1", partition)
		}
		maps.Copy(want, w.expected([][]*kgo.Record{input}, c.Models.Epochs()...))
	}
	got := w.published()
	for name, lines := range got {
		got[name] = slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, `"stray"`) })
	}
	w.wantTrace(got, want)
}

func TestAnUpgradeGoesOnExactlyOnce(t *testing.T) {
	for name, lose := range map[string]func(*world){"from the checkpoint": func(*world) {}, "from the committed metadata": (*world).flushRedis} {
		t.Run(name, func(t *testing.T) {
			w := releasedWorld(t, "crashed-v1.json")
			lose(w)
			w.sendTraffic(200)
			in := w.start()
			w.wantUpgraded()
			if waivers := in.metric("ogd_checksum_waivers_total", ""); waivers != 0 {
				t.Errorf("the replay differed from the release's records %v times", waivers)
			}
		})
	}
}

// Here the release also rehomed the stream, so some keys are still homeless, and
// then stopped partition 1 for a stray record among its points.
func TestAnUpgradeKeepsHomelessKeysAndResumesAStop(t *testing.T) {
	w := releasedWorld(t, "rehomed-v1.json")
	wantText(t, w.ogd(1, "check"), "partition 1: stopped: [other_producer] another producer has written")
	keys := bytes.Count(w.export(), []byte(`"state":`))
	if stored := w.dumpRedis(); keys != countKeys(stored, "") || countKeys(stored, ":unsettled") == 0 {
		t.Errorf("exported %d keys of %d, with %d homeless", keys, countKeys(stored, ""), countKeys(stored, ":unsettled"))
	}
	wantText(t, w.resume(), "Partition 1 had stopped: another producer")
	w.sendTraffic(200)
	w.start()
	w.wantUpgraded()
}

func countKeys(d dump, hashSuffix string) (keys int) {
	for hash, fields := range d {
		for field := range fields {
			if strings.HasSuffix(hash, hashSuffix) && strings.HasPrefix(field, "k:") {
				keys++
			}
		}
	}
	return keys
}
