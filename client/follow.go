package client

import (
	"context"
	"fmt"

	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/internal/kafkaio"
	"github.com/ogd/ogd/internal/retry"
	"github.com/ogd/ogd/internal/stream"
	"github.com/ogd/ogd/learner"
)

// follow hands take each record that a topic gets from now until Close.
func (c *Client) follow(ctx context.Context, topic string, take func(*kafkaio.Record)) error {
	fromNow := kafkaio.Span{SkipOld: true}
	follower, err := kafkaio.NewFollower(ctx, c.kafka, topic, fromNow)
	if err != nil {
		return err
	}
	if !follower.Found() {
		return fmt.Errorf("%w: %s", kafkaio.ErrNoTopic, topic)
	}
	var handle kafkaio.Handler = func(_ kafkaio.Partition, records []kafkaio.Record) error {
		for i := range records {
			take(&records[i])
		}
		return nil
	}
	c.following.Go(func() {
		var pause retry.Backoff
		for err := follower.Run(c.running, handle); pause.Wait(c.running) == nil; {
			c.log.Warn("cannot read the topic, so points may be stale; trying again", "topic", topic, "error", err)
			if follower, err = kafkaio.NewFollower(c.running, c.kafka, topic, fromNow); err == nil {
				c.refresh()
				err = follower.Run(c.running, handle)
			}
		}
	})
	return nil
}

// refresh asks for every known point again, after records may have been missed.
func (c *Client) refresh() {
	for _, key := range c.keys.known() {
		if c.Send(key, &event.Event{Op: event.Get}) != nil {
			c.keys.forget(key)
		}
	}
}

func (c *Client) takeOutput(r *kafkaio.Record) {
	if !c.keys.wanted(r.Key) {
		return
	}
	key := string(r.Key)
	if r.Value == nil {
		c.keys.forget(key)
		return
	}
	out, err := c.stream.Format.DecodeOutput(r.Value)
	if err != nil {
		c.warnings.Do(func() { c.log.Warn("cannot read a point; is Format that of the stream?", "key", key, "error", err) })
		return
	}
	// A decision has the shares for one request's features, which are not the key's point.
	if !out.Sparse && !out.Chosen.Given() {
		c.keys.setPoint(key, c.pointOf(key, &out))
	}
	c.keys.deliver(key, out.ID.Text, answer{output: out})
}

func (c *Client) takeDeadLetter(r *kafkaio.Record) {
	key, headers := string(r.Key), r.Headers()
	home, elsewhere := stream.NumberHeader(headers, stream.HeaderHome)
	if elsewhere {
		c.sender.setHome(key, int(home))
	}
	rejection := &learner.Error{Code: stream.TextHeader(headers, stream.HeaderReason), Message: stream.TextHeader(headers, stream.HeaderError)}
	var e event.Event
	_ = e.Decode(c.stream.Format, r.Key, r.Value) // What fails to decode is another producer's.
	if !c.keys.deliver(key, e.ID.Text, answer{err: rejection, wrongPartition: elsewhere}) {
		c.warnings.Do(func() {
			c.log.Warn("the stream rejected an event", "key", key, "reason", rejection.Code, "cause", rejection.Message)
		})
	}
}
