// Package snapshot keeps a copy of each partition's state in the stream's state topic,
// and restores it when Redis has lost the original.
//
// A snapshot is the fields of the partition's hash, as a [store.Copier] reads them,
// in one run of bytes. That is cut into numbered records, and a last record, the
// [Manifest], says that it is whole. A later snapshot adds the fields that have
// changed, under the next numbers, and a manifest of its own. Together they are a
// series. Once the additions outgrow its first snapshot, a new series begins.
//
// The topic is compacted, but no two records share a key, so compaction can never
// replace a whole snapshot with part of an unfinished one. A series is deleted with
// tombstones, and only once a later one has a manifest.
//
// A paused owner may wake and write. Its records belong to a series of its own, and it
// can neither hide nor delete a later owner's, for this reason. A writer first notes
// where the topic ends, and then reads Redis, which fails once its claim is taken. So
// all that a later owner writes lies past the noted offset. The writer deletes only
// below that offset, and a reader takes the manifest in which it is highest.
//
// Homeless keys belong to no partition. They are copied once for each import or
// rehome, to partition 0 of the topic (homeless.go).
package snapshot
