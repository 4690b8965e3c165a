package recovery

import (
	"bytes"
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

// updateHistory brings the checkpoint's history of models up to date, and
// reports whether that added any. A changed config adds a model, and so does a
// release in which the same config resolves to another rule or layout.
//
// A new model starts at the offset unanswered, for which no owner can have
// published yet. If it started earlier, two owners could send different records
// under the same sequence numbers, and the broker would drop the second batch
// as a duplicate although its content differs.
func updateHistory(f Facts, c *checkpoint.Checkpoint, metadata *checkpoint.Metadata, unanswered int64) (changed bool, err error) {
	stored := len(c.Models)
	// Redis may have gone back to before a change of model.
	if metadata != nil && len(metadata.Models) > stored && sameJSON(metadata.Models[:stored].Epochs(), c.Models.Epochs()) {
		c.Models = metadata.Models
	}
	next := checkpoint.NewModel(f.Resolved, f.Topics)
	next.ConfigReadAt = f.ConfigReadAt
	if len(c.Models) == 0 {
		c.Models = checkpoint.History{next}
		return true, nil
	}
	last := c.Models.Last()
	if rule := last.Rule; rule != nil && rule.Validate() == nil && rule.Layout > rule.LayoutVersion() {
		return false, stop(LaterRelease, "a later release of ogd has moved the keys to layout %d of rule %s", rule.Layout, rule.Type)
	}
	if next.ConfigReadAt.Before(last.ConfigReadAt) {
		// This instance read its config before the stored one was read, as in a
		// rolling restart. It keeps the stored model and rule, and brings only the topic's present size limit.
		limit := next.MaxOutputBytes
		next = *last
		next.MaxOutputBytes = limit
	}
	if sameJSON(next.Config, last.Config) {
		// The later time keeps an instance that started in between from undoing this config.
		last.ConfigReadAt = next.ConfigReadAt
		return len(c.Models) != stored, nil
	}
	// A history that this release cannot run must not be blamed on the config.
	if _, err := newEngine(c); err != nil {
		return false, err
	}
	// With no keys, as when a wrong dimension had every event rejected, any model will do.
	if err := Follows(next.Model, last.Model); err != nil && (f.Head.Keys > 0 || unanswered > c.Offset) {
		return false, stop(ModelRefused, "%v", err)
	}
	next.From = max(unanswered, last.From)
	c.Models = append(c.Models, next)
	return true, nil
}

// NewEngine returns an engine for the plan's history of models, or a [Stop].
func (p *Plan) NewEngine() (*engine.Engine, error) { return newEngine(p.Checkpoint) }

func newEngine(c *checkpoint.Checkpoint) (*engine.Engine, error) {
	e, err := engine.New(c.Models.Epochs())
	if err != nil {
		return nil, stop(LaterRelease, "the checkpoint's model is not valid: %v", err)
	}
	return e, nil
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

// CheckModel returns [ErrModelRefused] if a stream has keys that cannot move to
// a model, given its partitions' heads and its number of homeless keys.
func CheckModel(model learner.Spec, heads []store.Head, homeless int64) error {
	for _, head := range heads {
		// An unreadable checkpoint stops only its own partition.
		if c, _ := checkpoint.Read(head); c != nil && !c.Rebuilding && head.Keys+homeless > 0 {
			if err := Follows(model, c.Models.Last().Model); err != nil {
				return err
			}
		}
	}
	return nil
}
