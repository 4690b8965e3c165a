package consumer

import (
	"context"
	"errors"

	"github.com/ogd/ogd/internal/build"
	"github.com/ogd/ogd/internal/checkpoint"
	"github.com/ogd/ogd/internal/engine"
	"github.com/ogd/ogd/internal/kafkaio"
	"github.com/ogd/ogd/store"
)

// evidence is what Kafka holds of a partition when an owner takes over.
type evidence struct {
	start, end int64 // of the input
	tails      [checkpoint.Topics]kafkaio.Tail
	// committed says that the group has been here, and anchor is what this
	// stream left with the offset, or nil.
	committed bool
	anchor    *checkpoint.Anchor
}

// recover claims the partition, and readies the session to replay from the
// checkpoint, or from the start of the input if there is none.
func (s *session) recover(ctx context.Context) error {
	head, err := s.takeClaim(ctx)
	if err != nil {
		return err
	}
	if s.topics, err = s.stream.watch.since(ctx, s.began); err != nil {
		return err
	}
	if err := s.topics.Check(); err != nil {
		return err
	}
	if s.state, err = checkpoint.Read(head); errors.Is(err, checkpoint.ErrNewer) {
		return stop("upgrade this instance", "%v", err)
	} else if err != nil {
		return stop(cureRestore, "%v", err)
	}
	// Only now that earlier owners cannot mark any more do the tails say all
	// that they may have published.
	var found evidence
	err = s.withKafka(ctx, func() (err error) {
		found, err = s.gather(ctx)
		return err
	})
	if err != nil {
		return err
	}
	// A rebuild under this instance's own model starts again, as the config may
	// have been mended since.
	if s.state == nil || s.state.Rebuilding && (found.anchor == nil || found.anchor.Models == nil) {
		if err := s.startAnew(ctx, found); err != nil {
			return err
		}
		head.Keys, head.Token = 0, ""
	}
	s.gauges.offset.Store(s.state.Offset)
	if err := s.judgeInput(found); err != nil {
		return err
	}
	if err := s.judgeOutputs(ctx, found); err != nil {
		return err
	}
	changed, err := s.settleModels(found.anchor, max(s.state.Offset, head.Mark+1, s.ledger.horizon()), head.Keys)
	if err != nil {
		return err
	}
	if s.engine, s.warm = s.warm, nil; s.engine == nil || changed || head.Token != s.warmToken {
		if s.engine, err = engine.New(s.state.Epochs()); err != nil {
			return stop("run the release that wrote it", "the checkpoint's model is not valid: %v", err)
		}
	}
	if s.state.Unsettled {
		waiting, err := s.countUnsettled(ctx)
		if err != nil {
			return err
		}
		s.state.Unsettled = waiting > 0
	}
	if s.state.Rebuilding {
		s.serving.Store(false)
	}
	// The producer id and the models are saved before their first use.
	return s.save(ctx)
}

func (s *session) takeClaim(ctx context.Context) (head store.Head, err error) {
	// An owner that was paused must not take the claim back from its successor.
	if err := s.generation.Alive(ctx); err != nil {
		return head, err
	}
	s.claim, head, err = s.stored.Claim(ctx, s.consumer.cfg.Group)
	if errors.Is(err, store.ErrOtherGroup) {
		return head, stop("set kafka.group back, or stop that group and move the stream with ogd state resume", "%v", err)
	}
	if err == nil && head.Stopped != "" {
		err = s.claim.Stop(ctx, "")
	}
	return head, err
}

func (s *session) gather(ctx context.Context) (found evidence, err error) {
	for i, topic := range s.topics.Written() {
		if s.input.Index >= topic.Partitions {
			return found, s.topics.CheckPartitions()
		}
		if found.tails[i], err = s.kafka.Tail(ctx, s.output(i)); err != nil {
			return found, err
		}
	}
	if found.start, found.end, err = s.kafka.Offsets(ctx, s.input); err != nil {
		return found, err
	}
	s.gauges.inputEnd.Store(found.end)
	offset, metadata, err := s.kafka.Committed(ctx, s.input)
	found.committed, found.anchor = offset >= 0, checkpoint.ParseAnchor(metadata)
	if a := found.anchor; a != nil && !a.Of(s.stream.Name, Identity(s.topics.Input)) {
		found.committed, found.anchor = false, nil
	}
	return found, err
}

