package consumer

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/ogd/ogd/internal/checkpoint"
	"github.com/ogd/ogd/internal/engine"
	"github.com/ogd/ogd/internal/kafkaio"
)

// latencyEvery is the spacing of the records whose latency is measured.
const latencyEvery = 64

// chunk is the records that answer a run of input: a batch for each topic.
type chunk struct {
	batches [checkpoint.Topics]kafkaio.Batch
	// after is each topic's position past its batch.
	after [checkpoint.Topics]checkpoint.Output
	// through is the last input offset answered.
	through int64
	// sentMs holds the timestamps of a sample of the events.
	sentMs []int64
}

var chunks = sync.Pool{New: func() any { return new(chunk) }}

func (c *chunk) release() {
	for i := range c.batches {
		c.batches[i].Reset()
	}
	c.sentMs = c.sentMs[:0]
	chunks.Put(c)
}

// publisher is the part of a session that writes to Kafka.
type publisher struct {
	// filling is the chunk being made, or nil.
	filling *chunk
	// held are full chunks that wait for the replay to be checked.
	held      []*chunk
	heldBytes int
	// appending gives the result of the chunk in flight, and is nil with none.
	appending chan error
	// offsetHeader and headers are scratch space, for a point and a dead letter.
	offsetHeader [1]kafkaio.Header
	headers      []kafkaio.Header
}

func (s *session) output(topic int) kafkaio.Partition {
	return kafkaio.Partition{Topic: s.topics.Written()[topic].Name, Index: s.input.Index}
}

// enter counts the result of an event and adds its record to the chunk, unless
// an earlier owner has published it.
func (s *session) enter(ctx context.Context, input *kafkaio.Record, result *engine.Result) error {
	offset := &s.offsetHeader[0]
	offset.Key, offset.Value = HeaderOffset, strconv.AppendInt(offset.Value[:0], input.Offset, 10)
	switch result.Kind {
	case engine.Repeat:
		s.countRepeat()
		return nil
	case engine.Rejected:
		s.countRejection(input, result)
		key, value := s.deadLetter(input, result, *offset)
		// The cause is left out of the checksum: its words may change with a release.
		return s.add(ctx, checkpoint.DeadLetters, input, 0, key, value, s.headers)
	default:
		s.state.Summary.Events++
		return s.add(ctx, checkpoint.Points, input, xxh3.Hash(result.Value), result.Key, result.Value, s.offsetHeader[:])
	}
}

// add enters a record in a topic's trail, and in the chunk if it is new.
func (s *session) add(ctx context.Context, topic int, input *kafkaio.Record, digest uint64, key, value []byte, headers []kafkaio.Header) error {
	t := &s.ledger[topic]
	if !t.enter(input.Offset, digest) {
		return nil
	}
	if c := s.filling; c != nil && c.batches[topic].SizeBytes()+kafkaio.RecordBytes(key, value, headers...) > t.batchBytes {
		if err := s.flush(ctx); err != nil {
			return err
		}
	}
	if s.filling == nil {
		s.filling = chunks.Get().(*chunk)
	}
	c := s.filling
	batch := &c.batches[topic]
	if batch.Len()%latencyEvery == 0 {
		c.sentMs = append(c.sentMs, input.TimestampMs)
	}
	batch.Add(key, value, headers...)
	c.after[topic].End, c.after[topic].Checksum, c.through = t.End, t.Checksum, input.Offset
	return nil
}

// flush sends the chunk off, as soon as the one before it is acknowledged. In
// a replay it is held.
func (s *session) flush(ctx context.Context) error {
	c := s.filling
	if c == nil {
		return nil
	}
	if s.filling = nil; !s.live {
		s.held = append(s.held, c)
		// A record that is larger than a batch travelled alone, and counts as one.
		s.heldBytes += min(maxBatchShare, c.batches[checkpoint.Points].SizeBytes()+c.batches[checkpoint.DeadLetters].SizeBytes())
		return nil
	}
	s.takeStats()
	if err := s.awaitAppend(); err != nil {
		return err
	}
	done := make(chan error, 1)
	s.appending = done
	s.tasks.Go(func() { done <- s.publish(ctx, c) })
	return nil
}

func (s *session) awaitAppend() (err error) {
	if s.appending != nil {
		err, s.appending = <-s.appending, nil
	}
	return err
}

func (s *session) publishHeld(ctx context.Context) error {
	if err := s.flush(ctx); err != nil {
		return err
	}
	for ; len(s.held) > 0; s.held = s.held[1:] {
		if err := s.publish(ctx, s.held[0]); err != nil {
			return err
		}
	}
	return nil
}

// publish returns once Kafka has the chunk for good.
func (s *session) publish(ctx context.Context, c *chunk) error {
	if err := s.withRedis(ctx, func() error { return s.claim.Mark(ctx, c.through) }); err != nil {
		return err
	}
	for topic := range c.batches {
		if batch := &c.batches[topic]; batch.Len() > 0 {
			batch.Amend(numberHeader(HeaderChecksum, c.after[topic].Checksum))
			if err := s.appendAt(ctx, topic, c.after[topic].End-int64(batch.Len()), batch); err != nil {
				return err
			}
		}
	}
	s.stream.metrics.events.Add(float64(c.batches[checkpoint.Points].Len()))
	now := time.Now()
	for _, sent := range c.sentMs {
		if sent > 0 {
			s.stream.metrics.latency.Observe(max(0, now.Sub(time.UnixMilli(sent)).Seconds()))
		}
	}
	c.release()
	return nil
}

// appendAt writes a batch at an offset of its topic, or not at all. It never
// takes a new producer id: an append that timed out can still surface, and only
// the sequence numbers keep it from standing twice.
func (s *session) appendAt(ctx context.Context, topic int, offset int64, batch *kafkaio.Batch) error {
	output, origin := s.output(topic), &s.state.Origins[topic]
	return s.withKafka(ctx, func() error {
		for {
			base, err := s.kafka.Append(ctx, output, *s.state.Producer, sequence(*origin, offset), batch)
			if err == nil && base != offset {
				return errMisplaced
			}
			if errors.Is(err, kafkaio.ErrTooLarge) && batch.Len() == 1 && topic == checkpoint.Points {
				return stop("raise its max.message.bytes again", "topic %s no longer takes an output of %d bytes that is due", output.Topic, batch.SizeBytes())
			}
			if *origin == offset || !errors.Is(err, kafkaio.ErrSequence) && !errors.Is(err, kafkaio.ErrUnknownProducer) {
				return err
			}
			if forgotten, unsure := s.producerForgotten(ctx, output, offset); !forgotten {
				return errors.Join(err, unsure)
			}
			*origin = offset
		}
	})
}

// sequence returns the sequence number of the record at an output offset.
func sequence(origin, offset int64) int32 { return kafkaio.AddSequence(0, int(offset-origin)) }

// errMisplaced sends a partition back to recovery, which finds out who else wrote.
var errMisplaced = errors.New("an append did not land at the end of what this partition had published")

// producerForgotten reports whether a topic that ends at the expected offset
// has expired the producer, which may then start again at sequence 0.
func (s *session) producerForgotten(ctx context.Context, output kafkaio.Partition, end int64) (bool, error) {
	if _, actual, err := s.kafka.Offsets(ctx, output); err != nil || actual != end {
		return false, err
	}
	remembered, err := s.kafka.Remembers(ctx, output, *s.state.Producer)
	return err == nil && !remembered, err
}
