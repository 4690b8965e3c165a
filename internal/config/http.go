package config

import (
	"net"
	"strconv"
	"strings"

	"github.com/ogd/ogd/learner/field"
)

// DefaultListen is the address used when the config names none.
const DefaultListen = "127.0.0.1:9464"

// HTTP is the "http" section of the config file.
type HTTP struct {
	// Listen is a host and port. The default is DefaultListen; an empty host
	// means every interface, and port 0 any free port.
	Listen string `yaml:"listen" json:"listen,omitempty"`
	// Token, if set, must come with every request for streams or keys. Metrics
	// and probes never need it. It crosses the network in the clear, so put a
	// TLS proxy in front where that matters.
	Token string `yaml:"token" json:"-"`
	// Public serves streams and keys to anyone who can reach Listen. With
	// neither Token nor Public they are served on a loopback address only.
	Public bool `yaml:"public" json:"public,omitempty"`
}

// Validate checks the section and fills in its defaults.
func (c *HTTP) Validate() error {
	if c.Listen == "" {
		c.Listen = DefaultListen
	}
	_, port, err := net.SplitHostPort(c.Listen)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return field.Errorf("listen", "listen is %q, not a host and port such as %q", c.Listen, DefaultListen)
	}
	if c.Token != "" && c.Public {
		return field.Errorf("public", "public opens the keys to everyone and token closes them; remove one of the two")
	}
	if strings.ContainsFunc(c.Token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return field.Errorf("token", "token travels in an HTTP header, so it may hold only ASCII letters, digits and punctuation")
	}
	return nil
}
