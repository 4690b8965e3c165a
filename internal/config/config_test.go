package config

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ogd/ogd/internal/testenv"
	"github.com/ogd/ogd/learner/set"
)

const oneStream = "streams: [{name: s}]\n"

// withModel puts its lines from line 4 on.
func withModel(lines ...string) string {
	return "streams:\n  - name: s\n    model:\n      " + strings.Join(lines, "\n      ") + "\n"
}

// withSource puts its lines from line 5 on.
func withSource(lines ...string) string {
	return "streams:\n  - name: s\n    sources:\n      - topic: t\n        " + strings.Join(lines, "\n        ") + "\n"
}

func mustParse(t *testing.T, text string) *Config {
	t.Helper()
	c, err := Parse("ogd.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestBadFiles(t *testing.T) {
	t.Setenv("SECRET", "hunter2")
	for _, tc := range []struct {
		name, text string
		line       int
		want       string
	}{
		{"empty", "# nothing\n", 1, "there is no stream"},
		{"not a mapping", "a,b\n1,2\n", 1, "the config must be a group of settings"},
		{"tab", "streams:\n\t- name: s\n", 2, "indent with spaces"},
		{"out of line", "streams:\n  - name: a\n  - name: b\n   format: json\n", 4, "check the indentation"},
		{"unclosed", "streams:\n  - name: a\n    model: {dimension: 2\n  - name: b\n", 3, "brackets"},
		{"Latin-1", oneStream + "# caf\xe9 noir\n\n", 2, "save the file as UTF-8"},
		{"two documents", oneStream + "---\n" + oneStream, 3, "second YAML document"},
		{"repeated field", oneStream + oneStream, 2, "keep one of the two"},
		{"misspelt section", oneStream + "kafak: {}\n", 2, `unknown field "kafak" in the config: did you mean "kafka"?`},
		{"misspelt field", withModel("set:", "  type: box", "  lowr: 0"), 6, `unknown field "lowr" in streams.model.set: did you mean "lower"?`},
		{"foreign field", oneStream + "http: {colour: red}\n", 2, `choose from "listen"`},
		{"too shallow", "streams:\n  - name: s\n    loss: {type: squared}\n", 3, "it belongs under model"},
		{"no space", oneStream + "redis: {password:hunter2}\n", 2, `put a colon and a space after "password"`},
		{"misspelt set", withModel("set: {type: simplx}"), 4, `did you mean "simplex"?`},
		{"misspelt rule", withModel("dimension: 2", "rule: {type: adaptiv}"), 5, `did you mean "adaptive"?`},
		{"foreign loss", withModel("loss:", "  type: gamma"), 5, "squared"},
		{"bad expression", withSource("map:", "  label: y", "  features:", "    a: x", "    b: x *"), 9, `source t: features.b: the expression "x *" is wrong`},
		{"bad filter", withSource("map: {label: y}", `where: kind = "a"`), 6, "where: the expression"},
		{"clock", withSource("map:", "  time: now()"), 6, "cannot read the clock"},
		{"map order", withSource("map: {label: first(values(x))}"), 5, "no function values"},
		{"method", withSource("map: {key: name.lower()}"), 5, "no methods"},
		{"variable", withSource("map: {key: $kye}"), 5, "no variable $kye"},
		{"misspelt event field", withSource("map:", "  key: k", "  lable: y"), 7, `did you mean "label"?`},
		{"unquoted comma", withSource("map: {label: max(a, b)}"), 5, "put it in quotes"},
		{"op in map", withSource("map: {op: predict}"), 5, "beside map"},
		{"misspelt op", withSource("op: predcit"), 5, `did you mean "predict"?`},
		{"no map", withSource("format: json"), 4, "map must give"},
		{"no registry", withSource("op: get", "format: avro"), 6, "needs a registry"},
		{"own topic", "streams: [{name: s, sources: [{topic: s.points, op: get}]}]", 1, "itself writes"},
		{"registry login", oneStream + "schema_registry: {url: 'http://me:hunter2@localhost'}", 2, "username and password"},
		{"bare type", withModel("set: simplex"), 4, "streams.model.set must be a group of settings, such as {type: ...}"},
		{"bare tls", oneStream + "kafka:\n  tls:\n", 3, "tls is empty"},
		{"not a list", oneStream + "kafka: {brokers: localhost:9092}\n", 2, "kafka.brokers must be a list"},
		{"empty item", withModel("coordinates: [a, null]"), 4, "has an empty item"},
		{"no unit", oneStream + "kafka: {session_timeout: 6}\n", 2, "with its unit"},
		{"fraction", withModel("dimension: 2.5"), 4, "must be a whole number"},
		{"bad vector", withModel("dimension: 2", "start: [1, x]"), 5, "streams.model.start"},
		{"empty set", withModel("dimension: 3", "set:", "  type: simplex", "  lower: 0.4"), 7, "stream s: simplex lower bounds add up to 1.2"},
		{"second stream", "streams:\n  - name: a\n  - name: b\n    format: xml\n", 4, `stream b: unknown format "xml"`},
		{"min_change below 0", "streams:\n  - name: a\n    publish: {min_change: -1}\n", 3, "0 or more"},
		{"min_change when sparse", "streams:\n  - name: a\n    publish: {min_change: 1}\n    model: {sparse: true}\n", 3, "need every output"},
		{"min_change under bandit", "streams:\n  - name: a\n    publish: {min_change: 1}\n    model: {set: {type: ball, radius: 1}, rule: {type: bandit}}\n", 3, "each of its points"},
		{"no name", "streams:\n  - name: a\n  - format: json\n", 3, "needs a name"},
		{"same name", "streams:\n  - name: a\n  - name: a\n", 3, "an earlier stream has this name"},
		{"loop", "streams:\n  - name: a\n    output: a.events\n", 3, `output "a.events" clashes with input "a.events" of stream a`},
		{"shared topic", "streams:\n  - name: a\n  - name: b\n    dead_letter: a_rejected\n", 4, "clashes with dead_letter"},
		{"unset variable", oneStream + "redis:\n  password: ${NOT_SET}\n", 3, "NOT_SET is not set"},
		{"malformed variable", oneStream + "redis: {password: '${a b}'}\n", 2, "write a variable as ${NAME}"},
		{"secret as a number", withModel("dimension: ${SECRET}"), 4, "must be a whole number"},
		{"secret in a vector", withModel("start: [${SECRET}]"), 4, "streams.model.start"},
		{"secret in a message", oneStream + "kafka:\n  brokers: [${SECRET}]\n", 3, `broker "${SECRET}" is not host:port`},
		{"secret as an alias", oneStream + "redis: {password: *hunter2}\n\n", 2, "quote a value that starts with *"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			_, err := Parse("ogd.yaml", []byte(tc.text))
			fault, ok := errors.AsType[*Error](err)
			if !ok || fault.File != "ogd.yaml" || fault.Line != tc.line || !strings.Contains(fault.Message, tc.want) {
				t.Fatalf("got %v\nwant line %d: ...%s...", err, tc.line, tc.want)
			}
			if strings.Contains(err.Error(), "hunter2") {
				t.Errorf("the error shows a secret: %v", err)
			}
		})
	}
}

