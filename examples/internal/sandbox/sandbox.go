// Package sandbox gives an example an ogd to talk to, so that it runs with only Go.
// A program of your own needs none of this: it passes its brokers to client.Open.
package sandbox

import (
	"context"
	"errors"
	"flag"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ogd/ogd/client"
	"github.com/ogd/ogd/consumer"
	"github.com/ogd/ogd/internal/config"
	"github.com/ogd/ogd/internal/embedded"
	"github.com/ogd/ogd/internal/retry"
	"github.com/ogd/ogd/store"
)

// patience bounds a whole example, which would otherwise wait for ever for a service that is away.
const patience = 2 * time.Minute

// Program is an example's own code.
type Program func(ctx context.Context, kafka client.KafkaConfig) error

// Main runs a program against a broker, a Redis and an ogd that serves configYAML, all
// in this process on free loopback ports. With the flag --config it starts nothing,
// and gives the program the brokers and the login of that file.
func Main(configYAML []byte, program Program) {
	file := flag.String("config", "", "use the Kafka of this ogd config `FILE`, and start no servers")
	flag.Parse()
	if err := run(*file, configYAML, program); err != nil {
		log.Fatal(err)
	}
}

func run(file string, configYAML []byte, program Program) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if file == "" {
		return runEmbedded(ctx, configYAML, program)
	}
	cfg, err := config.Load(file)
	if err != nil {
		return err
	}
	return program(ctx, cfg.Kafka)
}

func runEmbedded(ctx context.Context, configYAML []byte, program Program) error {
	cfg, err := config.Parse("ogd.yaml", configYAML)
	if err != nil {
		return err
	}
	broker, err := embedded.Broker()
	if err != nil {
		return err
	}
	defer broker.Close()
	redis, err := embedded.Redis("127.0.0.1:0")
	if err != nil {
		return err
	}
	defer redis.Close()
	checkpoints, err := store.Open(store.Config{URL: redis.URL()})
	if err != nil {
		return err
	}
	defer checkpoints.Close()

	kafka := client.KafkaConfig{Brokers: broker.Addrs()}
	warnings := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	ogd, err := consumer.New(consumer.Config{Streams: cfg.Streams, Kafka: kafka, Store: checkpoints, Log: warnings})
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return ogd.Run(ctx) })
	group.Go(func() error {
		defer stop()
		for notReady := ogd.Ready(); notReady != nil; notReady = ogd.Ready() {
			if err := retry.Sleep(ctx, 10*time.Millisecond); err != nil {
				return errors.Join(err, notReady)
			}
		}
		return program(ctx, kafka)
	})
	return group.Wait()
}
