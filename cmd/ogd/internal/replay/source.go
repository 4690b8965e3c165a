package replay

import (
	"context"

	"github.com/ogd/ogd/cmd/ogd/internal/eventfile"
	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/internal/source"
)

// takeRecord maps a row that is a source's record, and takes each of its events.
func (r *Run) takeRecord(ctx context.Context, row *eventfile.Row) {
	if row.Err != nil {
		r.take(row)
		return
	}
	mapped, _ := r.opts.Mapper.Map(ctx, source.Record{Key: row.Key, Value: row.Value}) // Only a registry can fail.
	if len(mapped.Events) == 0 {
		r.Filtered++
	}
	for _, ev := range mapped.Events {
		made := eventfile.Row{Line: row.Line, Key: []byte(ev.Key), Value: ev.Value, Err: ev.Fault}
		if ev.Fault == nil && r.mappedEvent.Decode(event.JSON, made.Key, made.Value) == nil {
			made.Event = &r.mappedEvent
		}
		r.take(&made)
	}
}
