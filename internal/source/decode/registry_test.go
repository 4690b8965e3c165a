package decode

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"math/big"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/ogd/ogd/internal/testenv"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRegistry(t *testing.T, config RegistryConfig, options ...srfake.Option) (*srfake.Registry, *Registry) {
	server := srfake.New(options...)
	t.Cleanup(server.Close)
	config.URL = server.URL() + config.URL
	registry, err := NewRegistry(config)
	must(t, err)
	return server, registry
}

func framed(id uint32, body ...[]byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0}, id), slices.Concat(body...)...)
}

// wantFields compares the values at some paths with a list in JSON.
func wantFields(t *testing.T, d *Decoder, value []byte, paths, want string) {
	t.Helper()
	record, err := d.Decode(t.Context(), value)
	must(t, err)
	var values []any
	for path := range strings.FieldsSeq(paths) {
		var plain any
		if v := record.Get(strings.Split(path, ".")); v != nil {
			plain = v.Plain()
		}
		values = append(values, plain)
	}
	if got, _ := json.Marshal(values); string(got) != want {
		t.Errorf("%s of %s:\n got %s\nwant %s", paths, d.format, got, want)
	}
}

// survivesDamage decodes all of each damaged copy of a value, or refuses it, and does not panic.
func survivesDamage(t *testing.T, d *Decoder, sound []byte) {
	rng, refused := rand.New(rand.NewPCG(1, 1)), 0
	for range 3000 {
		value := slices.Clone(sound)
		value[5+rng.IntN(len(value)-5)] = byte(rng.Int())
		if record, err := d.Decode(t.Context(), value); err != nil {
			refused++
		} else {
			record.layers[1].Plain()
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}

func TestAvroThatEvolvesAndRefers(t *testing.T) {
	const (
		row = `{"type":"record","name":"db.Row","fields":[
			{"name":"price","type":{"type":"bytes","logicalType":"decimal","precision":30,"scale":2}},
			{"name":"at","type":{"type":"long","logicalType":"timestamp-micros"}},
			{"name":"seen","type":["null",{"type":"long","connect.name":"io.debezium.time.NanoTimestamp"}]},
			{"name":"user","type":{"type":"fixed","name":"U","size":16,"logicalType":"uuid"}},
			{"name":"counts","type":{"type":"map","values":{"type":"array","items":"int"}}}]}`
		change = `{"type":"record","name":"Change","fields":[
			{"name":"before","type":["null","db.Row"]},{"name":"after","type":["null","db.Row"]},{"name":"op","type":"string"}]}`
	)
	server, registry := newRegistry(t, RegistryConfig{})
	server.SeedSchema("sales-value", 1, 1, sr.Schema{Schema: `{"type":"record","name":"Old","fields":[{"name":"price","type":"int","default":null}]}`})
	server.SeedSchema("db/row", 1, 2, sr.Schema{Schema: row})
	server.SeedSchema("changes-value", 1, 3, sr.Schema{Schema: change, References: []sr.SchemaReference{{Name: "db.Row", Subject: "db/row", Version: 1}}})
	var cache avro.SchemaCache
	_, err := cache.Parse(row)
	must(t, err)
	schema, err := cache.Parse(change)
	must(t, err)
	body, err := schema.Encode(map[string]any{"op": "c", "before": nil, "after": map[string]any{
		"price": big.NewRat(-1999, 100), "at": time.UnixMicro(5_000_999), "seen": 7_000_000, "user": [16]byte{15: 1}, "counts": map[string]any{"a": []int{4, 5}},
	}})
	must(t, err)

	d := NewDecoder(Avro, registry)
	wantFields(t, d, framed(1, []byte{14}), "price at", `[7,null]`)
	wantFields(t, d, framed(3, body), "price at seen user counts.a.1 counts before.price",
		`[-19.99,5000,7,"00000000-0000-0000-0000-000000000001",5,{"a":[4,5]},null]`)
	survivesDamage(t, d, framed(3, body))
}

func TestProtobufAsText(t *testing.T) {
	server, registry := newRegistry(t, RegistryConfig{})
	server.SeedSchema("item", 1, 1, sr.Schema{Type: sr.TypeProtobuf, Schema: `syntax = "proto3"; message Item { sint32 count = 1; }`})
	server.SeedSchema("sales-value", 1, 2, sr.Schema{
		Type: sr.TypeProtobuf, References: []sr.SchemaReference{{Name: "item.proto", Subject: "item", Version: 1}},
		Schema: `syntax = "proto3"; import "item.proto"; import "google/protobuf/wrappers.proto";
			import "confluent/meta.proto"; import "confluent/type/decimal.proto";
			message Sale {
				uint64 id = 1; repeated Item items = 2; confluent.type.Decimal price = 3 [(confluent.field_meta) = {doc: "net"}];
				google.protobuf.Int32Value rank = 4; repeated FlagsEntry flags = 5; optional double unset = 6; double zero = 7;
				message FlagsEntry { option map_entry = true; string key = 1; bool value = 2; }
				map<int32, string> names = 8;
			}`,
	})
	body, err := hex.DecodeString("00" + "08ffffffffffffffffff01" + "12020803" + "1a060a0204d21802" + "22020809" + "2a050a01611001")
	must(t, err)
	d := NewDecoder(Protobuf, registry)
	wantFields(t, d, framed(2, body), "id items.0.count items price rank flags.a flags unset zero nothing",
		`[18446744073709551615,-2,[{"count":-2}],12.34,9,true,{"a":true},null,0,null]`)
	wantFields(t, d, framed(2, []byte{2}, body), "rank", `[9]`) // the long form of the index
	survivesDamage(t, d, framed(2, body))

	server.SeedSchema("nested-value", 1, 3, sr.Schema{Type: sr.TypeProtobuf, Schema: `syntax = "proto2";
		message Outer { map<string, int32> counts = 1; message First { optional int32 n = 1; optional int32 m = 2 [default = 4]; } }`})
	wantFields(t, d, framed(3, []byte{4, 0, 0, 8, 7}), "n m", `[7,4]`)
}

func TestOnlyTheRegistrysOwnWordBlamesARecord(t *testing.T) {
	login := srfake.WithAuth("Basic " + base64.StdEncoding.EncodeToString([]byte("ogd:secret")))
	sound := RegistryConfig{Username: "ogd", Password: "secret"}
	for _, c := range []struct {
		config RegistryConfig
		value  []byte
		waits  bool
		want   string
	}{
		{RegistryConfig{Username: "ogd", Password: "secret?"}, framed(1), true, "check the username and password"},
		{RegistryConfig{URL: "/elsewhere", Username: "ogd", Password: "secret"}, framed(1), true, "check the url"},
		{sound, framed(1 << 31), false, "no Schema Registry header"},
		{sound, framed(9), false, "does not have the record's schema, 9"},
		{sound, framed(2), false, "schema, 2, is protobuf"},
		{sound, framed(1, []byte{2, 2}), false, "1 bytes are left over"},
		{sound, []byte(`{"a":1}`), false, "no Schema Registry header"},
	} {
		server, registry := newRegistry(t, c.config, login)
		server.SeedSchema("a", 1, 1, sr.Schema{Schema: `"int"`})
		server.SeedSchema("b", 1, 2, sr.Schema{Type: sr.TypeProtobuf, Schema: `syntax = "proto3"; message M {}`})
		_, err := NewDecoder(Avro, registry).Decode(t.Context(), c.value)
		if err == nil || errors.Is(err, ErrRegistry) != c.waits || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestConfluentsSerializers(t *testing.T) {
	const python = "/usr/bin/python3" // which has Debian's packages
	if output, err := exec.Command(python, "-c", "import avro, confluent_kafka, google.protobuf, jsonschema, requests").CombinedOutput(); err != nil {
		testenv.Missing(t, errors.Join(err, errors.New(string(output))))
	}
	generated := t.TempDir()
	protoc := exec.Command(testenv.Program(t, "protoc"), "--proto_path=testdata", "--python_out="+generated, "sale.proto", "item.proto")
	protoc.Stderr = t.Output()
	must(t, protoc.Run())
	server, registry := newRegistry(t, RegistryConfig{})
	serialize := exec.Command(python, "testdata/serialize.py", server.URL())
	serialize.Env, serialize.Stderr = []string{"PYTHONPATH=" + generated}, t.Output()
	output, err := serialize.Output()
	must(t, err)
	words := strings.Fields(string(output))
	if len(words) != 6 {
		t.Fatalf("the serializers gave %q", output)
	}
	for pair := range slices.Chunk(words, 2) {
		value, err := hex.DecodeString(pair[1])
		must(t, err)
		wantFields(t, NewDecoder(Format(pair[0]), registry), value, "id kind item.price at", `[9007199254740993,"ONLINE",0.1,1700000000123]`)
	}
}