func TestDefaultsAreFilledIn(t *testing.T) {
	c := mustParse(t, "\ufeff---\r\n"+oneStream)
	if s := c.Streams[0]; s.Input != "s.events" || c.Kafka.Group != "ogd" || c.HTTP.Listen == "" || c.Redis.URL == "" || c.Cache.SizeMB == 0 {
		t.Errorf("got %+v", c)
	}
}

func TestSecretsStayText(t *testing.T) {
	for _, secret := range []string{"a: b", "x}, url: redis://other", "line\nbreak", "null", "007", "1e3", "'\"#", "${SECRET}", "*star", "<<"} {
		t.Setenv("SECRET", secret)
		for _, form := range []string{"redis: {password: ${SECRET}}", "redis:\n  password: \"${SECRET}\" # ${NOT_SET}"} {
			if c := mustParse(t, oneStream+form); c.Redis.Password != secret {
				t.Errorf("%s gave %q, want %q", form, c.Redis.Password, secret)
			}
		}
	}
}

func TestVariablesFillAnySetting(t *testing.T) {
	t.Setenv("HOST", "kafka")
	t.Setenv("SIZE", "64")
	c := mustParse(t, oneStream+`
kafka: {brokers: [${HOST}:9092], session_timeout: ${NOT_SET:-7s}}
redis: {password: "$${HOST}$HOST"}
cache: {size_mb: "${SIZE}"}`)
	if c.Kafka.Brokers[0] != "kafka:9092" || c.Kafka.SessionTimeout != 7*time.Second || c.Redis.Password != "${HOST}$HOST" || c.Cache.SizeMB != 64 {
		t.Errorf("got %+v", c)
	}
}

