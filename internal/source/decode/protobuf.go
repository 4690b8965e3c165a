package decode

import (
	"encoding/base64"
	"errors"
	"math/big"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
)

// maxNesting limits how deeply messages may lie within each other.
const maxNesting = 256

type protoSchema struct {
	file protoreflect.FileDescriptor
	// showsMapEntries says that the registry's form of the file has a message for the
	// entries of each map, so that those count when messages are numbered.
	showsMapEntries bool
}

// message returns the type that has a number among some, or nil.
func (s protoSchema) message(types protoreflect.MessageDescriptors, number int64) protoreflect.MessageDescriptor {
	for i := range types.Len() {
		if t := types.Get(i); s.showsMapEntries || !t.IsMapEntry() {
			if number == 0 {
				return t
			}
			number--
		}
	}
	return nil
}

// decode reads what follows the schema's id: the numbers that lead to a
// message type in the file, and then the message.
func (s protoSchema) decode(body []byte) (Value, error) {
	value, err := s.decodeIndexed(body, protowire.DecodeZigZag)
	if err != nil {
		// Python's serializer 1.7 writes the numbers without the zigzag. Read with it,
		// they come out negative, or leave a message that starts with no valid tag.
		if value, plainErr := s.decodeIndexed(body, func(n uint64) int64 { return int64(n) }); plainErr == nil {
			return value, nil
		}
	}
	return value, err
}

func (s protoSchema) decodeIndexed(body []byte, signed func(uint64) int64) (Value, error) {
	next := func() int64 {
		n, length := protowire.ConsumeVarint(body)
		if length < 0 {
			return -1
		}
		body = body[length:]
		return signed(n)
	}
	var descriptor protoreflect.MessageDescriptor
	// A count of 0 is short for the file's first message.
	for count, depth, types := next(), int64(0), s.file.Messages(); depth < max(count, 1); depth++ {
		var i int64
		if count != 0 {
			i = next()
		}
		if descriptor = s.message(types, i); count < 0 || descriptor == nil {
			return nil, errors.New("its message indexes lead to no message of the schema")
		}
		types = descriptor.Messages()
	}
	message := dynamicpb.NewMessage(descriptor)
	err := proto.UnmarshalOptions{DiscardUnknown: true, AllowPartial: true, RecursionLimit: maxNesting}.Unmarshal(body, message)
	return protoValue{value: protoreflect.ValueOfMessage(message)}, err
}

// protoValue is the value of a field, or one item of it. The zero value is null.
type protoValue struct {
	field protoreflect.FieldDescriptor
	value protoreflect.Value
}

// fieldOf returns null for a field that is not set, if the schema can tell that
// from a default such as 0.
func fieldOf(message protoreflect.Message, field protoreflect.FieldDescriptor) protoValue {
	if field.HasPresence() && !field.HasDefault() && !message.Has(field) {
		return protoValue{}
	}
	return protoValue{field, message.Get(field)}
}

func (p protoValue) Field(name string) (found Value) {
	switch v := p.value.Interface().(type) {
	case protoreflect.Message:
		if field := v.Descriptor().Fields().ByName(protoreflect.Name(name)); field != nil {
			found = fieldOf(v, field)
		}
	case protoreflect.List:
		if i, ok := item(name, v.Len()); ok {
			found = protoValue{p.field, v.Get(i)}
		}
	case protoreflect.Map:
		v.Range(func(key protoreflect.MapKey, value protoreflect.Value) bool {
			if key.String() == name {
				found = protoValue{p.field.MapValue(), value}
			}
			return found == nil
		})
	}
	return found
}

func (p protoValue) Plain() any {
	switch v := p.value.Interface().(type) {
	case int32, int64:
		return int(p.value.Int())
	case uint32, uint64:
		return plainRat(new(big.Rat).SetUint64(p.value.Uint()))
	case float32:
		return plainFloat32(v)
	case []byte:
		return base64.StdEncoding.EncodeToString(v)
	case protoreflect.EnumNumber:
		if known := p.field.Enum().Values().ByNumber(v); known != nil {
			return string(known.Name())
		}
		return int(v)
	case protoreflect.List:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = protoValue{p.field, v.Get(i)}.Plain()
		}
		return items
	case protoreflect.Map:
		fields := make(map[string]any, v.Len())
		v.Range(func(key protoreflect.MapKey, value protoreflect.Value) bool {
			fields[key.String()] = protoValue{p.field.MapValue(), value}.Plain()
			return true
		})
		return fields
	case protoreflect.Message:
		return plainMessage(v)
	default:
		return v
	}
}

// plainMessage gives a number or text for the well-known messages that stand for one.
func plainMessage(message protoreflect.Message) any {
	descriptor := message.Descriptor()
	fields := make(map[string]any, descriptor.Fields().Len())
	for i := range descriptor.Fields().Len() {
		field := descriptor.Fields().Get(i)
		fields[string(field.Name())] = fieldOf(message, field).Plain()
	}
	whole := func(name string) int {
		n, _ := fields[name].(int)
		return n
	}
	switch descriptor.FullName() {
	case "google.protobuf.Timestamp", "google.protobuf.Duration":
		return whole("seconds")*1e3 + whole("nanos")/1e6
	case "google.type.Money":
		return float64(whole("units")) + float64(whole("nanos"))/1e9
	case "confluent.type.Decimal":
		return base64Decimal(fields["value"], whole("scale"))
	}
	if descriptor.ParentFile().Path() == "google/protobuf/wrappers.proto" {
		return fields["value"]
	}
	return fields
}
