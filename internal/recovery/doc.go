// Package recovery decides how a partition goes on, or that it must stop. Its
// functions do no I/O and read no clock, so a table tests every decision.
//
// [Decide] takes the [Facts] that a new owner finds in Redis and Kafka, and
// returns a [Plan] or a [Stop]. The plan's [Replay] then checks the records that
// the owner makes again against those that earlier owners published. The
// functions in snapshot.go say when a snapshot takes the checkpoint's place, and
// those in running.go judge what can go wrong after that.
//
// To add a stop, give it a code and a cure in stop.go. The tests then fail until
// it has a row in their table and in docs/guarantees.md.
package recovery
