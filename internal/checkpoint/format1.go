package checkpoint

import (
	"encoding/json"

	"github.com/ogd/ogd/internal/kafkaio"
	"github.com/ogd/ogd/internal/stream"
)

// Format 1 knew its two outputs by their place in an array, and did not record
// which rule a default had chosen for a model.

// IsFormat1 reports whether the first release wrote a stored position.
func IsFormat1(position []byte) bool { return len(position) > 0 && position[0] == 1 }

// format1Outputs gives the output at each place of those arrays.
var format1Outputs = [2]int{stream.Points, stream.DeadLetters}

// format1Metadata was committed with the offset, and was also the start of a position.
type format1Metadata struct {
	Stream   string            `json:"stream"`
	Input    string            `json:"input"`
	First    int64             `json:"first"`
	Edits    int               `json:"edits"`
	Producer *kafkaio.Producer `json:"producer"`
	Origins  [2]int64          `json:"origins"`
	Models   json.RawMessage   `json:"models"`
}

type format1Position struct {
	format1Metadata
	Offset     int64  `json:"offset"`
	Partitions int    `json:"partitions"`
	Build      string `json:"build"`
	Outputs    [2]struct {
		Topic       string `json:"topic"`
		End         int64  `json:"end"`
		Checksum    uint64 `json:"checksum"`
		SilentBelow int64  `json:"silent_below"`
	} `json:"outputs"`
	Rebuilding bool    `json:"rebuilding"`
	Rebuilt    bool    `json:"rebuilt"`
	Unsettled  bool    `json:"unsettled"`
	Unfinished string  `json:"unfinished"`
	Summary    Summary `json:"summary"`
}

func positionFromFormat1(text []byte, c *Checkpoint) error {
	var old format1Position
	if err := json.Unmarshal(text, &old); err != nil {
		return err
	}
	*c = Checkpoint{
		Stream: old.Stream, Input: old.Input, FirstOffset: old.First, Offset: old.Offset,
		Partitions: old.Partitions, Producer: old.Producer, Build: old.Build,
		Rebuilding: old.Rebuilding, AwaitingRebuilds: old.Rebuilt, HasHomeless: old.Unsettled,
		Edits: old.Edits, Unfinished: old.Unfinished, Summary: old.Summary,
	}
	for place, o := range old.Outputs {
		c.Outputs[format1Outputs[place]] = Output{
			Topic: o.Topic, End: o.End, Checksum: o.Checksum, SequenceBase: old.Origins[place], PublishedBelow: o.SilentBelow,
		}
	}
	return nil
}

// historyFromFormat1 gives each model the rule that format 1's defaults gave it.
func historyFromFormat1(text []byte, history *History) error {
	if err := json.Unmarshal(text, history); err != nil {
		return err
	}
	for i, model := range *history {
		// A model that is not valid is left for the engine to refuse. Reporting it
		// as corrupt would let `ogd state resume` discard keys that are sound.
		if resolved, err := model.FromFormat1(); err == nil {
			(*history)[i].Config = resolved
		}
	}
	return nil
}

func metadataFromFormat1(text []byte, m *Metadata) error {
	var old format1Metadata
	if err := json.Unmarshal(text, &old); err != nil {
		return err
	}
	m.FirstOffset, m.Producer = old.First, old.Producer
	for place, origin := range old.Origins {
		m.Outputs[format1Outputs[place]].SequenceBase = origin
	}
	if old.Models == nil {
		return nil
	}
	return historyFromFormat1(old.Models, &m.Models)
}

// fenceFormat1 keeps the first release from rebuilding a partition out of later
// metadata, which it would do under its own default rules. That release looks
// for no format number there. So it is shown a history whose one model is too
// new to replace and cannot be run, and it stops with "run the release that
// wrote it".
func fenceFormat1(m Metadata) any {
	return struct {
		Metadata
		Fence json.RawMessage `json:"models"`
	}{m, json.RawMessage(`[{"format":"of a later release","read":"9999-01-01T00:00:00Z"}]`)}
}
