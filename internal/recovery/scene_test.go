package recovery

import (
	"testing"
	"time"

	"github.com/ogd/ogd/internal/checkpoint"
	"github.com/ogd/ogd/internal/engine"
	"github.com/ogd/ogd/internal/kafkaio"
	"github.com/ogd/ogd/internal/stream"
	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/set"
	"github.com/ogd/ogd/store"
)

var (
	producer = kafkaio.Producer{ID: 7}
	noon     = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
)

// scene is a partition at a takeover, in a form that a test can change.
type scene struct {
	Facts
	t *testing.T
	// saved is what Redis holds, and committed is what the group's metadata was
	// made from. Where one is nil, the field of Facts is left as it is.
	saved, committed *checkpoint.Checkpoint
}

func ball(dimension int, radius float64) learner.Spec {
	return learner.Spec{Dimension: dimension, Set: &set.Spec{Type: "ball", Radius: radius}}
}

// newScene returns a healthy partition. Its input has 30 events, and its last
// owner saved the first 10, which gave 9 points and a dead letter.
func newScene(t *testing.T) *scene {
	topic := func(name string) kafkaio.Topic {
		return kafkaio.Topic{Name: name, ID: "first", Partitions: 2, MaxBatchBytes: 1 << 20}
	}
	s := &scene{t: t, Facts: Facts{
		Stream: stream.Config{Name: "s", Model: ball(3, 1)}, ConfigReadAt: noon.Add(time.Hour), Build: "this",
		Partition: 1, Head: store.Head{Mark: 9, Keys: 4},
		Topics:   stream.Topics{Input: topic("s.events"), Output: topic("s.points"), DeadLetter: topic("s.rejected")},
		InputEnd: 30, Tails: [...]kafkaio.Tail{tail(9, 9), tail(1, 4)}, Committed: true,
	}}
	s.saved, s.committed = s.newCheckpoint(), s.newCheckpoint()
	return s
}

func (s *scene) newCheckpoint() *checkpoint.Checkpoint {
	c := checkpoint.New("s", s.Topics, 0, "this")
	c.Offset, c.Producer, c.Models = 10, new(producer), checkpoint.History{s.model(0, ball(3, 1))}
	c.Outputs[stream.Points].End, c.Outputs[stream.DeadLetters].End = 9, 1
	return c
}

func (s *scene) model(from int64, spec learner.Spec) checkpoint.Model {
	model := checkpoint.NewModel(s.resolve(stream.Config{Model: spec}), s.Topics)
	model.From, model.ConfigReadAt = from, noon
	return model
}

func (s *scene) resolve(config stream.Config) engine.Config {
	resolved, err := checkpoint.Resolve(config)
	s.must(err)
	return resolved
}

// tail is that of a topic with so many records, the last of which answers an input offset.
func tail(end int64, answers uint64) kafkaio.Tail {
	return kafkaio.Tail{End: end, Found: true, Producer: producer, NextSequence: int32(end), Headers: []kafkaio.Header{
		stream.NewNumberHeader(stream.HeaderOffset, answers), stream.NewNumberHeader(stream.HeaderChecksum, 1234),
	}}
}

func (s *scene) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *scene) head(c *checkpoint.Checkpoint) store.Head {
	change, err := c.Change(true)
	s.must(err)
	return store.Head{Position: change.Position, Models: change.Models, Mark: s.Head.Mark, Keys: s.Head.Keys}
}

func (s *scene) flushRedis() { s.saved, s.Head = nil, store.Head{Mark: -1} }

func (s *scene) decide() (*Plan, error) { return Decide(s.facts()) }

func (s *scene) facts() Facts {
	f := s.Facts
	f.Resolved = s.resolve(f.Stream)
	if s.saved != nil {
		f.Head = s.head(s.saved)
	}
	if s.committed != nil {
		f.Metadata = s.committed.Metadata()
	}
	return f
}

func (s *scene) plan() *Plan {
	s.t.Helper()
	plan, err := s.decide()
	s.must(err)
	return plan
}
