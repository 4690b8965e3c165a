// Package join keeps a key's requests until their outcomes come.
//
// A request is a prediction or a choice that has an id, and its outcome is the
// label, reward or loss that later names the same id. A [Key] holds both in one
// queue, in the order of their arrival, until their windows close:
//
//   - key.go has the counts, and match.go decides what a request or an outcome does to the queue.
//   - windows.go decides when a window has closed.
//   - queue.go keeps the queue in pages, and index.go finds an id in it. Both are
//     series of package parts, so a key may hold far more than fits in memory.
//   - stragglers.go finds the entries whose times are out of order.
//   - entry.go has the stored form of one request or outcome.
//
// The package learns nothing itself. The engine takes the pairs that it gives.
package join
