package engine

import (
	"cmp"
	"errors"
	"strings"
	"unsafe"

	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/learner"
)

// Missing begins a batch. It returns the keys of its records that are not in
// memory, each once, and forgets earlier calls of [Engine.Refuse].
func (e *Engine) Missing(records []Record) []string {
	clear(e.homes)
	clear(e.listed)
	c := &e.cache
	e.hashes = e.hashes[:0]
	for i := range records {
		e.hashes = append(e.hashes, c.hash(e.peekKey(&records[i])))
	}
	c.warmKeys(e.hashes)

	var missing []string
	for i := range records {
		r := &records[i]
		key := e.peekKey(r)
		r.cell = c.locate(key, e.hashes[i])
		if c.cells[r.cell].entry == nil && usable(key) && !e.isListed(key) {
			missing = e.list(missing, key)
		}
	}
	return missing
}

// Newcomers returns the keys that do not exist, now that the stored ones are
// loaded, and for which some record of the batch would be accepted. It changes
// nothing, so a key that only bad events name is never given a home. A delete
// counts, since one sent to the wrong partition must not seem to succeed.
func (e *Engine) Newcomers(records []Record) []string {
	clear(e.listed)
	var newcomers []string
	for i := range records {
		r := &records[i]
		key := e.peekKey(r)
		if e.cache.find(key, r.cell).live() || e.isListed(key) {
			continue
		}
		if e.decode(r) == nil && e.wouldCreate() {
			newcomers = e.list(newcomers, key)
		}
	}
	return newcomers
}

var errRehearsal = errors.New("only a rehearsal")

// wouldCreate rehearses the event in hand on a learner that has seen nothing.
// Declining the result puts that learner back as it was, for the next.
func (e *Engine) wouldCreate() bool {
	m := e.config().model
	if m.blank == nil {
		m.blank = m.New()
	}
	answer := e.scratch.Accept
	e.scratch.Accept = func(*learner.Learner, *learner.Result) error { return errRehearsal }
	err := e.act(m.blank)
	e.scratch.Accept = answer
	return err == nil || errors.Is(err, errRehearsal)
}

// Refuse says that a missing key lives in another partition. For the rest of
// the batch, its events are rejected with [ReasonWrongPartition].
func (e *Engine) Refuse(key string, home int) { e.homes[key] = home }

// Key returns the key that a record names, if it has a valid one.
func (e *Engine) Key(r *Record) (string, bool) {
	if key := e.peekKey(r); usable(key) {
		return strings.Clone(key), true
	}
	return "", false
}

// peekKey returns a record's key unchecked, in memory that is not the caller's
// to keep.
func (e *Engine) peekKey(r *Record) string {
	if len(r.Key) > 0 {
		return unsafe.String(&r.Key[0], len(r.Key))
	}
	config := &e.history.epochs[e.history.at(r.Offset)]
	return cmp.Or(e.peeked.PeekKey(config.Format, r.Value), config.DefaultKey)
}

func usable(key string) bool { return key != "" && event.CheckKey(key) == nil }

func (e *Engine) isListed(key string) bool {
	_, listed := e.listed[key]
	return listed
}

func (e *Engine) list(keys []string, key string) []string {
	key = strings.Clone(key)
	e.listed[key] = struct{}{}
	return append(keys, key)
}
