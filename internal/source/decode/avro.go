package decode

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/big"
	"time"

	"github.com/twmb/avro"
)

// compileAvro returns a function that decodes by the last of the schemas, which
// may use the named types of those before it. A record is read by the schema that
// wrote it, and fields are found by name, so any evolution of a schema can be read.
func compileAvro(schemas []namedSchema) (decodeFunc, error) {
	var cache avro.SchemaCache
	var schema *avro.Schema
	for _, s := range schemas {
		text, err := withoutDefaults(s.text)
		if err == nil {
			schema, err = cache.Parse(text)
		}
		if err != nil {
			return nil, err
		}
	}
	logical := avroType(schema.Root().ExpandReferences())
	return func(body []byte) (Value, error) {
		var root any
		rest, err := schema.Decode(body, &root)
		if err == nil && len(rest) > 0 {
			err = fmt.Errorf("%d bytes are left over", len(rest))
		}
		return logical.apply(avroValue{root}), err
	}, nil
}

// withoutDefaults removes what decoding never uses. Registries hold many schemas
// whose defaults do not fit their types, and the library would refuse those.
func withoutDefaults(text string) (string, error) {
	var schema any
	if err := json.Unmarshal([]byte(text), &schema); err != nil {
		return "", err
	}
	var remove func(any)
	remove = func(node any) {
		switch node := node.(type) {
		case []any:
			for _, item := range node {
				remove(item)
			}
		case map[string]any:
			delete(node, "default")
			for _, field := range node {
				remove(field)
			}
		}
	}
	remove(schema)
	bare, err := json.Marshal(schema)
	return string(bare), err
}

// avroType finds the logical types that Connect's Avro converter names in a property.
func avroType(n *avro.SchemaNode) *logicalType {
	if n == nil {
		return nil
	}
	// The library converts those that are also Avro's own.
	if name, _ := n.Props["connect.name"].(string); conversions[name] != nil && n.LogicalType == "" {
		return &logicalType{convert: conversions[name]}
	}
	for i := range n.Branches {
		if t := avroType(&n.Branches[i]); t != nil {
			return t
		}
	}
	fields := map[string]*logicalType{}
	for i := range n.Fields {
		fields[n.Fields[i].Name] = avroType(&n.Fields[i].Type)
	}
	if n.Values != nil {
		return around(nil, avroType(n.Values))
	}
	return around(fields, avroType(n.Items))
}

// avroValue holds what the library decodes into an interface.
type avroValue struct{ decoded any }

func (a avroValue) Field(name string) Value {
	switch parts := a.decoded.(type) {
	case map[string]any:
		if field, ok := parts[name]; ok {
			return avroValue{field}
		}
	case []any:
		if i, ok := item(name, len(parts)); ok {
			return avroValue{parts[i]}
		}
	}
	return nil
}

func (a avroValue) Plain() any {
	switch v := a.decoded.(type) {
	case int32:
		return int(v)
	case int64:
		return int(v)
	case float32:
		return plainFloat32(v)
	case *big.Rat:
		return plainRat(v)
	case time.Time:
		return int(v.UnixMilli())
	case time.Duration:
		return int(v.Milliseconds())
	case avro.Duration:
		return map[string]any{"months": int(v.Months), "days": int(v.Days), "milliseconds": int(v.Milliseconds)}
	case []byte:
		return base64.StdEncoding.EncodeToString(v)
	case [16]byte: // a UUID
		return fmt.Sprintf("%x-%x-%x-%x-%x", v[:4], v[4:6], v[6:8], v[8:10], v[10:])
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = avroValue{item}.Plain()
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(v))
		for name, field := range v {
			fields[name] = avroValue{field}.Plain()
		}
		return fields
	default:
		return v
	}
}
