// Package engine turns input records into output records, over one learner for
// each key. It is the one path for the service and for replay.
//
// An [Engine] is a state machine with no I/O and no clock. What it returns for
// a record depends only on the records before it and on its history of
// configs, each an [Epoch] that starts at an offset: not on how records were
// batched, on what was evicted, or on when it was saved and restored.
//
// For one record, engine.go decodes the event, finds its key, and has the key's
// learner propose a change. answer.go encodes the output, and only if that fits
// in a Kafka record is the change committed.
//
// With every key in memory, call [Engine.Apply] for each record, and that is
// all. With keys in a store, do this for each batch:
//
//  1. [Engine.Missing] lists the keys that are not in memory.
//  2. [Engine.LoadAll] those that the store has.
//  3. [Engine.Newcomers] lists those of the rest that the batch would create.
//     [Engine.Refuse] any of the rest that live in another partition.
//  4. [Engine.Apply] each record.
//
// Between batches, store what [Engine.Dirty], [Engine.DirtyParts] and
// [Engine.ChangedCommon] give, in one atomic step, and then call [Engine.Saved].
// A new engine gets the last of those from [Engine.LoadCommon], and reads the parts
// of large keys through [Engine.FetchPartsWith]. [Engine.Evict] frees what has been
// saved. A [Reader] reads stored keys for those who apply no events.
package engine
