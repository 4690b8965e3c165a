package state

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/ogd/ogd/internal/checkpoint"
	"github.com/ogd/ogd/internal/engine"
	"github.com/ogd/ogd/store"
)

// exporter writes a backup.
type exporter struct {
	lines    *json.Encoder
	keys     int64
	spoolDir string
}

// Export writes a backup of the stream, which may be running. It needs only Redis.
func (t *Tool) Export(ctx context.Context, w io.Writer) error {
	head, err := t.Stored.Partition(0).Head(ctx)
	if err != nil {
		return err
	}
	first, err := readCheckpoint(head)
	if err != nil {
		return fmt.Errorf("stream %s, partition 0: %w", t.Stream.Name, err)
	}
	buffered := bufio.NewWriter(w)
	x := &exporter{lines: json.NewEncoder(buffered), spoolDir: t.SpoolDir}
	if err := x.lines.Encode(line{Format: backupFormat, Stream: t.Stream.Name}); err != nil {
		return err
	}
	// Keys only move from the homeless ones into partitions, so this order misses none.
	reader, err := engine.NewReader(first.Models.Epochs())
	if err != nil {
		return err
	}
	err = t.Stored.Homeless().EachPage(ctx, func(entries []store.Entry) error {
		for _, entry := range entries {
			if err := x.writeKey(reader, entry, first.Offset); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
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

func readCheckpoint(head store.Head) (*checkpoint.Checkpoint, error) {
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

// copyPartition reads a partition into a spool, as it stands when the copy ends.
func copyPartition(ctx context.Context, p store.Partition, into *spool) (rest store.Change, err error) {
	before, err := p.Head(ctx)
	if err != nil {
		return rest, err
	}
	copier := p.ExportCopier()
	if _, err := copier.Begin(ctx, nil, false); err != nil {
		return rest, err
	}
	rest, err = copier.Copy(ctx, into.add)
	if err == nil && checkpoint.IsFormat1(before.Position) && !bytes.Equal(before.Position, rest.Position) {
		err = errors.New("the first release is running it, and does not tell a copy what it saves: export with that release")
	}
	return rest, err
}

func (x *exporter) writePartition(ctx context.Context, p store.Partition, index int) (err error) {
	copied, err := newSpool(x.spoolDir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, copied.close()) }()
	rest, err := copyPartition(ctx, p, copied)
	if err != nil {
		return err
	}
	c, err := readCheckpoint(store.Head{Position: rest.Position, Models: rest.Models})
	if err != nil {
		return err
	}
	// The producer id and the snapshot may have changed by the time that the backup is
	// restored, so recovery must take them from Kafka.
	c.Producer, c.Snapshot, c.SnapshotFailure = nil, checkpoint.Snapshot{}, ""
	change, err := c.Change(true)
	if err != nil {
		return err
	}
	if err := x.lines.Encode(line{Partition: &index, Position: change.Position, Models: change.Models, Common: rest.Common}); err != nil {
		return err
	}
	reader, err := engine.NewReader(c.Models.Epochs())
	if err == nil && reader.Shared(c.Offset) {
		err = reader.LoadCommon(rest.Common)
	}
	if err != nil {
		return err
	}
	reader.FetchPartsWith(copied.fetch)
	return copied.eachKey(func(entry store.Entry) error { return cmp.Or(ctx.Err(), x.writeKey(reader, entry, c.Offset)) })
}

// writeKey gives a key one line, with its parts inside its state.
func (x *exporter) writeKey(reader *engine.Reader, entry store.Entry, offset int64) error {
	state, err := reader.Whole(entry.Key, entry.State)
	if err != nil {
		return err
	}
	status, err := reader.Inspect(entry.Key, state, offset)
	if err != nil {
		return err
	}
	x.keys++
	return x.lines.Encode(keyLine{entry.Key, status, state})
}
