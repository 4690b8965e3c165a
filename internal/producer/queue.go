package producer

import "sync"

// Queue holds copies of records until they are written.
type Queue struct {
	bytes   []byte
	entries []entry
}

// entry points into its queue's bytes. A nil key or value is null.
type entry struct{ key, value []byte }

var queues = sync.Pool{New: func() any { return &Queue{bytes: make([]byte, 0, 4096)} }}

// NewQueue returns an empty queue.
func NewQueue() *Queue { return queues.Get().(*Queue) }

// Release lets the queue's memory be used again. The caller must drop the queue.
func (q *Queue) Release() {
	clear(q.entries)
	*q = Queue{bytes: q.bytes[:0], entries: q.entries[:0]}
	queues.Put(q)
}

// Len returns the number of records.
func (q *Queue) Len() int { return len(q.entries) }

// SizeBytes returns the size of the records' keys and values.
func (q *Queue) SizeBytes() int { return len(q.bytes) }

// Add copies a record. An empty key and a nil value are null.
func (q *Queue) Add(key string, value []byte) {
	start := len(q.bytes)
	q.bytes = append(append(q.bytes, key...), value...)
	var e entry
	if key != "" {
		e.key = q.bytes[start : start+len(key)]
	}
	if value != nil {
		e.value = q.bytes[start+len(key):]
	}
	q.entries = append(q.entries, e)
}
