#!/bin/sh
# Sends the outcomes of requests to ogd with kcat. Each line is a key, a bar and an event.
# The default partitioner, CRC32, disagrees with Java's.
exec kcat -P -b "${1:?give the address of a broker, such as localhost:9092}" -t routing.events -K '|' \
	-X partitioner=murmur2_random -X enable.idempotence=true <<'EVENTS'
checkout|{"chosen":"eu","loss":120}
checkout|{"chosen":"us","loss":80}
search|{"chosen":"asia","loss":40}
EVENTS
