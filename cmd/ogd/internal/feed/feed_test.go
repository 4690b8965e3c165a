package feed

import (
	"context"
	"io"
	"iter"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/goleak"

	"github.com/ogd/ogd/cmd/ogd/internal/eventfile"
	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/internal/kafkaio"
	"github.com/ogd/ogd/internal/producer"
	"github.com/ogd/ogd/internal/stream"
	"github.com/ogd/ogd/internal/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// fixture is a stream with no service behind it.
type fixture struct {
	*testenv.KafkaCluster
	t      *testing.T
	ctx    context.Context
	kafka  *kafkaio.Client
	stream stream.Config
}

func newFixture(t *testing.T, cluster *testenv.KafkaCluster, format event.Format) *fixture {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	f := &fixture{KafkaCluster: cluster, t: t, ctx: ctx, stream: stream.Config{Name: cluster.Name("s"), Format: format}}
	f.must(f.stream.Validate())
	var err error
	f.kafka, err = kafkaio.New(kafkaio.Config{Brokers: cluster.Brokers}, nil)
	f.must(err)
	t.Cleanup(f.kafka.Close)
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) create(topic string, partitions int, configs map[string]string) {
	f.t.Helper()
	f.must(f.kafka.Create(f.ctx, topic, partitions, configs))
}

func (f *fixture) sender(homes producer.Homes) *Sender {
	f.t.Helper()
	sender, err := NewSender(f.ctx, f.kafka, f.stream, homes)
	f.must(err)
	return sender
}

func rowsOf(in io.Reader) Rows {
	return func(ctx context.Context) iter.Seq2[[]eventfile.Row, error] {
		return eventfile.Read(ctx, in, "input", eventfile.Options{})
	}
}

func (f *fixture) send(homes producer.Homes, text string) (tally Tally, problems []Problem) {
	f.t.Helper()
	tally, err := f.sender(homes).SendFile(f.ctx, rowsOf(strings.NewReader(text)), func(p Problem) { problems = append(problems, p) })
	f.must(err)
	return tally, problems
}

// oracle is an independent client.
func (f *fixture) oracle(options ...kgo.Opt) *kgo.Client {
	f.t.Helper()
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(f.Brokers...), kgo.MetadataMinAge(50*time.Millisecond))...)
	f.must(err)
	f.t.Cleanup(client.Close)
	return client
}

func (f *fixture) write(topic string, records ...*kgo.Record) {
	f.t.Helper()
	f.must(f.oracle(kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.ManualPartitioner())).ProduceSync(f.ctx, records...).FirstErr())
}

// input returns at least count records of the input topic.
func (f *fixture) input(count int) (records []*kgo.Record) {
	f.t.Helper()
	for client := f.oracle(kgo.ConsumeTopics(f.stream.Input)); len(records) < count; {
		fetches := client.PollFetches(f.ctx)
		f.must(fetches.Err())
		records = append(records, fetches.Records()...)
	}
	return records
}

// asText gives each record as key|value, with a protobuf value as JSON.
func (f *fixture) asText(records []*kgo.Record) (lines []string) {
	for _, r := range records {
		var e event.Event
		value := r.Value
		if value == nil {
			value = []byte("null")
		} else if f.stream.Format == event.Protobuf && e.Decode(event.Protobuf, nil, value) == nil {
			value, _ = event.JSON.AppendEvent([]byte("protobuf "), &e)
		}
		lines = append(lines, string(r.Key)+"|"+string(value))
	}
	return lines
}
