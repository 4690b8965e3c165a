package state

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/ogd/ogd/internal/checkpoint"
	"github.com/ogd/ogd/internal/engine"
	"github.com/ogd/ogd/internal/parts"
	"github.com/ogd/ogd/store"
)

// exporter writes a backup.
type exporter struct {
	lines *json.Encoder
	keys  int64
}

// Export writes a backup of the stream, which may be running. It needs only Redis.
func (t *Tool) Export(ctx context.Context, w io.Writer) error {
	first, err := readCheckpoint(ctx, t.Stored.Partition(0))
	if err != nil {
		return fmt.Errorf("stream %s, partition 0: %w", t.Stream.Name, err)
	}
	buffered := bufio.NewWriter(w)
	x := &exporter{lines: json.NewEncoder(buffered)}
	if err := x.lines.Encode(line{Format: backupFormat, Stream: t.Stream.Name}); err != nil {
		return err
	}
	// Keys only move from the homeless ones into partitions, so this order misses none.
	for shard := range store.Shards {
		scan := func(ctx context.Context, q store.Query) ([]store.Entry, uint64, error) {
			return t.Stored.Homeless().Scan(ctx, shard, q)
		}
		if err := x.writeKeys(ctx, scan, nil, first, nil); err != nil {
			return err
		}
	}
	for index := range first.Partitions {
		if err := x.writePartition(ctx, t.Stored.Partition(index), index); err != nil {
			return fmt.Errorf("stream %s, partition %d: %w", t.Stream.Name, index, err)
		}
	}
	if err := errors.Join(x.lines.Encode(line{Keys: &x.keys}), buffered.Flush()); err != nil {
		return err
	}
	t.say("Exported stream %s. Keys: %d.", t.Stream.Name, x.keys)
	return nil
}

func readCheckpoint(ctx context.Context, p store.Partition) (*checkpoint.Checkpoint, error) {
	head, err := p.Head(ctx)
	if err != nil {
		return nil, err
	}
	c, err := checkpoint.Read(head)
	switch {
	case err != nil:
		return nil, err
	case c == nil || c.Rebuilding:
		return nil, errors.New("there is no checkpoint to export: let ogd serve run until it is ready")
	case c.Unfinished != "":
		return nil, fmt.Errorf("ogd state %s has not finished: run it again first", c.Unfinished)
	}
	return c, nil
}

func (x *exporter) writePartition(ctx context.Context, p store.Partition, index int) (err error) {
	snapshot, err := p.Snapshot(ctx)
	defer func() { err = errors.Join(err, snapshot.Drop(context.WithoutCancel(ctx))) }()
	if err != nil {
		return err
	}
	c, err := readCheckpoint(ctx, snapshot)
	if err != nil {
		return err
	}
	// The producer id may have changed by the time that the backup is restored, so
	// recovery must take it from Kafka.
	c.Producer = nil
	change, err := c.Change(true)
	if err != nil {
		return err
	}
	common, err := snapshot.Common(ctx)
	if err != nil {
		return err
	}
	if err := x.lines.Encode(line{Partition: &index, Position: change.Position, Models: change.Models, Common: common}); err != nil {
		return err
	}
	if err := x.writeKeys(ctx, snapshot.Scan, snapshot.Fetch(ctx), c, common); err != nil {
		return err
	}
	// If the copy expired or was evicted, the scan ended early without an error.
	_, err = readCheckpoint(ctx, snapshot)
	return err
}

// writeKeys gives each key one line, with its parts inside its state.
func (x *exporter) writeKeys(ctx context.Context, scan store.Scanner, fetch parts.Fetch, c *checkpoint.Checkpoint, common []byte) error {
	e, err := engine.NewReader(c.Models.Epochs())
	if err == nil && e.Shared(c.Offset) {
		err = e.LoadCommon(common)
	}
	if err != nil {
		return err
	}
	e.FetchPartsWith(fetch)
	return store.EachPage(ctx, scan, func(entries []store.Entry) error {
		for _, entry := range entries {
			state, err := e.Whole(entry.Key, entry.State)
			if err != nil {
				return err
			}
			status, err := e.Inspect(entry.Key, state, c.Offset)
			if err != nil {
				return err
			}
			if err := x.lines.Encode(keyLine{entry.Key, status, state}); err != nil {
				return err
			}
			x.keys++
		}
		return nil
	})
}
