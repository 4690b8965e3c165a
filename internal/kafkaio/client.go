package kafkaio

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A broker has the session timeout to answer a request, kept within these
// bounds. That setting is how long the user is willing to wait for a silent process.
const (
	minRequestTimeout = 2 * time.Second
	maxRequestTimeout = 30 * time.Second
)

// errMalformed reports an answer that lacks what was asked for.
var errMalformed = transient{errors.New("the broker's answer is incomplete")}

// Client talks to one cluster. It is safe for concurrent use.
type Client struct {
	config  Config
	tls     *tls.Config
	sasl    sasl.Mechanism
	timeout time.Duration
	log     *slog.Logger

	mu          sync.Mutex
	brokers     map[string]*broker // by address
	contacts    []*broker          // whom to ask for metadata, the last to fail last
	leaders     map[Partition]*broker
	coordinator *broker
}

// broker is a pool of connections to one address.
//
// A Transport's own routing cannot be told that a leader has moved, so each
// broker has a Transport of its own that serves only as the pool.
type broker struct {
	address   net.Addr
	transport *kafka.Transport
}

func (b *broker) send(ctx context.Context, e *exchange) error {
	_, err := b.transport.RoundTrip(ctx, b.address, e)
	return err
}

// New returns a client, which connects when it is first used. The logger may
// be nil.
func New(config Config, log *slog.Logger) (*Client, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	c := &Client{
		config:  config,
		timeout: min(max(config.SessionTimeout, minRequestTimeout), maxRequestTimeout),
		log:     log,
		brokers: map[string]*broker{},
		leaders: map[Partition]*broker{},
	}
	var err error
	if c.tls, err = config.TLS.Load(); err != nil {
		return nil, fmt.Errorf("kafka: %w", err)
	}
	if c.sasl, err = config.SASL.mechanism(); err != nil {
		return nil, err
	}
	if c.sasl != nil {
		c.sasl = markingMechanism{c.sasl}
	}
	for _, address := range config.Brokers {
		c.brokerAt(address)
	}
	return c, nil
}

// Close closes the connections, each busy one when its call ends.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, b := range c.brokers {
		b.transport.CloseIdleConnections()
	}
}

// Ping checks that a broker answers and accepts the login.
func (c *Client) Ping(ctx context.Context) error {
	_, err := c.metadata(ctx)
	return err
}

func (c *Client) brokerAt(address string) *broker {
	c.mu.Lock()
	defer c.mu.Unlock()
	if b := c.brokers[address]; b != nil {
		return b
	}
	b := &broker{address: kafka.TCP(address), transport: &kafka.Transport{
		ClientID:    clientID,
		TLS:         c.tls,
		SASL:        c.sasl,
		DialTimeout: c.timeout,
		// Brokers close a connection after ten idle minutes.
		IdleTimeout: 4 * time.Minute,
		// The Transport's metadata goes unused, so it is refreshed seldom and names no topic.
		MetadataTTL:    10 * time.Minute,
		MetadataTopics: []string{},
	}}
	c.brokers[address] = b
	c.contacts = append(c.contacts, b)
	return b
}

// roundTrip sends a request that the broker may hold for as long as wait. The
// response's byte slices point into the buffer, which the caller releases.
func (c *Client) roundTrip(ctx context.Context, b *broker, request kmsg.Request, wait time.Duration) (kmsg.Response, *buffer, error) {
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	bounded, cancel := context.WithTimeout(ctx, c.timeout+wait)
	defer cancel()
	e, response := newExchange(bounded, request), request.ResponseKind()
	send := b.send
	if c.sasl != nil {
		send = b.sendWithLogin
	}
	err := send(bounded, e)
	if err == nil {
		err = e.decode(response)
	}
	switch {
	case err == nil:
		return response, e.response, nil
	case ctx.Err() != nil:
		return nil, nil, ctx.Err()
	case bounded.Err() != nil:
		err = fmt.Errorf("no answer in %v", c.timeout+wait)
	}
	// The broker's other connections have most likely died with this one.
	b.transport.CloseIdleConnections()
	return nil, nil, fmt.Errorf("broker %s: %w", b.address, connectionError(err))
}

// ask sends a request to a broker. The response's byte slices point into a
// buffer that has been released, so only its strings and numbers may be read.
func ask[R kmsg.Response](ctx context.Context, c *Client, b *broker, request kmsg.Request) (R, error) {
	response, body, err := c.roundTrip(ctx, b, request, 0)
	body.release()
	typed, _ := response.(R)
	return typed, err
}

// askAny sends a request to each known broker in turn until one answers, and
// otherwise returns the first failure.
func askAny[R kmsg.Response](ctx context.Context, c *Client, request kmsg.Request) (response R, failure error) {
	c.mu.Lock()
	contacts := slices.Clone(c.contacts)
	c.mu.Unlock()
	for _, b := range contacts {
		response, err := ask[R](ctx, c, b, request)
		if err == nil {
			return response, nil
		}
		c.demote(b)
		if !Retriable(err) {
			return response, err
		}
		if failure == nil {
			failure = err
		}
	}
	return response, failure
}

// demote makes b the last broker to be asked for metadata.
func (c *Client) demote(b *broker) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.contacts = append(slices.DeleteFunc(c.contacts, func(other *broker) bool { return other == b }), b)
}
