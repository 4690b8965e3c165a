"""Prints one value in hex for each of confluent-kafka's serializers, which register
their schemas at the URL given. protoc must have compiled sale.proto and item.proto."""

import json
import sys

import avro.schema
import item_pb2
import sale_pb2
from confluent_kafka.avro import CachedSchemaRegistryClient
from confluent_kafka.avro.serializer.message_serializer import MessageSerializer
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

url: str = sys.argv[1]
registry = SchemaRegistryClient({"url": url})
sale = {"id": 2**53 + 1, "kind": "ONLINE", "item": {"price": 0.1}, "at": 1_700_000_000_123}

# Debian has the library that the older Avro serializer needs, and not the newer one's.
avro_schema = avro.schema.parse(json.dumps({"type": "record", "name": "Sale", "fields": [
    {"name": "id", "type": "long"},
    {"name": "kind", "type": {"type": "enum", "name": "Kind", "symbols": ["UNKNOWN", "ONLINE"]}},
    {"name": "item", "type": ["null", {"type": "record", "name": "Item", "fields": [{"name": "price", "type": "float"}]}]},
    {"name": "at", "type": "long"},
]}))
setattr(type(avro_schema), "__hash__", lambda schema: hash(str(schema)))  # The client keeps schemas in a dict.
avro_serializer = MessageSerializer(CachedSchemaRegistryClient({"url": url}))
print("avro", avro_serializer.encode_record_with_schema("avro", avro_schema, sale).hex())

json_serializer = JSONSerializer(json.dumps({"title": "Sale", "type": "object"}), registry)
print("json", json_serializer(sale, SerializationContext("json", MessageField.VALUE)).hex())

refund = sale_pb2.Sale.Refund(id=sale["id"], kind=sale_pb2.Sale.ONLINE, item=item_pb2.Item(price=0.1))
refund.at.FromMilliseconds(sale["at"])
protobuf_serializer = ProtobufSerializer(sale_pb2.Sale.Refund, registry)
print("protobuf", protobuf_serializer(refund, SerializationContext("protobuf", MessageField.VALUE)).hex())
