package e2e

import (
	"encoding/binary"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/ogd/ogd/internal/origin"
	"github.com/ogd/ogd/internal/testenv"
)

// withSources gives the stream a source for each name, and returns their topics,
// which it does not create.
func (w *world) withSources(names ...string) (topics []string) {
	var entries []string
	for _, name := range names {
		topics = append(topics, w.kafka.Name(name))
		entries = append(entries, fmt.Sprintf(`{topic: %s, where: kind != "test", map: {key: shop.id, gradient: step.gradient}}`, w.kafka.Name(name)))
	}
	w.sources = "[" + strings.Join(entries, ", ") + "]"
	return topics
}

// sourceTraffic returns records for [world.withSources]: some to be filtered out,
// some that cannot be mapped, and some whose events the model rejects.
func (w *world) sourceTraffic(count int) []*kgo.Record {
	records := make([]*kgo.Record, count)
	for i := range records {
		kind, step := "sale", w.gradient()
		switch w.rng.IntN(16) {
		case 0:
			kind = "test"
		case 1:
			step = "{}"
		case 2:
			step = "{"
		case 3:
			step = `{"gradient":[1]}`
		}
		value := fmt.Sprintf(`{"kind":%q,"shop":{"id":%d},"step":%s}`, kind, w.rng.IntN(40), step)
		records[i] = record(w.rng.Int32N(w.partitions), strconv.Itoa(w.rng.Int()), value)
	}
	return records
}

// answerable names the records of a source that should each get a point or a dead letter.
func (w *world) answerable(topic string) (names []string) {
	for _, r := range slices.Concat(w.read(topic)...) {
		if !strings.Contains(string(r.Value), `"test"`) {
			names = append(names, fmt.Sprintf("%s/%d/%d", topic, r.Partition, r.Offset))
		}
	}
	return names
}

// wantAnswered waits until each of the source records has been answered, and
// checks that none was answered twice, and no other at all.
func (w *world) wantAnswered(names []string) {
	w.t.Helper()
	w.eventually(func() error {
		w.caughtUp()
		outputs, input := slices.Concat(slices.Concat(w.read(w.points()), w.read(w.rejected()))...), w.read(w.input())
		unanswered := map[string]int{}
		for _, name := range names {
			unanswered[name]++
		}
		for _, r := range outputs {
			offset, _ := strconv.Atoi(header(r, "ogd-offset"))
			var from origin.Origin
			if from.Parse([]byte(header(input[r.Partition][offset], origin.Header))) != nil {
				continue
			}
			name := fmt.Sprintf("%s/%d/%d", from.Topic, from.Partition, from.Offset)
			if unanswered[name]--; unanswered[name] < 0 {
				w.t.Fatalf("source record %s has one answer too many", name)
			}
			told := header(r, "ogd-source-topic") + "/" + header(r, "ogd-source-partition") + "/" + header(r, "ogd-source-offset")
			if reason := header(r, "ogd-reason"); reason == "wrong_partition" || reason != "" && (told != name || header(r, origin.Header) != "") {
				w.t.Fatalf("the dead letter of %s has the headers %q", name, r.Headers)
			}
		}
		if maps.DeleteFunc(unanswered, func(_ string, left int) bool { return left == 0 }); len(unanswered) > 0 {
			return fmt.Errorf("%d source records have no answer, such as %s", len(unanswered), slices.Min(slices.Collect(maps.Keys(unanswered))))
		}
		return nil
	})
}

func (w *world) sourcesGroup() string { return w.group + "." + w.name + ".sources" }

func (w *world) grow(topic string, partitions int32) {
	w.t.Helper()
	_, err := w.admin.UpdatePartitions(w.t.Context(), int(partitions), topic)
	w.must(err)
	w.partitions = partitions
	w.reconnect()
	w.ends(topic)
}

