// Package checkpoint defines what a partition stores beside its keys, and the
// versioned bytes that hold it.
package checkpoint

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/ogd/ogd/internal/engine"
	"github.com/ogd/ogd/store"
)

// The two topics that a partition writes, as indexes.
const (
	Points = iota
	DeadLetters
	Topics
)

// Checkpoint is a partition at an offset below which every output and dead
// letter has been acknowledged.
type Checkpoint struct {
	Anchor
	// Offset is the next input record's.
	Offset int64 `json:"offset"`
	// Partitions is the number of input partitions that the keys were spread over.
	Partitions int `json:"partitions"`
	// Build names the arithmetic that wrote the outputs after Offset.
	Build string `json:"build"`
	// Outputs are the positions of the two topics at Offset.
	Outputs [Topics]Output `json:"outputs"`
	// Rebuilding is set until a rebuild has been checked against the outputs.
	Rebuilding bool `json:"rebuilding,omitempty"`
	// Rebuilt is set from then until the other partitions have their keys back too.
	Rebuilt bool `json:"rebuilt,omitempty"`
	// Unsettled is set while keys that an import or a rehome freed may wait for a home.
	Unsettled bool `json:"unsettled,omitempty"`
	// Unfinished names the `ogd state` command at work, or cut short.
	Unfinished string `json:"unfinished,omitempty"`
	// Summary is for people. No result depends on it.
	Summary Summary `json:"summary"`
}

// Output is a position in the points or the dead letters.
type Output struct {
	// Topic is the topic's identity, which a recreated topic does not share.
	Topic string `json:"topic"`
	// End is the offset that the next record will get.
	End int64 `json:"end"`
	// Checksum runs over all records below End.
	Checksum uint64 `json:"checksum"`
	// SilentBelow is set by `ogd state resume`. Events below this input offset
	// already have their record, which End and Checksum need not account for.
	SilentBelow int64 `json:"silent_below,omitempty"`
}

// Model is an epoch of the partition's history.
type Model struct {
	engine.Epoch
	// Read is when the instance that brought this model read its config. In a
	// rolling restart it tells the newer config from the older.
	Read time.Time `json:"read"`
}

// Epochs returns the history in the engine's form.
func (a *Anchor) Epochs() []engine.Epoch {
	epochs := make([]engine.Epoch, len(a.Models))
	for i, model := range a.Models {
		epochs[i] = model.Epoch
	}
	return epochs
}

// version is the first byte of what is stored. A CRC-32C of the rest follows,
// and then JSON.
const (
	version     = 1
	headerBytes = 5
)

var (
	// ErrCorrupt means that stored bytes are not what was written.
	ErrCorrupt = errors.New("the checkpoint is corrupt")
	// ErrNewer means that a later release wrote the checkpoint.
	ErrNewer = errors.New("the checkpoint was written by a later release of ogd")

	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// Change returns the checkpoint as the store takes it. The models can be large
// and seldom change, so they are written only on request.
func (c *Checkpoint) Change(withModels bool) (change store.Change, err error) {
	position := *c
	position.Models = nil
	if change.Position, err = seal(position); err == nil && withModels {
		change.Models, err = seal(c.Models)
	}
	return change, err
}

// Read returns the checkpoint in a partition's head, or nil if there is none.
func Read(head store.Head) (*Checkpoint, error) {
	if head.Position == nil {
		return nil, nil
	}
	c := new(Checkpoint)
	if err := unseal(head.Position, c); err != nil {
		return nil, err
	}
	if err := unseal(head.Models, &c.Models); err != nil {
		return nil, err
	}
	if len(c.Models) == 0 {
		return nil, fmt.Errorf("%w: it has no model", ErrCorrupt)
	}
	return c, nil
}

func seal(value any) ([]byte, error) {
	body, err := json.Marshal(value)
	return append(binary.BigEndian.AppendUint32([]byte{version}, sum(version, body)), body...), err
}

func unseal(sealed []byte, value any) error {
	if len(sealed) < headerBytes || binary.BigEndian.Uint32(sealed[1:]) != sum(sealed[0], sealed[headerBytes:]) {
		return fmt.Errorf("%w: its checksum is wrong", ErrCorrupt)
	}
	if sealed[0] != version {
		return fmt.Errorf("%w (format %d)", ErrNewer, sealed[0])
	}
	if err := json.Unmarshal(sealed[headerBytes:], value); err != nil {
		return fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return nil
}

// sum starts from the version, so that a damaged first byte is not taken for
// a later release.
func sum(version byte, body []byte) uint32 { return crc32.Update(uint32(version), castagnoli, body) }
