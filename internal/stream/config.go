// Package stream describes a stream as Kafka sees it: its config, its topics
// and the headers on its records. The service and the commands share it.
package stream

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/internal/source"
	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/field"
	"github.com/ogd/ogd/learner/rule"
)

const defaultSnapshotEvery = 10 * time.Minute

// Config is one model and the topics around it.
type Config struct {
	// Name names the stream's checkpoints in Redis, so a new name starts anew.
	Name string `yaml:"name"`
	// Input, Output and DeadLetter are topics. They default to NAME.events,
	// NAME.points and NAME.rejected.
	Input      string `yaml:"input"`
	Output     string `yaml:"output"`
	DeadLetter string `yaml:"dead_letter"`
	// State is the topic of snapshots, by default NAME.state. SnapshotEvery is how
	// often a partition copies its changed state there, by default every ten minutes.
	State         string        `yaml:"state"`
	SnapshotEvery time.Duration `yaml:"snapshot_every"`
	// Format is that of events and outputs. The default is JSON.
	Format event.Format `yaml:"format"`
	// Sources are the user's own topics, whose records are mapped to events and
	// appended to the input.
	Sources []source.Config `yaml:"sources"`
	// Model says what each key learns, and how.
	Model learner.Spec `yaml:"model"`
	// Publish says which outputs are written. By default, all are.
	Publish Publish `yaml:"publish"`
}

// Publish thins out a stream's outputs.
type Publish struct {
	// MinChange leaves out a step's output until some coordinate, or the intercept,
	// is this far from the point that the key last published.
	MinChange float64 `yaml:"min_change"`
}

func (p Publish) validate(model learner.Spec) error {
	switch {
	case !(p.MinChange >= 0 && p.MinChange <= learner.MaxMagnitude):
		return field.Errorf("min_change", "min_change is %g; give a distance of 0 or more, in the units of the point", p.MinChange)
	case p.MinChange > 0 && model.Sparse:
		return field.Errorf("min_change", "a sparse model publishes only its changes, so its readers need every output; remove min_change")
	case p.MinChange > 0 && model.Rule != nil && model.Rule.Input() == rule.Losses:
		return field.Errorf("min_change", "rule %s learns only if each of its points is played, however near the last; remove min_change", model.Rule.Type)
	}
	return nil
}

// legalName is Kafka's rule for topics. It also keeps a stream's name safe in
// Redis keys and URLs.
var legalName = regexp.MustCompile(`^[a-zA-Z0-9_-][a-zA-Z0-9._-]{0,248}$`)

// Validate fills in the defaults and reports the first fault.
func (s *Config) Validate() error {
	if s.Name == "" {
		return field.Errorf("name", "a stream needs a name, such as routing")
	}
	s.Input = cmp.Or(s.Input, s.Name+".events")
	s.Output = cmp.Or(s.Output, s.Name+".points")
	s.DeadLetter = cmp.Or(s.DeadLetter, s.Name+".rejected")
	s.State = cmp.Or(s.State, s.Name+".state")
	for _, setting := range [][2]string{{"name", s.Name}, {"input", s.Input}, {"output", s.Output}, {"dead_letter", s.DeadLetter}, {"state", s.State}} {
		if !legalName.MatchString(setting[1]) {
			return field.Errorf(setting[0], "%s %q must be at most 249 letters, digits, dots, hyphens and underscores", setting[0], setting[1])
		}
	}
	if s.SnapshotEvery = cmp.Or(s.SnapshotEvery, defaultSnapshotEvery); s.SnapshotEvery < 0 {
		return field.Errorf("snapshot_every", "snapshot_every is %v; give a time above 0, such as 10m", s.SnapshotEvery)
	}
	s.Format = cmp.Or(s.Format, event.JSON)
	if err := s.Format.Validate(); err != nil {
		return field.Under("format", err)
	}
	if _, err := learner.NewModel(s.Model); err != nil {
		return field.Under("model", err)
	}
	if err := s.validateSources(); err != nil {
		return field.Under("sources", err)
	}
	return field.Under("publish", s.Publish.validate(s.Model))
}

// ValidateAll validates each stream, and checks that no two share a name or a topic.
func ValidateAll(streams []Config) error {
	if len(streams) == 0 {
		return field.Errorf("streams", "there is no stream: add one, such as streams: [{name: demand, model: {loss: {type: squared}}}]")
	}
	names, topics := map[string]bool{}, topicUses{}
	for i := range streams {
		s := &streams[i]
		err := s.Validate()
		if err == nil && names[s.Name] {
			err = field.Errorf("name", "an earlier stream has this name: rename one of them")
		}
		if err == nil {
			err = cmp.Or(
				topics.claim(s.Input, s.Name, "input"),
				topics.claim(s.Output, s.Name, "output"),
				topics.claim(s.DeadLetter, s.Name, "dead_letter"),
				topics.claim(s.State, s.Name, "state"),
			)
		}
		if err != nil {
			if s.Name != "" {
				err = fmt.Errorf("stream %s: %w", s.Name, err)
			}
			return field.Under("streams."+strconv.Itoa(i), err)
		}
		names[s.Name] = true
	}
	return nil
}

// topicUses records what each topic is for. A topic serves one purpose:
// recovery takes an output's last batch to be its own stream's, and the group
// keeps one offset for each input.
type topicUses map[string]string

func (u topicUses) claim(topic, stream, role string) error {
	// Brokers refuse two topics that differ only in dots and underscores.
	name := strings.ReplaceAll(topic, "_", ".")
	if use, taken := u[name]; taken {
		return field.Errorf(role, "%s %q clashes with %s: give each its own topic", role, topic, use)
	}
	u[name] = fmt.Sprintf("%s %q of stream %s", role, topic, stream)
	return nil
}
