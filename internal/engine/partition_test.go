package engine

import (
	"bytes"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/internal/parts"
)

// partition drives an engine as the package's doc says, over a store in memory.
type partition struct {
	testing.TB
	*Engine
	epochs  []Epoch
	stored  map[string][]byte
	parts   map[parts.Name][]byte
	fetches int
	homes   map[string]int // of the keys that live elsewhere

	storedCommon []byte
}

func newPartition(t testing.TB, epochs ...Epoch) *partition {
	p := &partition{TB: t, epochs: epochs, stored: map[string][]byte{}, parts: map[parts.Name][]byte{}, homes: map[string]int{}}
	p.restart()
	return p
}

// modelFrom returns an epoch with a model given as JSON.
func modelFrom(t testing.TB, from int64, model string) Epoch {
	epoch := Epoch{From: from}
	must(t, json.Unmarshal([]byte(model), &epoch.Model))
	return epoch
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// restart loses all that was not saved.
func (p *partition) restart() {
	var err error
	p.Engine, err = New(p.epochs)
	must(p, err)
	p.FetchPartsWith(p.fetch)
	must(p, p.LoadCommon(p.storedCommon))
}

func (p *partition) reader() *Reader {
	r, err := NewReader(p.epochs)
	must(p, err)
	r.FetchPartsWith(p.fetch)
	must(p, r.LoadCommon(p.storedCommon))
	return r
}

func (p *partition) fetch(names []parts.Name) (found [][]byte, _ error) {
	p.fetches++
	for _, name := range names {
		found = append(found, bytes.Clone(p.parts[name]))
	}
	return found, nil
}

// save returns how many bytes of keys and parts it wrote.
func (p *partition) save() (written int) {
	for name, data := range p.DirtyParts() {
		written += len(data)
		if p.parts[name] = bytes.Clone(data); data == nil {
			delete(p.parts, name)
		}
	}
	for key, state := range p.Dirty() {
		written += len(state)
		if p.stored[key] = bytes.Clone(state); state == nil {
			delete(p.stored, key)
		}
	}
	if common := p.ChangedCommon(); common != nil {
		p.storedCommon = bytes.Clone(common)
	}
	p.Saved()
	return written
}

// batch applies records, and describes each result in a line.
func (p *partition) batch(records ...Record) (lines []string) {
	for _, key := range p.Missing(records) {
		if state, ok := p.stored[key]; ok {
			must(p, p.Load(key, state))
		} else if home, ok := p.homes[key]; ok {
			p.Refuse(key, home)
		}
	}
	p.Newcomers(records) // which must leave no trace
	must(p, p.FetchWaiting(records))
	for i := range records {
		lines = append(lines, p.describe(p.Apply(&records[i])))
	}
	return lines
}

func (p *partition) describe(r *Result) string {
	switch r.Kind {
	case Withheld:
		return "withheld"
	case Tombstone:
		return fmt.Sprintf("tombstone %s%s", r.Key, r.Value)
	case Rejected:
		return fmt.Sprintf("rejected %s: %s", r.Reason, r.Cause)
	case Failed:
		p.Fatal(r.Err)
	case Repeat:
		return "repeat"
	}
	out, err := p.config().Format.DecodeOutput(r.Value)
	must(p, err)
	if p.config().Format == event.Protobuf {
		return string(event.JSON.AppendOutput(nil, &out))
	}
	return string(r.Value)
}

func record(offset int, key, value string) Record {
	return Record{Key: []byte(key), Value: []byte(value), Offset: int64(offset)}
}

// inProtobuf returns a record with the same event, if it has one.
func inProtobuf(t testing.TB, r Record) Record {
	var e event.Event
	if r.Value != nil && e.Decode(event.JSON, nil, r.Value) == nil {
		var err error
		r.Value, err = event.Protobuf.AppendEvent(nil, &e)
		must(t, err)
	}
	return r
}
