package consumer

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ogd/ogd/internal/engine"
	"github.com/ogd/ogd/internal/kafkaio"
	"github.com/ogd/ogd/store"
)

// stopGrace is how long a partition may take to finish its append and save
// once it is told to stop. Running out only costs the next owner a replay.
const stopGrace = 5 * time.Second

// partition is one input partition while this instance owns it.
type partition struct {
	retrier
	consumer   *Consumer
	stream     *stream
	kafka      *kafkaio.Client
	input      kafkaio.Partition
	stored     store.Partition
	generation *kafkaio.Generation
	// cacheBytes and batchBytes are the partition's shares of the instance's memory.
	cacheBytes, batchBytes int
	gauges                 partitionGauges
	// serving is set once the partition has been live, and unset by a rebuild.
	serving atomic.Bool

	// warm is the engine as last saved, good while Redis still holds warmToken.
	warm      *engine.Engine
	warmToken string
}

func newPartition(c *Consumer, s *stream, input kafkaio.Partition) *partition {
	p := &partition{retrier: s.retrier, consumer: c, stream: s, kafka: c.cfg.Kafka, input: input, stored: s.store.Partition(input.Index)}
	p.log = p.log.With("partition", input.Index)
	return p
}

// own runs one session after another until ctx ends. Whatever ends a session,
// the answer is the same: recover from what Redis and Kafka hold.
func (p *partition) own(ctx context.Context) {
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { p.watchLag(ctx) })

	var pause backoff
	var logged time.Time
	for cause := causeAssigned; ; {
		p.stream.metrics.recoveries.WithLabelValues(cause).Inc()
		s := &session{partition: p}
		err := s.run(ctx)
		if ctx.Err() != nil {
			if err != nil && s.live {
				p.log.Warn("left without a last checkpoint; the next owner will replay", "error", err)
			}
			return
		}
		if s.live && time.Since(s.began) > lastingAfter {
			pause, logged = backoff{}, time.Time{}
		}
		cause = recoveryCause(err)
		if stopped, ok := errors.AsType[*stopError](err); ok {
			p.awaitCure(ctx, s.claim, s.topics, stopped)
			continue
		}
		if time.Since(logged) > logEvery {
			p.log.Warn("recovering", "error", err)
			logged = time.Now()
		}
		ready := p.troubles.add(p.describe(err))
		_ = pause.wait(ctx) // the next session notices the end of ctx
		ready()
	}
}

// awaitCure holds a stopped partition until someone else has worked on its
// checkpoint, or its topics have changed. The claim is nil if none was won.
func (p *partition) awaitCure(ctx context.Context, claim *store.Claim, topics Topics, stopped *stopError) {
	p.log.Error("partition stopped", "cause", stopped.cause, "cure", stopped.cure)
	defer p.troubles.add(p.describe(fmt.Errorf("stopped: %w", stopped)))()
	p.gauges.stopped.Store(1)
	defer p.gauges.stopped.Store(0)
	if claim != nil && p.withRedis(ctx, func() error { return claim.Stop(ctx, stopped.Error()) }) != nil {
		return
	}
	for sleep(ctx, saveEvery) == nil {
		head, err := p.stored.Head(ctx)
		if err != nil || head.Group != "" && head.Group != p.consumer.cfg.Group {
			continue
		}
		if head.Stopped == "" {
			return
		}
		if claim == nil {
			continue
		}
		// A state command holds its own claim, and changes topics as it works.
		if now, err := p.stream.watch.since(ctx, time.Now().Add(-saveEvery)); err == nil && now != topics && head.Token == claim.Token() {
			return
		}
	}
}

// watchLag keeps the lag true while trouble keeps the partition from fetching.
func (p *partition) watchLag(ctx context.Context) {
	for sleep(ctx, fetchWait) == nil {
		if p.troubles.any() == nil {
			continue
		}
		if _, end, err := p.kafka.Offsets(ctx, p.input); err == nil {
			p.gauges.inputEnd.Store(end)
		}
	}
}

func (p *partition) describe(err error) error {
	return fmt.Errorf("stream %s, partition %d: %w", p.stream.Name, p.input.Index, err)
}
