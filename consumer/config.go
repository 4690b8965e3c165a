package consumer

import (
	"cmp"
	"errors"
	"log/slog"
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/ogd/ogd/internal/source"
	"github.com/ogd/ogd/internal/source/decode"
	"github.com/ogd/ogd/internal/stream"

	"github.com/ogd/ogd/internal/kafkaio"
	"github.com/ogd/ogd/store"
)

// The sections of a [Config]. They have the fields and defaults of the same
// sections of the config file, which docs/config.md describes.
type (
	// Stream is one model and the topics around it.
	Stream = stream.Config
	// Publish is the section of a [Stream] that thins out its outputs.
	Publish = stream.Publish
	// CacheConfig bounds the keys that an instance holds in memory.
	CacheConfig = stream.CacheConfig
	// KafkaConfig gives the brokers, the consumer group and the login.
	KafkaConfig = kafkaio.Config
	// Source is one of a [Stream]'s own topics, and how its records become events.
	Source = source.Config
	// Template is the map of a [Source].
	Template = source.Template
	// TemplateField is a field of a [Template].
	TemplateField = source.Field
	// SchemaRegistry is where the schemas of Avro and Protobuf sources are.
	SchemaRegistry = decode.RegistryConfig
	// SASL is the login in a [KafkaConfig].
	SASL = kafkaio.SASL
	// TLS names the PEM files in a [KafkaConfig].
	TLS = store.TLS
)

// Config is what a [Consumer] runs, and on what. Streams and Store are required.
type Config struct {
	Streams []Stream
	Cache   CacheConfig
	Kafka   KafkaConfig
	// SchemaRegistry is needed by sources in Avro or Protobuf.
	SchemaRegistry SchemaRegistry
	// Store holds the checkpoints. Close it after [Consumer.Run] has returned.
	Store *store.Store
	// Metrics gets the consumer's metrics. If it is nil, they are not exported.
	Metrics prometheus.Registerer
	// Log defaults to [slog.Default].
	Log *slog.Logger
}

// validate fills in the defaults and reports the first fault.
func (c *Config) validate() error {
	if c.Store == nil {
		return errors.New("a consumer needs a Store: get one from store.Open")
	}
	if c.Metrics == nil {
		c.Metrics = prometheus.NewRegistry()
	}
	c.Log = cmp.Or(c.Log, slog.Default())
	// The defaults must not be written into the caller's slice.
	c.Streams = slices.Clone(c.Streams)
	return cmp.Or(c.Kafka.Validate(), c.Cache.Validate(), stream.ValidateAll(c.Streams), stream.ValidateRegistry(&c.SchemaRegistry, c.Streams))
}
