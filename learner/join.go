package learner

import (
	"encoding/json"
	"reflect"
	"time"

	"github.com/ogd/ogd/learner/field"
	"github.com/ogd/ogd/learner/rule"
)

// MaxJoinWindow is the most that [JoinSpec.Window] may be.
const MaxJoinWindow = 10 * 365 * 24 * time.Hour

// JoinSpec has the service remember each prediction or choice, and learn from it
// when its outcome comes. A Learner keeps no requests; it only checks the two halves.
type JoinSpec struct {
	// Window is how long a request waits for its outcome.
	Window time.Duration `yaml:"window"`
	// Default is the outcome of a request that gets none: a label, a reward under
	// rule arms, or a loss under rule balance. If it is nil, such a request teaches nothing.
	Default *float64 `yaml:"default,omitempty"`
}

// joinJSON writes the window as a config does.
type joinJSON struct {
	Window  string   `json:"window"`
	Default *float64 `json:"default,omitempty"`
}

// MarshalJSON implements [json.Marshaler].
func (j JoinSpec) MarshalJSON() ([]byte, error) {
	return json.Marshal(joinJSON{j.Window.String(), j.Default})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (j *JoinSpec) UnmarshalJSON(text []byte) (err error) {
	var read joinJSON
	if err := json.Unmarshal(text, &read); err != nil {
		return err
	}
	j.Default = read.Default
	j.Window, err = time.ParseDuration(read.Window)
	return err
}

func (j *JoinSpec) validate() error {
	switch {
	case j == nil:
	case j.Window < time.Millisecond || j.Window > MaxJoinWindow:
		return field.Errorf("join", "join needs a window from 1ms to %v: the time that a request waits for its outcome, such as 30m", MaxJoinWindow)
	case j.Default != nil && !inRange(*j.Default):
		return field.Errorf("join", "the join's default is %g; give a finite number, or leave it out", *j.Default)
	}
	return nil
}

// checkJoin checks that the model has outcomes to join, and takes its default as one.
func (m *Model) checkJoin() error {
	switch {
	case m.spec.Join == nil:
		return nil
	case !m.LearnsFromChoices() && (m.loss == nil || !m.loss.NeedsLabel()):
		return field.Errorf("join", "join pairs predictions with labels, or choices with their outcomes; give the model a loss that takes labels, or rule arms or balance")
	}
	l := m.New()
	if f, ok := l.DefaultOutcome(); ok {
		if err := l.CheckOutcome(&f, nil); err != nil {
			return field.Errorf("join", "the join's default is not an outcome that the model takes: %w", err)
		}
	}
	return nil
}

// Join returns [Spec.Join].
func (m *Model) Join() *JoinSpec { return m.spec.Join }

// ScoresAlike reports whether a [Result.Score] of the other model means the same under m.
func (m *Model) ScoresAlike(other *Model) bool {
	return reflect.DeepEqual(m.spec.Loss, other.spec.Loss)
}

// LearnsFromChoices reports whether the model's rule takes a chosen option and its outcome.
func (m *Model) LearnsFromChoices() bool { return m.first.input == rule.Outcomes }

// DefaultOutcome returns [JoinSpec.Default] as the label, reward or loss of an event.
func (l *Learner) DefaultOutcome() (f Feedback, ok bool) {
	switch j := l.plan.model.spec.Join; {
	case j == nil || j.Default == nil:
		return f, false
	case l.plan.input != rule.Outcomes:
		f.Label, f.HasLabel = *j.Default, true
	case l.plan.inForce.Rule.Type == "balance":
		f.Loss, f.HasLoss = *j.Default, true
	default:
		f.Loss, f.HasLoss, f.AsReward = 0-*j.Default, true, true
	}
	return f, true
}

// CheckOutcome reports whether the key could learn from the label, reward or loss
// of f, once it has the rest of the event. It changes nothing.
func (l *Learner) CheckOutcome(f *Feedback, w *Scratch) error {
	w = w.orNew()
	half := *f
	half.Round = 0
	if l.plan.input == rule.Outcomes && !half.Chosen.Given() {
		half.Chosen = OptionAt(0)
	}
	return l.checkHalf(&half, w)
}

// CheckChoice reports whether the key could learn from the chosen option of f, once
// it has the outcome. It changes nothing.
func (l *Learner) CheckChoice(f *Feedback, w *Scratch) error {
	half := *f
	half.HasLoss = true
	return l.checkHalf(&half, w.orNew())
}

func (l *Learner) checkHalf(f *Feedback, w *Scratch) error {
	form, err := l.plan.classify(f)
	if err == nil {
		err = l.readScalars(f, form, &w.feedback)
	}
	if err == nil && form == formOutcome {
		unchanged := *l
		err = unchanged.read(f, form, false, w)
	}
	return err
}

// Share returns an option's share of the key's point as a fraction, or 0 if the key has no such option.
func (l *Learner) Share(o Option) float64 {
	position, err := l.positionOf(o, 0)
	if err != nil || position == removedOption {
		return 0
	}
	total := 0.0
	for _, share := range l.Point() {
		total += share
	}
	if total <= 0 {
		return 0
	}
	return min(1, l.Point()[position]/total)
}
