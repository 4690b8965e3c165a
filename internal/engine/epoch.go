package engine

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/learner"
)

// Config is everything besides the records that decides a result.
type Config struct {
	Format event.Format `json:"format,omitempty"`
	Model  learner.Spec `json:"model"`
	// MaxOutputBytes limits an output's key and value together. An event whose
	// output would be larger is rejected. 0 is no limit.
	MaxOutputBytes int `json:"max_output_bytes,omitempty"`
	// DefaultKey is the key of an event that has none. If it is empty, such an
	// event is rejected.
	DefaultKey string `json:"default_key,omitempty"`
}

// Epoch is a Config that is in force from an input offset until the next
// epoch's. A history of epochs is only ever appended to, because a stored key
// remembers its epoch by index.
type Epoch struct {
	From int64 `json:"from"`
	Config
}

// model is a learner.Model with its spec as JSON, which identifies it.
type model struct {
	*learner.Model
	spec string
	// blank is a learner that has seen nothing, for rehearsals.
	blank *learner.Learner
}

type epoch struct {
	Epoch
	model *model
}

// history is the epochs of an engine, with every model that it has met.
type history struct {
	epochs []epoch
	models map[string]*model
	// foreign holds the models that portable states brought. A key under
	// foreign[i] has the epoch ^i.
	foreign []*model
}

func newHistory(epochs []Epoch) (history, error) {
	h := history{models: map[string]*model{}}
	if len(epochs) == 0 {
		return h, errors.New("an engine needs at least one epoch")
	}
	for _, next := range epochs {
		if err := h.extend(next); err != nil {
			return h, err
		}
	}
	return h, nil
}

func (h *history) extend(next Epoch) error {
	if err := errors.Join(next.Format.Validate(), event.CheckKey(next.DefaultKey)); err != nil {
		return err
	}
	m, err := h.intern(next.Model)
	if err != nil {
		return err
	}
	if n := len(h.epochs); n > 0 && next.From < h.epochs[n-1].From {
		return fmt.Errorf("an epoch from offset %d cannot follow one from offset %d", next.From, h.epochs[n-1].From)
	}
	h.epochs = append(h.epochs, epoch{next, m})
	return nil
}

// intern returns the same model for equal specs, so that a key is not moved
// by a change of format, or by being exported and imported.
func (h *history) intern(spec learner.Spec) (*model, error) {
	built, err := learner.NewModel(spec)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(spec)
	if err != nil {
		return nil, err
	}
	m := h.models[string(text)]
	if m == nil {
		m = &model{Model: built, spec: string(text)}
		h.models[m.spec] = m
	}
	return m, nil
}

// adopt returns the epoch of a key that brings its own model.
func (h *history) adopt(text []byte) (int32, error) {
	for i, m := range h.foreign {
		if m.spec == string(text) {
			return ^int32(i), nil
		}
	}
	var spec learner.Spec
	if err := json.Unmarshal(text, &spec); err != nil {
		return 0, err
	}
	m, err := h.intern(spec)
	if err != nil {
		return 0, err
	}
	h.foreign = append(h.foreign, &model{Model: m.Model, spec: string(text)})
	return ^int32(len(h.foreign) - 1), nil
}

// at returns the epoch in force at an offset.
func (h *history) at(offset int64) int32 {
	i := len(h.epochs) - 1
	for i > 0 && h.epochs[i].From > offset {
		i--
	}
	return int32(i)
}

func (h *history) model(epoch int32) *model {
	if epoch < 0 {
		return h.foreign[^epoch]
	}
	return h.epochs[epoch].model
}

// advance brings a key to an epoch. It passes through each one on the way, so
// a key that slept through several changes ends as one that was awake. It skips
// those whose models it cannot take, and fails if the last is one of them.
func (h *history) advance(k *entry, to int32, w *learner.Scratch) (err error) {
	next := k.epoch + 1
	if k.epoch < 0 {
		next = to
	}
	for ; next <= to; next++ {
		err = h.move(k, next, w)
	}
	return err
}

func (h *history) move(k *entry, to int32, w *learner.Scratch) error {
	if old, next := h.model(k.epoch).Model, h.model(to).Model; next != old {
		if err := next.Follows(old); err != nil {
			return reject(ReasonOtherModel, "the key learned under a model that the stream's cannot follow: %v", err)
		}
		k.learner.Move(next, w)
		k.ids.trim(next.IDWindow())
	}
	k.epoch = to
	return nil
}