// startAnew begins at the start of the input. Where the partition has run
// before, Redis lost its checkpoint, and this is a rebuild.
func (s *session) startAnew(ctx context.Context, found evidence) error {
	s.state = NewCheckpoint(s.stream.Stream, s.topics, found.start)
	s.state.Rebuilding = found.committed || found.tails[checkpoint.Points].End+found.tails[checkpoint.DeadLetters].End > 0
	if err := s.followFirstPartition(ctx); err != nil {
		return err
	}
	if s.state.Rebuilt = s.state.Rebuilding; found.anchor != nil {
		s.state.Edits = found.anchor.Edits
	}
	switch anchor := found.anchor; {
	case !s.state.Rebuilding:
		return s.claim.Clear(ctx)
	case anchor != nil && anchor.First == checkpoint.Edited:
		return stop(cureRestore, "Redis has lost the checkpoint, and keys that were imported, moved or resumed cannot be rebuilt from the input")
	case anchor != nil && anchor.First < found.start,
		anchor == nil && found.start > 0 && !found.tails[checkpoint.Points].Found:
		return stop(cureRestore, "Redis has lost the checkpoint, and the input below offset %d is gone too", found.start)
	}
	s.log.Warn("Redis has no checkpoint; rebuilding it from the input", "from", found.start)
	s.stream.metrics.recoveries.WithLabelValues(causeRebuild).Inc()
	return s.claim.Clear(ctx)
}

// NewCheckpoint returns the checkpoint of a partition that begins at an input
// offset. It has no model yet.
func NewCheckpoint(stream Stream, topics Topics, offset int64) *checkpoint.Checkpoint {
	c := &checkpoint.Checkpoint{Offset: offset, Partitions: topics.Input.Partitions, Build: build.Arithmetic()}
	c.Anchor = checkpoint.Anchor{Stream: stream.Name, Input: Identity(topics.Input), First: offset}
	for i, topic := range topics.Written() {
		c.Outputs[i].Topic = Identity(topic)
	}
	return c
}

// followFirstPartition keeps a partition that was added to the input from
// starting before the stream's keys have been rehomed.
func (s *session) followFirstPartition(ctx context.Context) error {
	head, err := s.stream.store.Partition(0).Head(ctx)
	if first, _ := checkpoint.Read(head); first != nil && s.input.Index >= first.Partitions {
		return s.partitionCountChanged(first.Partitions)
	}
	return err
}

func (s *session) partitionCountChanged(before int) error {
	return stop(cureRehome, "the input's partition count changed from %d to %d, so keys arrive at other partitions", before, s.topics.Input.Partitions)
}

func (s *session) judgeInput(found evidence) error {
	switch c := s.state; {
	case c.Unfinished != "":
		return stop("let it finish, or run it again", "ogd state %s has not finished", c.Unfinished)
	case c.Input != Identity(s.topics.Input):
		return stop(cureResume, "the input topic was recreated or replaced: it was %s and is %s", c.Input, Identity(s.topics.Input))
	case found.anchor != nil && found.anchor.Edits > c.Edits:
		return stop(cureRestore, "Redis has gone back to before an import, a rehome or a resume")
	case c.Offset < found.start:
		return stop(cureResume, "input offsets %d to %d were lost to retention before they were checkpointed", c.Offset, found.start-1)
	case c.Offset > found.end:
		return stop(cureResume, "the input ends at offset %d, below the checkpoint at %d", found.end, c.Offset)
	}
	return nil
}

// judgeOutputs opens the ledger, and finds the producer that the partition writes as.
func (s *session) judgeOutputs(ctx context.Context, found evidence) error {
	c := s.state
	if c.Producer == nil && found.anchor != nil {
		c.Producer, c.Origins = found.anchor.Producer, found.anchor.Origins
	}
	for i, topic := range s.topics.Written() {
		saved, tail := &c.Outputs[i], found.tails[i]
		if saved.Topic != Identity(topic) {
			return stop(cureResume, "an output topic was recreated or replaced: it was %s and is %s", saved.Topic, Identity(topic))
		}
		if tail.End < saved.End {
			return stop(cureResume, "topic %s ends at offset %d, but %d records were published", topic.Name, tail.End, saved.End)
		}
		// With its last record gone, all that is known of a topic is how many
		// records it had, and that they came from input that exists.
		t := trail{Output: saved, name: topic.Name, behind: tail.End > saved.End, end: tail.End, through: found.end - 1}
		t.batchBytes = min(s.batchBytes, maxRecordBytes(topic))
		through, hasOffset := NumberHeader(tail.Headers, HeaderOffset)
		t.checksum, t.found = NumberHeader(tail.Headers, HeaderChecksum)
		if t.found && c.Producer == nil {
			c.Producer = &tail.Producer
		}
		ours := t.found && hasOffset && *c.Producer == tail.Producer
		switch {
		case t.behind && tail.Found && !ours:
			return stop("stop that producer, then run ogd state resume", "another producer has written to topic %s", topic.Name)
		case t.behind && ours && through >= uint64(found.end):
			return stop(cureResume, "topic %s answers input offset %d, but the input ends at %d", topic.Name, through, found.end)
		case ours:
			t.through, c.Origins[i] = int64(through), tail.End-int64(tail.NextSequence)
		case tail.End == 0:
			c.Origins[i] = 0
		}
		s.ledger[i] = t
	}
	if c.Producer != nil {
		return nil
	}
	c.Producer = new(kafkaio.Producer)
	for i, tail := range found.tails {
		c.Origins[i] = tail.End
	}
	return s.withKafka(ctx, func() (err error) {
		*c.Producer, err = s.kafka.NewProducer(ctx)
		return err
	})
}
