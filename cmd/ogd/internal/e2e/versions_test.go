package e2e

import (
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// kfake takes request versions that Kafka 4.0 removed. These are the oldest left.
var kafka4Baseline = map[kmsg.Key]int16{
	kmsg.Produce: 3, kmsg.Fetch: 4, kmsg.ListOffsets: 1, kmsg.OffsetCommit: 2, kmsg.OffsetFetch: 1,
	kmsg.JoinGroup: 2, kmsg.CreateTopics: 2, kmsg.DescribeConfigs: 1,
}

func TestNoRequestIsTooOldForKafka4(t *testing.T) {
	w := fakeWorld(t)
	w.sendTraffic(50)
	var oldest sync.Map
	w.kafka.Fake.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		if seen, ok := oldest.Load(request.Key()); !ok || request.GetVersion() < seen.(int16) {
			oldest.Store(request.Key(), request.GetVersion())
		}
		return nil, nil, false
	})
	w.run()
	for key, baseline := range kafka4Baseline {
		if seen, ok := oldest.Load(key.Int16()); !ok || seen.(int16) < baseline {
			t.Errorf("%s was sent in version %v, want %d or later", key.Name(), seen, baseline)
		}
	}
}
