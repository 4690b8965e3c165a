package consumer

import (
	"context"

	"github.com/ogd/ogd/internal/build"
	"github.com/ogd/ogd/internal/checkpoint"
	"github.com/ogd/ogd/internal/engine"
	"github.com/ogd/ogd/internal/kafkaio"
)

// maxHeldBytes bounds what a replay holds back. An owner
// has one chunk in flight, so one topic lags the other by no more than that.
const maxHeldBytes = 8 * maxBatchShare

// replay applies, without publishing, the events that earlier owners have
// answered. Records that only one topic lacks are held until both are checked.
func (s *session) replay(ctx context.Context) error {
	if err := s.restoreHomes(ctx); err != nil {
		return err
	}
	for {
		if done, err := s.replayed(s.state.Offset); done || err != nil {
			return err
		}
		fetched, err := s.fetch(ctx, s.state.Offset)
		if err != nil {
			return err
		}
		if err := s.consume(ctx, fetched); err != nil {
			return err
		}
	}
}

// replayed reports whether the input below offset accounts for all that has
// been published.
func (s *session) replayed(offset int64) (bool, error) {
	for i := range s.ledger {
		t := &s.ledger[i]
		if !t.reach(offset) {
			continue
		}
		if s.state.Rebuilding || s.state.Build == build.Arithmetic() {
			return false, s.diverged(t.name)
		}
		s.log.Warn("the replay differs from outputs of another build or CPU type; going on", "topic", t.name, "build", s.state.Build)
		s.stream.metrics.waivers.Inc()
	}
	if s.heldBytes > maxHeldBytes {
		return false, s.diverged(s.stream.Output)
	}
	return !s.ledger.behind(), nil
}

func (s *session) diverged(topic string) error {
	if s.state.Rebuilding {
		return stop(cureRestore, "Redis has lost the checkpoint, and a rebuild from the input does not give the records in topic %s", topic)
	}
	return stop(cureResume, "a replay from the checkpoint does not give the records in topic %s", topic)
}

// restoreHomes relearns, from the dead letters about to be replayed, which keys
// belong elsewhere. Redis may have lost that, and this partition would then
// accept an event that it once rejected.
func (s *session) restoreHomes(ctx context.Context) error {
	t := &s.ledger[checkpoint.DeadLetters]
	return Scan(ctx, s.kafka, s.output(checkpoint.DeadLetters), t.End, t.end, func(records []kafkaio.Record) error {
		strays := map[int][]string{}
		for _, r := range records {
			if home, ok := NumberHeader(r.Headers(), HeaderHome); ok {
				if key, ok := s.engine.Key(&engine.Record{Key: r.Key, Value: r.Value, Offset: s.state.Offset}); ok {
					strays[int(home)] = append(strays[int(home)], key)
				}
			}
		}
		for home, keys := range strays {
			if _, err := s.stream.store.Settle(ctx, keys, home, s.state.Partitions); err != nil {
				return err
			}
		}
		return nil
	})
}

// Scan passes visit the records of a partition from one offset up to another,
// as far as they still exist. They are valid only during the call.
func Scan(ctx context.Context, kafka *kafkaio.Client, p kafkaio.Partition, from, to int64, visit func([]kafkaio.Record) error) error {
	if from >= to {
		return nil
	}
	start, _, err := kafka.Offsets(ctx, p)
	for from = max(from, start); err == nil && from < to; {
		var fetched *kafkaio.Fetched
		if fetched, err = kafka.Fetch(ctx, p, from, fetchWait); err != nil {
			break
		}
		records := fetched.Records
		for len(records) > 0 && records[len(records)-1].Offset >= to {
			records = records[:len(records)-1]
		}
		from, err = fetched.Next, visit(records)
		fetched.Release()
	}
	return err
}

// goLive ends the replay. The anchor reaches Kafka before anything is
// published, so that an owner who finds Redis empty knows the producer id of
// an append that is still on its way.
func (s *session) goLive(ctx context.Context) error {
	s.metadata = s.state.Metadata()
	if err := s.withKafka(ctx, func() error { return s.commit(ctx, s.state.Offset) }); err != nil {
		return err
	}
	if err := s.publishHeld(ctx); err != nil {
		return err
	}
	s.state.Rebuilding, s.state.Build = false, build.Arithmetic()
	if err := s.save(ctx); err != nil {
		return err
	}
	// Stopping this late leaves the clean checkpoint that a rehome needs.
	if s.state.Partitions != s.topics.Input.Partitions {
		return s.partitionCountChanged(s.state.Partitions)
	}
	if err := s.topics.CheckPartitions(); err != nil {
		return err
	}
	s.live = true
	s.serving.Store(true)
	s.startCommits(ctx)
	s.log.Info("partition is live", "offset", s.state.Offset)
	return nil
}
