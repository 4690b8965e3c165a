// Package forward reads a stream's sources, maps their records to events, and
// appends each event to the input partition of its key.
//
// It stays outside the exactly-once core, and promises only this: from one source
// partition, each input partition gets its records in order and at least once.
// Every record names its source offset (package origin), and the input partition
// drops any at or below the highest that it has seen. So a forwarder needs no
// producer id and no fencing. Whatever a paused one appends when it wakes, all
// earlier records are there already.
//
// The owner of input partition p runs forwarder p, which takes a fixed share of
// the source partitions:
//
//   - reader.go forwards one source partition, and sender.go appends for it.
//   - homes.go picks a key's partition, and waits while Redis cannot tell.
//   - progress.go stores where each reader is: as the committed offset of a
//     consumer group of the stream's own, and in Redis for the API.
//   - watermark.go, for a stream with a join, decides what event time each source
//     partition has passed. The forwarder appends the least of those to every input
//     partition. Clocks play a part in that decision, but the engine sees only what
//     is in the log, so a replay gives the same results.
package forward
