// Package service wires a config into a running instance: a consumer and its
// HTTP server.
package service

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/ogd/ogd/cmd/ogd/internal/query"
	"github.com/ogd/ogd/cmd/ogd/internal/web"
	"github.com/ogd/ogd/consumer"
	"github.com/ogd/ogd/internal/build"
	"github.com/ogd/ogd/internal/config"
	"github.com/ogd/ogd/internal/kafkaio"
	"github.com/ogd/ogd/store"
)

// Clients are the connections that a config describes.
type Clients struct {
	Kafka *kafkaio.Client
	Store *store.Store
}

// Connect returns clients that connect when first used.
func Connect(cfg *config.Config, log *slog.Logger) (Clients, error) {
	kafka, err := kafkaio.New(cfg.Kafka, log)
	if err != nil {
		return Clients{}, err
	}
	stored, err := store.Open(cfg.Redis)
	if err != nil {
		kafka.Close()
		return Clients{}, err
	}
	return Clients{kafka, stored}, nil
}

// Close ends the connections.
func (c Clients) Close() {
	c.Kafka.Close()
	c.Store.Close()
}

// Service is a running instance.
type Service struct {
	url  string
	done chan struct{}
	err  error
}

// Start begins to serve a validated config, until ctx ends. It does not wait
// for Kafka or Redis: /readyz says when they have been reached.
func Start(ctx context.Context, cfg *config.Config, log *slog.Logger) (*Service, error) {
	clients, err := Connect(cfg, log)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", cfg.HTTP.Listen)
	if err != nil {
		clients.Close()
		return nil, fmt.Errorf("%w; choose another address in http.listen", err)
	}
	registry := newRegistry()
	member, err := consumer.New(consumer.Config{
		Streams: cfg.Streams, Cache: cfg.Cache, Kafka: cfg.Kafka, SchemaRegistry: cfg.SchemaRegistry,
		Store: clients.Store, Metrics: registry, Log: log,
	})
	if err != nil {
		listener.Close()
		clients.Close()
		return nil, err
	}
	ready := func() error {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		return errors.Join(member.Ready(), clients.Store.Ping(ctx))
	}
	server := &http.Server{
		Handler:           web.Handler(cfg.HTTP, query.New(clients.Store, clients.Kafka, cfg.Streams), registry, ready, log),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      time.Minute,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	s := &Service{url: LocalURL(listener.Addr().String()), done: make(chan struct{})}
	running, fail := context.WithCancelCause(ctx)
	go func() { fail(server.Serve(listener)) }()
	go func() {
		defer close(s.done)
		defer clients.Close()
		defer server.Close()
		if s.err = member.Run(running); s.err == nil && ctx.Err() == nil {
			s.err = context.Cause(running)
		}
	}()
	log.Info("starting", "version", build.Version, "http", s.url, "streams", len(cfg.Streams))
	return s, nil
}

// URL is the address of the dashboard, from this machine.
func (s *Service) URL() string { return s.url }

// Wait returns once the service has saved its last checkpoints and stopped.
func (s *Service) Wait() error {
	<-s.done
	return s.err
}

// LocalURL returns the URL at which this machine reaches a listening address.
func LocalURL(listen string) string {
	host, port, _ := net.SplitHostPort(listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}

func newRegistry() *prometheus.Registry {
	info := prometheus.NewGauge(prometheus.GaugeOpts{
		Name:        "ogd_build_info",
		Help:        "Always 1, labelled with the release and the Go version.",
		ConstLabels: prometheus.Labels{"version": build.Version, "goversion": runtime.Version()},
	})
	info.Set(1)
	registry := prometheus.NewRegistry()
	registry.MustRegister(info, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}
