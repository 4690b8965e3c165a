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

	"github.com/twmb/franz-go/pkg/sr/srfake"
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
	MainWithRegistry(configYAML, func(ctx context.Context, kafka client.KafkaConfig, _ string) error { return program(ctx, kafka) })
}

// RegistryProgram is the code of an example that also uses a Schema Registry.
type RegistryProgram func(ctx context.Context, kafka client.KafkaConfig, registryURL string) error

// MainWithRegistry is like [Main], and also starts a stand-in for the config's Schema Registry, if it names one.
func MainWithRegistry(configYAML []byte, program RegistryProgram) {
	file := flag.String("config", "", "use the Kafka of this ogd config `FILE`, and start no servers")
	flag.Parse()
	if err := run(*file, configYAML, program); err != nil {
		log.Fatal(err)
	}
}

func run(file string, configYAML []byte, program RegistryProgram) error {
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
	return program(ctx, cfg.Kafka, cfg.SchemaRegistry.URL)
}

func runEmbedded(ctx context.Context, configYAML []byte, program RegistryProgram) error {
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
	if cfg.SchemaRegistry.URL != "" {
		registry := srfake.New()
		defer registry.Close()
		cfg.SchemaRegistry.URL = registry.URL()
	}

	kafka := client.KafkaConfig{Brokers: broker.Addrs()}
	warnings := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	ogd, err := consumer.New(consumer.Config{Streams: cfg.Streams, Kafka: kafka, SchemaRegistry: cfg.SchemaRegistry, Store: checkpoints, Log: warnings})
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
		return program(ctx, kafka, cfg.SchemaRegistry.URL)
	})
	return group.Wait()
}
