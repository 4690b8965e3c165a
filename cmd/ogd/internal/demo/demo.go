// Package demo shows the service at work on three jobs: splitting traffic among
// simulated backends, a simulated A/B test, and blending real opinion polls.
//
// Its producers use package client, as any Go program would, whether the service
// is the one that [Run] starts or one that [Feed] is pointed at.
package demo

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"syscall"
	"time"

	"github.com/ogd/ogd/cmd/ogd/internal/service"
	"github.com/ogd/ogd/internal/config"
	"github.com/ogd/ogd/internal/embedded"
)

// The names keep made-up events out of any real stream of a config given to Feed.
const (
	trafficStream = "demo-traffic"
	abtestStream  = "demo-abtest"
	pollsStream   = "demo-polls"
)

// partitions is how many each input has, so that the dashboard shows several.
const partitions = 4

//go:embed streams.yaml
var streamsYAML []byte

// ErrStreams means that a config lacks a stream that the producers write to.
var ErrStreams = errors.New("the config lacks the demo's streams")

// Options say how long a demo lasts, and where it writes.
type Options struct {
	// Duration is the time for which events are sent. With 0, it is until the
	// context ends. The results are written either way.
	Duration time.Duration
	// Out takes the progress and the results.
	Out io.Writer
	Log *slog.Logger
}

// Run starts a broker, a Redis and the service on loopback, and feeds them.
func Run(ctx context.Context, options Options) (err error) {
	cfg, err := config.Parse("streams.yaml", streamsYAML)
	if err != nil {
		return err
	}
	broker, err := embedded.Broker()
	if err != nil {
		return err
	}
	defer broker.Close()
	for _, stream := range cfg.Streams {
		if err := broker.CreateTopic(stream.Input, partitions); err != nil {
			return err
		}
	}
	redis, err := embedded.Redis("127.0.0.1:0")
	if err != nil {
		return err
	}
	defer redis.Close()
	cfg.Kafka.Brokers, cfg.Redis.URL = broker.Addrs(), redis.URL()

	// The service outlives an interrupt, to save the last events.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	running, err := service.Start(serving, cfg, options.Log)
	if errors.Is(err, syscall.EADDRINUSE) {
		cfg.HTTP.Listen = "127.0.0.1:0"
		running, err = service.Start(serving, cfg, options.Log)
	}
	if err != nil {
		return err
	}
	writeWelcome(options.Out, running.URL(), cfg.Kafka.Brokers[0])
	err = Feed(ctx, cfg, options)
	stop()
	return errors.Join(err, running.Wait())
}

// Feed runs the producers against the servers of cfg, then writes what each
// key has learnt.
func Feed(ctx context.Context, cfg *config.Config, options Options) (err error) {
	for _, name := range []string{trafficStream, abtestStream, pollsStream} {
		if _, err := cfg.Stream(name); err != nil {
			return fmt.Errorf("%w; it needs these:\n\n%s", ErrStreams, streamsYAML)
		}
	}
	servers, err := service.Connect(cfg, options.Log)
	if err != nil {
		return err
	}
	defer servers.Close()

	s := new(simulation)
	err = s.connect(ctx, cfg, servers, options.Log)
	defer func() { err = errors.Join(err, s.close()) }()
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		return err
	}
	writePlan(options.Out, options.Duration)
	if err := s.run(ctx, options.Duration, options.Out); err != nil && ctx.Err() == nil {
		return err
	}
	return s.report(context.WithoutCancel(ctx), options.Out)
}