func TestASourceAppearsGrowsAndIsRecreated(t *testing.T) {
	w := newWorld(t, 2)
	topic := w.withSources("sales")[0]
	in := w.start()
	in.ready()
	in.logged("waiting for a source", 1)

	w.partitions = 1
	w.createTopic(topic, map[string]string{"cleanup.policy": "compact"})
	w.produce(topic, w.sourceTraffic(50)...)
	w.wantAnswered(w.answerable(topic))
	w.grow(topic, 5)
	w.produce(topic, w.sourceTraffic(100)...)
	w.partitions = 2
	answered := w.answerable(topic)
	w.wantAnswered(answered)

	w.recreateTopic(topic)
	w.produce(topic, w.sourceTraffic(300)...)
	w.wantAnswered(append(answered, w.answerable(topic)...))
	w.wantExactlyOnce()
	wantText(t, w.ogd(0, "check"), "source "+topic+": of the last 200 records: events", `{"gradient":[`)
	wantText(t, w.ogd(0, "watch", "--rejected", "--to-end"), `"source":"`+topic+"/")
	_, served := in.get("/metrics")
	manual, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "sources.md"))
	w.must(err)
	wantText(t, served, regexp.MustCompile(`ogd_\w+`).FindAllString(string(manual), -1)...)
	for _, result := range []string{"forwarded", "filtered", "unmapped"} {
		if in.metric("ogd_source_records_total", result) == 0 {
			t.Errorf("no record was counted as %s", result)
		}
	}
}

func TestSourceRecordsCountOnceWhenAllProgressIsLost(t *testing.T) {
	w := newWorld(t, 3)
	topic := w.withSources("sales")[0]
	w.createTopic(topic, nil)
	// This key's home is not where the forwarder would put a new one.
	murmur := kafka.Murmur2Balancer{}.Balance(kafka.Message{Key: []byte("7")}, 0, 1, 2)
	w.steps(int32(murmur+1)%3, "7", 1)
	w.run()
	w.produce(topic, w.sourceTraffic(400)...)
	in := w.start()
	w.wantAnswered(w.answerable(topic))
	in.stop()
	forwarded := w.ends(w.input())

	// A backup restores the highest offsets, and so does a rebuild.
	backup := t.TempDir() + "/backup.jsonl"
	w.ogd(0, "state", "export", backup)
	for _, restore := range []bool{false, true} {
		w.flushRedis()
		if restore {
			w.ogd(0, "state", "import", backup)
		}
		_, err := w.admin.DeleteGroup(t.Context(), w.sourcesGroup())
		w.must(err)
		w.produce(topic, w.sourceTraffic(30)...)
		in = w.start()
		w.wantAnswered(w.answerable(topic))
		in.stop()
	}
	w.wantExactlyOnce()
	if now := w.ends(w.input()); now[0] < 3*forwarded[0]-1 {
		t.Errorf("the input went from %v to %v, so the source was not forwarded again", forwarded, now)
	}
}

func TestASourceWithTransactionsAndRetention(t *testing.T) {
	w := newWorld(t, 1)
	topic := w.withSources("sales")[0]
	w.createTopic(topic, nil)
	plain := w.client
	w.client = w.newClient(kgo.TransactionalID(w.kafka.Name("writer")))
	for _, end := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort, kgo.TryCommit, kgo.TryAbort} {
		w.must(w.client.BeginTransaction())
		w.produce(topic, w.sourceTraffic(20)...)
		w.must(w.client.EndTransaction(w.timeout(), end))
	}
	w.client = plain
	in := w.start()
	answered := w.answerable(topic)
	w.wantAnswered(answered)
	in.stop()

	w.produce(topic, w.sourceTraffic(30)...)
	w.expire(topic, 0, w.ends(topic)[0]-10)
	in = w.start()
	w.wantAnswered(append(answered, w.answerable(topic)...))
	in.logged("retention removed source records", 1)
	if lost := in.metric("ogd_source_lost_offsets_total", ""); lost != 20 {
		t.Errorf("%v offsets were counted as lost", lost)
	}
}

