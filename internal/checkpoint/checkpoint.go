// Package checkpoint defines what a partition stores beside its keys: a
// [Checkpoint] in Redis, and [Metadata] with the group's committed offset.
//
// This release writes format 2. format1.go reads what the first release wrote.
package checkpoint

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/ogd/ogd/internal/engine"
	"github.com/ogd/ogd/internal/kafkaio"
	"github.com/ogd/ogd/internal/stream"
)

// Edited is the [Checkpoint.FirstOffset] of a partition whose keys a state
// command has changed, so that no replay of its input can give them back.
const Edited = -1

// Checkpoint is a partition at an input offset. Kafka has acknowledged the
// point or dead letter of every event below that offset.
type Checkpoint struct {
	// Stream is the stream's name, and Input the [stream.Identity] of its input topic.
	Stream string `json:"stream"`
	Input  string `json:"input"`
	// FirstOffset is the input offset at which the partition began, or [Edited].
	FirstOffset int64 `json:"first_offset"`
	// Offset is that of the next input record.
	Offset int64 `json:"offset"`
	// Partitions is the number of input partitions that the keys were spread over.
	Partitions int `json:"partitions"`
	// Producer is the Kafka producer id that every owner of the partition writes as.
	Producer *kafkaio.Producer `json:"producer,omitempty"`
	// Outputs are the positions of the output topics at Offset.
	Outputs Outputs `json:"outputs"`
	// Build names the program and CPU type that wrote any outputs after Offset.
	Build string `json:"build"`
	// Models is stored apart from the rest, since it can be large and seldom changes.
	Models History `json:"-"`

	// Rebuilding is set while the keys are being rebuilt from the input, until
	// the result has been checked against the output topics. FromSnapshot says that
	// the rebuild began at a snapshot, and not at the start of the input.
	Rebuilding   bool `json:"rebuilding,omitempty"`
	FromSnapshot bool `json:"from_snapshot,omitempty"`
	// AwaitingRebuilds is set from the start of a rebuild until the stream's
	// other partitions are known to have their keys back too.
	AwaitingRebuilds bool `json:"awaiting_rebuilds,omitempty"`
	// HasHomeless is set while the stream may have keys that an import or a
	// rehome has left without a home partition.
	HasHomeless bool `json:"has_homeless,omitempty"`
	// HomelessID names the import or rehome that left them, and so their snapshot.
	HomelessID string `json:"homeless_id,omitempty"`
	// Edits counts the `ogd state` commands that have written the partition.
	Edits int `json:"edits,omitempty"`
	// Unfinished names the `ogd state` command that is running or was cut short.
	Unfinished string `json:"unfinished,omitempty"`

	// Snapshot is the partition's last, and is zero if there is none. SnapshotFailure
	// says why the next one could not be taken.
	Snapshot        Snapshot `json:"snapshot,omitzero"`
	SnapshotFailure string   `json:"snapshot_failure,omitempty"`

	// Summary is for people. No result depends on it.
	Summary Summary `json:"summary"`
}

// New returns the checkpoint of a partition that begins at an input offset. It
// has no model yet.
func New(name string, topics stream.Topics, offset int64, build string) *Checkpoint {
	c := &Checkpoint{
		Stream: name, Input: stream.Identity(topics.Input), Partitions: topics.Input.Partitions,
		FirstOffset: offset, Offset: offset, Build: build,
	}
	for i, topic := range topics.Outputs() {
		c.Outputs[i].Topic = stream.Identity(topic)
	}
	return c
}

// Unproven reports whether the checkpoint is from the middle of a rebuild that began
// with nothing, which may yet turn out to have used the wrong input or model.
func (c *Checkpoint) Unproven() bool { return c.Rebuilding && !c.FromSnapshot }

// Snapshot describes a copy of a partition in the stream's state topic.
type Snapshot struct {
	// Topic is the state topic's [stream.Identity]. The snapshot's records lie between
	// the offsets From and End there.
	Topic string `json:"topic"`
	From  int64  `json:"from"`
	End   int64  `json:"end"`
	// SweptBelow is the offset below which the records of older snapshots have been deleted.
	SweptBelow int64     `json:"swept_below,omitempty"`
	TakenAt    time.Time `json:"taken_at"`
	// Offset, Edits and Build are those of the checkpoint that was copied, and Models
	// is the length of its history.
	Offset int64  `json:"offset"`
	Edits  int    `json:"edits,omitempty"`
	Build  string `json:"build"`
	Models int    `json:"models"`
}

// Output is a position in one output topic.
type Output struct {
	// Topic is the topic's [stream.Identity].
	Topic string `json:"topic,omitempty"`
	// End is the offset that the next record will get.
	End int64 `json:"end,omitempty"`
	// Checksum covers all records below End.
	Checksum uint64 `json:"checksum,omitempty"`
	// SequenceBase is the offset of the record that has sequence number 0.
	SequenceBase int64 `json:"sequence_base,omitempty"`
	// PublishedBelow is set by `ogd state resume`. Events below this input offset
	// already have their record, so a replay neither publishes nor counts it.
	PublishedBelow int64 `json:"published_below,omitempty"`
}

// Outputs is indexed by [stream.Points] and its like. It is stored as a list
// whose entries are named, so an output can be added without a new format.
type Outputs [stream.OutputCount]Output

type namedOutput struct {
	Name string `json:"name"`
	Output
}

// MarshalJSON implements [json.Marshaler].
func (o Outputs) MarshalJSON() ([]byte, error) {
	list := make([]namedOutput, len(o))
	for i, output := range o {
		list[i] = namedOutput{stream.OutputNames[i], output}
	}
	return json.Marshal(list)
}

// UnmarshalJSON returns [ErrNewer] for an output that this release does not
// write. An output that the list lacks is left zero.
func (o *Outputs) UnmarshalJSON(text []byte) error {
	var list []namedOutput
	if err := json.Unmarshal(text, &list); err != nil {
		return err
	}
	for _, entry := range list {
		i := slices.Index(stream.OutputNames[:], entry.Name)
		if i < 0 {
			return fmt.Errorf("%w (it has the output %q)", ErrNewer, entry.Name)
		}
		o[i] = entry.Output
	}
	return nil
}

// History is the models that a partition has run under, oldest first.
type History []Model

// Model is one entry of a [History].
type Model struct {
	engine.Epoch
	// ConfigReadAt is when the latest instance to have this model read its
	// config. In a rolling restart it tells the newer config from the older.
	ConfigReadAt time.Time `json:"read"`
}

// Resolve returns the engine's config for a stream, with the rule that this
// release gives its model. It builds the model, which can take a second for a
// large polytope, so call it once for all partitions.
func Resolve(config stream.Config) (engine.Config, error) {
	return engine.Config{
		Format: config.Format, Model: config.Model, MinChange: config.Publish.MinChange,
		Sourced: len(config.Sources) > 0 && config.JoinWindow() > 0,
	}.Resolved()
}

// NewModel returns a result of [Resolve] with the size limit of the points topic.
func NewModel(resolved engine.Config, topics stream.Topics) Model {
	const offsetHeaderBytes = 64
	resolved.MaxOutputBytes = stream.MaxRecordBytes(topics.Output) - offsetHeaderBytes
	return Model{Epoch: engine.Epoch{Config: resolved}}
}

// Last returns the model in force for new events. The history must not be empty.
func (h History) Last() *Model { return &h[len(h)-1] }

// Epochs returns the history in the engine's form.
func (h History) Epochs() []engine.Epoch {
	epochs := make([]engine.Epoch, len(h))
	for i, model := range h {
		epochs[i] = model.Epoch
	}
	return epochs
}