func TestAnchorsShareSettings(t *testing.T) {
	c := mustParse(t, `
streams:
  - {name: a, model: &m {dimension: 2, set: {type: simplex}}}
  - {name: b, model: {<<: *m, dimension: 3}}`)
	if m := c.Streams[1].Model; m.Dimension != 3 || m.Set.Type != "simplex" {
		t.Errorf("got %+v", m)
	}
}

func TestLoadStreamsNeedsNoSecrets(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ogd.yaml")
	if err := os.WriteFile(path, []byte("redis: {url: ${NOT_SET}}\ncache: {size_mb: ${NOT_SET}}\n"+oneStream), 0o600); err != nil {
		t.Fatal(err)
	}
	if c, err := LoadStreams(path); err != nil || c.Streams[0].Output != "s.points" {
		t.Errorf("LoadStreams = %+v, %v", c, err)
	}
	if _, err := Load(path); err == nil {
		t.Error("Load accepted an unset variable")
	}
}

func TestStream(t *testing.T) {
	if s, err := mustParse(t, oneStream).Stream(""); err != nil || s.Name != "s" {
		t.Errorf("the only stream: %v, %v", s.Name, err)
	}
	c := mustParse(t, "streams: [{name: routing}, {name: prices}]")
	for name, want := range map[string]string{"": `choose from "routing", "prices"`, "price": `did you mean "prices"?`} {
		if _, err := c.Stream(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Stream(%q): %v, want %s", name, err, want)
		}
	}
}

func TestParseFlag(t *testing.T) {
	want := mustParse(t, withModel("set: {type: box, lower: -1, upper: [1, 2]}")).Streams[0].Model.Set
	for _, value := range []string{"box,lower=-1,upper=[1,2]", "box:lower=-1, upper=[1, 2]", "{type: box, lower: -1, upper: [1, 2]}"} {
		got := new(set.Spec)
		if err := ParseFlag("--set", value, got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v, %v", value, got, err)
		}
	}
	const message = `--set: unknown field "radus" in set: did you mean "radius"?`
	if err := ParseFlag("--set", "ball,radus=2", new(set.Spec)); err == nil || err.Error() != message {
		t.Errorf("got %v, want %s", err, message)
	}
}

func TestTheManualListsEverySetting(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "config.md"))
	if err != nil {
		t.Fatal(err)
	}
	var visit func(reflect.Type)
	visit = func(section reflect.Type) {
		names, types := fields(section)
		for i, name := range names {
			if !regexp.MustCompile("[`.]" + name + "`").Match(manual) {
				t.Errorf("the manual lacks %s of %v", name, section)
			}
			visit(types[i])
		}
	}
	visit(reflect.TypeFor[Config]())
}
