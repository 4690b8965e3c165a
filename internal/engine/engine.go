package engine

import (
	"cmp"
	"strings"

	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/learner"
)

// Engine holds the keys of one partition. It is not safe for concurrent use.
type Engine struct {
	// Quiet spares the work of encoding outputs, where no limit depends on it.
	Quiet bool

	history history
	cache   cache
	homes   map[string]int // the keys refused for this batch
	stats   Stats

	// The record in hand.
	epoch  int32
	result Result
	step   learner.Result

	// Memory that is used again and again.
	event   event.Event
	peeked  event.Event
	scratch learner.Scratch
	key     []byte
	value   []byte
	before  []float64 // the point that a configure event found
	states  []byte
	hashes  []uint64
	listed  map[string]struct{}
}

// New returns an engine with no keys. The epochs are in the order of their
// offsets; the first is also in force before its own.
func New(epochs []Epoch) (*Engine, error) {
	h, err := newHistory(epochs)
	if err != nil {
		return nil, err
	}
	e := &Engine{
		history: h,
		cache:   cache{table: newTable()},
		homes:   map[string]int{},
		listed:  map[string]struct{}{},
	}
	e.scratch.Accept = e.answer
	return e, nil
}

// Apply acts on one record. A key that is not in memory is new.
func (e *Engine) Apply(r *Record) *Result {
	err := e.decode(r)
	if err == nil {
		err = e.apply(r.cell)
	} else if key := e.peekKey(r); usable(key) {
		e.result.Output.Key = key
	}
	return e.finish(err)
}

// ApplyEvent is Apply for an event that is already decoded. If key is empty,
// the event's own is used.
func (e *Engine) ApplyEvent(key string, ev *event.Event, offset int64) *Result {
	e.begin(ev, offset)
	err := cmp.Or(event.CheckKey(key), ev.Validate())
	if err == nil {
		err = e.name(cmp.Or(key, ev.Key))
	}
	if err == nil {
		err = e.apply(0)
	}
	return e.finish(err)
}

func (e *Engine) config() *epoch { return &e.history.epochs[e.epoch] }

func (e *Engine) begin(ev *event.Event, offset int64) {
	e.epoch = e.history.at(offset)
	e.result = Result{Event: ev}
	e.result.Output.Offset = offset
}

func (e *Engine) decode(r *Record) error {
	e.begin(&e.event, r.Offset)
	if err := e.event.Decode(e.config().Format, r.Key, r.Value); err != nil {
		return err
	}
	return e.name(e.event.Key)
}

// name settles the key of the event in hand.
func (e *Engine) name(key string) error {
	if key = cmp.Or(key, e.config().DefaultKey); key == "" {
		return reject(ReasonMissingKey, `the event has no key: give the record one, or put "key" in its value`)
	}
	e.result.Output.Key = key
	return nil
}

func (e *Engine) finish(err error) *Result {
	if err != nil {
		e.result.reject(err)
	}
	if key := e.result.Output.Key; key != "" {
		e.key = append(e.key[:0], key...)
		e.result.Key = e.key
	}
	return &e.result
}

func (e *Engine) apply(cell uint64) error {
	ev := e.result.Event
	k := e.cache.find(e.result.Output.Key, cell)
	var err error
	if k.live() {
		err = e.applyKnown(k)
	} else {
		k, err = e.applyNew(k)
	}
	if err != nil || e.result.Kind == Repeat {
		return err
	}
	switch {
	case ev.Op == event.Delete:
		k.learner, k.ids, k.deleted = learner.Learner{}, nil, true
	case ev.ID.Text != "":
		k.ids = k.ids.with(ev.ID, e.config().model.IDWindow())
	}
	if ev.Op == event.Step {
		e.stats.add(&e.step)
	}
	e.cache.changed(k)
	return nil
}

func (e *Engine) applyKnown(k *entry) error {
	if from := k.epoch; from < e.epoch {
		err := e.history.advance(k, e.epoch, &e.scratch)
		if k.epoch != from {
			e.cache.changed(k)
		}
		// A delete is the way to be rid of a key that cannot move.
		if err != nil && e.result.Event.Op != event.Delete {
			return err
		}
	}
	if k.ids.has(e.result.Event.ID) {
		e.result.Kind = Repeat
		return nil
	}
	return e.act(&k.learner)
}

// applyNew tries the event on a fresh learner, and keeps that only if the
// event is accepted. deleted is the key's entry, if it still has one.
func (e *Engine) applyNew(deleted *entry) (*entry, error) {
	if home, refused := e.homes[e.result.Output.Key]; refused {
		e.result.Home = home
		return nil, reject(ReasonWrongPartition,
			"the key lives in partition %d: all producers must send a key to one partition, so give them the same partitioner", home)
	}
	key := strings.Clone(e.result.Output.Key)
	l := e.config().model.NewKey(key)
	if err := e.act(l); err != nil {
		return nil, err
	}
	k := deleted
	if k == nil {
		k = &entry{key: key}
		e.cache.insert(k)
	}
	k.learner, k.epoch, k.deleted = *l, e.epoch, false
	return k, nil
}

// act gives the event in hand to l. On an error, l is as it was.
func (e *Engine) act(l *learner.Learner) (err error) {
	switch ev, w := e.result.Event, &e.scratch; ev.Op {
	case event.Step:
		e.step, err = l.Step(&ev.Feedback, w)
	case event.Predict:
		_, err = l.Predict(&ev.Feedback, w)
	case event.Get:
		err = e.answer(l, &learner.Result{})
	case event.Reset:
		err = l.Reset(ev.Played, w)
	case event.Configure:
		e.before = append(e.before[:0], l.Point()...)
		err = l.Configure(ev.Set, ev.Rule, w)
	case event.Delete:
		e.result.Kind = Tombstone
	}
	return err
}
