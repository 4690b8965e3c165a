"""Send the outcomes of requests to ogd with confluent-kafka."""

from __future__ import annotations

import json
import sys

from confluent_kafka import KafkaError, KafkaException, Message, Producer

# Each request's service, the backend that served it, and its latency in ms.
REQUESTS: list[tuple[str, str, float]] = [
    ("checkout", "eu", 120),
    ("checkout", "us", 80),
    ("search", "asia", 40),
]


def check_delivery(error: KafkaError | None, _message: Message) -> None:
    """Raise from flush, which would otherwise drop a failed event in silence."""
    if error is not None:
        raise KafkaException(error)


def send(brokers: str) -> None:
    """Send one event for each request, and wait until the brokers have them."""
    producer = Producer(
        {
            "bootstrap.servers": brokers,
            "partitioner": "murmur2_random",  # The default, CRC32, disagrees with Java.
            "enable.idempotence": True,  # A retry neither repeats nor reorders.
        }
    )
    for service, backend, latency_ms in REQUESTS:
        value = json.dumps({"chosen": backend, "loss": latency_ms}, allow_nan=False)
        producer.produce("routing.events", key=service, value=value, on_delivery=check_delivery)
    producer.flush()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("give the address of a broker, such as localhost:9092")
    send(sys.argv[1])
