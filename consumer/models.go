package consumer

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/ogd/ogd/internal/checkpoint"
	"github.com/ogd/ogd/internal/engine"
	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/store"
)

// ErrModelRefused means that stored keys cannot move to the configured model.
var ErrModelRefused = errors.New("the stored keys cannot move to this model")

// EngineConfig returns what decides the outputs of a stream on these topics.
func EngineConfig(stream Stream, topics Topics) engine.Config {
	const offsetHeaderBytes = 64
	return engine.Config{Format: stream.Format, Model: stream.Model, MaxOutputBytes: maxRecordBytes(topics.Output) - offsetHeaderBytes}
}

// settleModels brings the checkpoint's history up to date, and reports whether
// that changed it. A new model starts at offset from, the first that no owner
// can have published: a broker knows a repeated batch by its sequence numbers,
// so it would not notice two owners who disagree on the content.
func (s *session) settleModels(anchor *checkpoint.Anchor, from, storedKeys int64) (changed bool, err error) {
	c := s.state
	before := len(c.Models)
	// Redis may have gone back to before a change of model.
	if anchor != nil && len(anchor.Models) > len(c.Models) && sameJSON(anchor.Epochs()[:len(c.Models)], c.Epochs()) {
		c.Models = anchor.Models
	}
	next := checkpoint.Model{Epoch: engine.Epoch{Config: EngineConfig(s.stream.Stream, s.topics)}, Read: s.consumer.began}
	if len(c.Models) == 0 {
		c.Models = []checkpoint.Model{next}
		return true, nil
	}
	last := c.Models[len(c.Models)-1]
	if next.Read.Before(last.Read) {
		// This instance is the old half of a rolling restart.
		next.Format, next.Model, next.Read = last.Format, last.Model, last.Read
	}
	if sameJSON(next.Config, last.Config) {
		// Renewing the date keeps an instance of an earlier config from undoing this one.
		c.Models[len(c.Models)-1].Read = next.Read
		return len(c.Models) != before, nil
	}
	// With no keys, as when a wrong dimension had every event rejected, any model will do.
	if err := Follows(next.Model, last.Model); err != nil && (storedKeys > 0 || from > c.Offset) {
		return false, stop("then restart this instance", "%v", err)
	}
	next.From = max(from, last.From)
	c.Models = append(c.Models, next)
	s.log.Info("the model changes", "offset", from)
	return true, nil
}

func sameJSON(a, b any) bool {
	x, errA := json.Marshal(a)
	y, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(x, y)
}

// Follows returns [ErrModelRefused] if keys cannot move from the last model to the next.
func Follows(next, last learner.Spec) error {
	to, errNext := learner.NewModel(next)
	from, errLast := learner.NewModel(last)
	err := errors.Join(errNext, errLast)
	if err == nil {
		err = to.Follows(from)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrModelRefused, err)
	}
	return nil
}

// CheckModel returns [ErrModelRefused] if the stream has keys that cannot move
// to its configured model.
func CheckModel(ctx context.Context, stored store.Stream, stream Stream, topics Topics) error {
	unsettled, _, err := stored.Unsettled().Count(ctx)
	if err != nil {
		return err
	}
	for index := range topics.Input.Partitions {
		head, err := stored.Partition(index).Head(ctx)
		if err != nil {
			return err
		}
		// An unreadable checkpoint stops only its own partition.
		if c, _ := checkpoint.Read(head); c != nil && !c.Rebuilding && head.Keys+unsettled > 0 {
			if err := Follows(stream.Model, c.Models[len(c.Models)-1].Model); err != nil {
				return err
			}
		}
	}
	return nil
}
