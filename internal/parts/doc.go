// Package parts lets a large key be loaded and saved in pieces, so that a save
// writes only what changed and memory holds only what is in use.
//
// A part is a run of opaque bytes. A key's parts form a [Set], which has one
// [Series] of consecutive parts for each use, such as the pages of a sparse key.
// The store keeps each part beside the key, under a [Name].
//
// The key's own state lists the checksum of every part, so a part that is
// missing, stale or another key's is noticed when it is read. A long series puts
// that list in parts of its own, called directories, and the state lists the
// checksums of those. A million small records then cost the state a few kilobytes.
//
// A set that is small, or that must travel as one value, is stored inside the
// key's state instead.
//
// The package has no I/O of its own: it reads through the [Fetch] of a [Pool].
package parts
