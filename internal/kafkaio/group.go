package kafkaio

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"
)

const (
	// maxHeartbeatInterval also bounds how late a member learns of a rebalance.
	maxHeartbeatInterval = time.Second
	joinBackoff          = 100 * time.Millisecond
	// leaveTimeout is how long Close waits for the coordinator.
	leaveTimeout = 2 * time.Second
)

// Group is this process's membership of the consumer group.
type Group struct {
	client   *Client
	group    *kafka.ConsumerGroup
	balancer *balancer
	hangUp   context.CancelFunc
}

// Join starts to join the group, as a reader of the given topics.
func (c *Client) Join(topics []string) (*Group, error) {
	connected, hangUp := context.WithCancel(context.Background())
	g := &Group{client: c, hangUp: hangUp, balancer: &balancer{
		count: func(topics []string) (map[string]int, error) { return c.partitionCounts(connected, topics) },
	}}
	var err error
	g.group, err = kafka.NewConsumerGroup(kafka.ConsumerGroupConfig{
		ID:                c.config.Group,
		Brokers:           c.config.Brokers,
		Topics:            slices.Compact(slices.Sorted(slices.Values(topics))),
		GroupBalancers:    []kafka.GroupBalancer{g.balancer},
		SessionTimeout:    c.config.SessionTimeout,
		HeartbeatInterval: min(c.config.SessionTimeout/4, maxHeartbeatInterval),
		JoinGroupBackoff:  joinBackoff,
		Timeout:           c.timeout,
		Dialer: &kafka.Dialer{
			ClientID: clientID, Timeout: c.timeout, TLS: c.tls, SASLMechanism: c.sasl,
			DialFunc: dialWhile(connected, c.timeout),
		},
		Logger: kafka.LoggerFunc(func(format string, args ...any) {
			c.log.Debug("consumer group", "detail", fmt.Sprintf(format, args...))
		}),
	})
	if err != nil {
		hangUp()
		return nil, fmt.Errorf("joining group %s: %w", c.config.Group, err)
	}
	return g, nil
}

// Next waits for the next generation. After an error it may be called again.
func (g *Group) Next(ctx context.Context) (*Generation, error) {
	for {
		generation, err := g.group.Next(ctx)
		switch {
		case err == nil:
			return g.newGeneration(generation), nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case errors.Is(err, kafka.ErrGroupClosed):
			return nil, ErrNotMember
		}
		if errors.Is(err, kafka.SASLAuthenticationFailed) && !errors.Is(g.client.Ping(ctx), ErrDenied) {
			// The Dialer gives this error for any hang-up during a login.
			err = io.EOF
		}
		// A rebalance in the middle of a join is not a fault: kafka-go joins again.
		if err = connectionError(err); !errors.Is(err, ErrNotMember) {
			return nil, fmt.Errorf("joining group %s: %w", g.client.config.Group, err)
		}
	}
}

// Close ends the generation, waits for its function and leaves the group, so
// that the others need not wait for the session to time out.
func (g *Group) Close() {
	defer g.hangUp()
	defer time.AfterFunc(leaveTimeout, g.hangUp).Stop()
	g.group.Close()
}

// partitionCounts leaves out topics that do not exist or may not be read.
func (c *Client) partitionCounts(ctx context.Context, topics []string) (map[string]int, error) {
	metadata, err := c.metadata(ctx, topics...)
	if err != nil {
		return nil, err
	}
	counts := map[string]int{}
	for _, topic := range metadata.Topics {
		if len(topic.Partitions) > 0 {
			counts[*topic.Topic] = len(topic.Partitions)
		}
	}
	return counts, nil
}

// watchPartitions returns when the partition counts differ from those that the
// assignment was made from, or ctx ends. kafka-go's own watcher would make the
// brokers create a deleted topic again.
func (c *Client) watchPartitions(ctx context.Context, assigned *census) {
	ticker := time.NewTicker(min(c.config.SessionTimeout/2, 5*time.Second))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			if counts, err := c.partitionCounts(ctx, assigned.topics); err == nil && !maps.Equal(counts, assigned.counts) {
				return
			}
		}
	}
}

// dialWhile returns a dialer whose connections close when connected ends. It
// is the only way to interrupt kafka-go while it waits for a coordinator.
func dialWhile(connected context.Context, timeout time.Duration) func(context.Context, string, string) (net.Conn, error) {
	return func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: timeout}).DialContext(connected, network, address)
		if err != nil {
			return nil, err
		}
		// The Dialer sets no deadline for the login. Each later request sets its own.
		if err := conn.SetDeadline(time.Now().Add(timeout)); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
		return &boundConn{Conn: conn, unbind: context.AfterFunc(connected, func() { conn.Close() })}, nil
	}
}

type boundConn struct {
	net.Conn
	unbind func() bool
}

func (c *boundConn) Close() error {
	c.unbind()
	return c.Conn.Close()
}