func TestTwoStreamsReadOneSourceFromTheirOwnOffsets(t *testing.T) {
	w := newWorld(t, 2)
	topic := w.withSources("sales")[0]
	w.createTopic(topic, nil)
	w.produce(topic, w.sourceTraffic(60)...)
	skipped := w.answerable(topic)

	// The second stream is told to start at the end, as kafka-consumer-groups.sh would.
	other := *w
	other.name = w.kafka.Name("other")
	other.createTopic(other.input(), nil)
	var offsets kadm.Offsets
	for partition, end := range w.ends(topic) {
		offsets.AddOffset(topic, int32(partition), end, -1)
	}
	w.must(w.admin.CommitAllOffsets(t.Context(), other.sourcesGroup(), offsets))
	w.otherStreams = fmt.Sprintf(", {name: %s, format: protobuf, model: %s, sources: %s}", other.name, w.model, w.sources)
	w.start()
	w.produce(topic, w.sourceTraffic(60)...)
	w.wantAnswered(w.answerable(topic))
	other.wantAnswered(slices.DeleteFunc(w.answerable(topic), func(name string) bool { return slices.Contains(skipped, name) }))
}

func TestTheInputOfASourceGainsPartitions(t *testing.T) {
	w := newWorld(t, 2)
	topic := w.withSources("sales")[0]
	w.createTopic(topic, nil)
	killed := w.spawn(w.newLog())
	w.produce(topic, w.sourceTraffic(200)...)
	w.wantAnswered(w.answerable(topic))
	killed.kill()
	w.grow(w.input(), 4)
	tool, _ := w.tool()
	if err := tool.Rehome(w.timeout()); err == nil || !strings.Contains(err.Error(), "good order") {
		t.Fatalf("a rehome after a crash gave %v", err)
	}

	w.partitions = 2
	w.produce(topic, w.sourceTraffic(200)...)
	w.start()
	for partition := range 4 {
		w.wantStopped(partition, "rehome")
	}
	w.produce(topic, w.sourceTraffic(10)...)
	w.must(tool.Rehome(w.timeout()))
	w.wantAnswered(w.answerable(topic))
}

func TestARegistryOutageOnlyDelays(t *testing.T) {
	const password = "hunter2-of-the-registry"
	w := newWorld(t, 1)
	registry := srfake.New()
	t.Cleanup(registry.Close)
	registry.SeedSchema("sales-value", 1, 7, sr.Schema{Schema: `{"type":"record","name":"Sale","fields":[{"name":"amount","type":"int"}]}`})
	registry.Intercept(func(reply http.ResponseWriter, request *http.Request) bool {
		_, given, _ := request.BasicAuth()
		http.Error(reply, "no upstream for "+given, http.StatusBadGateway)
		return true
	})
	topic := w.kafka.Name("sales")
	w.createTopic(topic, nil)
	w.model, w.sources = "{loss: {type: squared}}", fmt.Sprintf("[{topic: %s, format: avro, key_format: long, map: {label: amount}}]", topic)
	w.extra = fmt.Sprintf("schema_registry: {url: %q, username: ogd, password: %s}", registry.URL(), password)
	key := string(binary.BigEndian.AppendUint64(nil, 1<<60+1))
	w.produce(topic, record(0, key, "\x00\x00\x00\x00\x07\x0a"), record(0, key, "not avro"), record(0, key, "\x00\x00\x00\x00\x07\x0c"))
	in := w.start()
	in.logged("waiting for schema_registry", 1)
	var shown string
	w.eventually(func() error {
		if _, shown = in.get("/v1/streams"); !strings.Contains(shown, "502") {
			return fmt.Errorf("the API does not show the outage: %s", shown)
		}
		return nil
	})
	_, unready := in.get("/readyz")
	if all := shown + unready + in.log.String(); strings.Contains(all, password) || w.ends(w.input())[0] != 0 || in.metric("ogd_source_lag_records", "") != 3 {
		t.Errorf("during the outage: %s", all)
	}

	wantText(t, w.ogd(1, "check"), "502 Bad Gateway")

	registry.ClearInterceptors()
	w.wantAnswered(w.answerable(topic))
	w.wantRound("1152921504606846977", 3)
	if dead := w.read(w.rejected())[0]; len(dead) != 1 || string(dead[0].Value) != "not avro" || header(dead[0], "ogd-reason") != "unmapped" {
		t.Errorf("the dead letters are %v", dead)
	}
	in.ready()
}
