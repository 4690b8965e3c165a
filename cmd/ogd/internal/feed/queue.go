package feed

import "sync"

// queue holds copies of records until they are written.
type queue struct {
	bytes   []byte
	entries []entry
	// lastLine is the line of the last row, where the records come from a file.
	lastLine int
}

// entry points into its queue's bytes. A nil key or value is null.
type entry struct{ key, value []byte }

var queues = sync.Pool{New: func() any { return &queue{bytes: make([]byte, 0, 4096)} }}

func newQueue() *queue { return queues.Get().(*queue) }

func (q *queue) release() {
	clear(q.entries)
	*q = queue{bytes: q.bytes[:0], entries: q.entries[:0]}
	queues.Put(q)
}

func (q *queue) add(r record) {
	start := len(q.bytes)
	q.bytes = append(append(q.bytes, r.key...), r.value...)
	var e entry
	if r.key != "" {
		e.key = q.bytes[start : start+len(r.key)]
	}
	if r.value != nil {
		e.value = q.bytes[start+len(r.key):]
	}
	q.entries = append(q.entries, e)
}
