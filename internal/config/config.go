// Package config reads the YAML file that describes a deployment.
//
// Each section's type, defaults and checks belong to the package that uses
// it. This one composes them, refuses what they do not know, fills in
// ${NAME} from the environment, and gives every fault its line.
package config

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"reflect"

	"github.com/ogd/ogd/internal/kafkaio"
	"github.com/ogd/ogd/internal/source/decode"
	"github.com/ogd/ogd/internal/spelling"
	"github.com/ogd/ogd/internal/stream"
	"github.com/ogd/ogd/learner/field"
	"github.com/ogd/ogd/store"
)

// maxFileBytes leaves room for large matrices, and stops a data file given by mistake.
const maxFileBytes = 16 << 20

// Config is a whole config file.
type Config struct {
	Kafka          kafkaio.Config        `yaml:"kafka"`
	Redis          store.Config          `yaml:"redis"`
	HTTP           HTTP                  `yaml:"http"`
	Cache          stream.CacheConfig    `yaml:"cache"`
	SchemaRegistry decode.RegistryConfig `yaml:"schema_registry"`
	Streams        []stream.Config       `yaml:"streams"`
}

// Load reads and validates a file, and fills in the defaults.
func Load(path string) (*Config, error) { return load(path, Parse) }

// LoadStreams is [Load] for work that needs no server: the other sections
// are checked for unknown fields and left empty, and their variables need not be set.
func LoadStreams(path string) (*Config, error) { return load(path, parseStreams) }

func load(path string, parse func(string, []byte) (*Config, error)) (*Config, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileBytes {
		return nil, &Error{File: path, Message: fmt.Sprintf("a config may hold at most %d MiB: is this the right file?", maxFileBytes>>20)}
	}
	return parse(path, data)
}

// Parse is [Load] for a file's content. The name appears in errors.
func Parse(name string, data []byte) (*Config, error) {
	d, err := parseDocument(name, data)
	if err != nil {
		return nil, err
	}
	c := new(Config)
	if err := d.decode(d.root, "", c); err != nil {
		return nil, err
	}
	if err := c.Validate(); err != nil {
		return nil, d.place(err)
	}
	return c, nil
}

func parseStreams(name string, data []byte) (*Config, error) {
	d, err := parseDocument(name, data)
	if err != nil {
		return nil, err
	}
	if err := d.check(d.root, "", reflect.TypeFor[Config]()); err != nil {
		return nil, err
	}
	c := new(Config)
	if _, streams := child(d.root, "streams"); streams != nil {
		if err := d.decode(streams, "streams", &c.Streams); err != nil {
			return nil, err
		}
	}
	if err := stream.ValidateAll(c.Streams); err != nil {
		return nil, d.place(err)
	}
	return c, nil
}

// Validate fills in the defaults and reports the first fault.
func (c *Config) Validate() error {
	return cmp.Or(
		field.Under("kafka", c.Kafka.Validate()),
		field.Under("redis", c.Redis.Validate()),
		field.Under("http", c.HTTP.Validate()),
		field.Under("cache", c.Cache.Validate()),
		stream.ValidateAll(c.Streams),
		stream.ValidateRegistry(&c.SchemaRegistry, c.Streams),
	)
}

// Stream returns the stream of that name. An empty name picks the only one.
func (c *Config) Stream(name string) (stream.Config, error) {
	var names []string
	for _, s := range c.Streams {
		if s.Name == name || name == "" && len(c.Streams) == 1 {
			return s, nil
		}
		names = append(names, s.Name)
	}
	if name == "" {
		return stream.Config{}, fmt.Errorf("the config has %d streams: with --stream, %s", len(names), spelling.Hint("", names))
	}
	return stream.Config{}, fmt.Errorf("the config has no stream %q: %s", name, spelling.Hint(name, names))
}
