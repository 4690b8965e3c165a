package decode

// Record is a decoded value, seen through its envelopes.
type Record struct {
	// Deleted marks a tombstone, or a Debezium event that leaves no row behind.
	Deleted bool
	// layers are where a field is looked for, in order: a Debezium event's row, the
	// value itself, and the Connect envelope around it. Any may be nil.
	layers [3]Value
}

// newRecord returns the record of a value, which may be inside a Connect envelope.
func newRecord(envelope, value Value) Record {
	r := Record{layers: [...]Value{nil, value, envelope}}
	op := value.Field("op")
	if op == nil {
		return r
	}
	before, after := value.Field("before"), value.Field("after")
	if before == nil && after == nil && (value.Field("source") == nil || value.Field("ts_ms") == nil) {
		return r
	}
	switch op.Plain() {
	case "c", "u", "r": // create, update, and read in a snapshot
		r.layers[0] = after
	case "d", "t": // delete and truncate
		r.layers[0], r.Deleted = before, true
	}
	return r
}

// Get returns the value at a path of fields, or nil if there is none.
func (r *Record) Get(path []string) Value {
	for _, layer := range &r.layers {
		if layer == nil {
			continue
		}
		if v := layer.Field(path[0]); v != nil {
			for i := 1; i < len(path) && v != nil; i++ {
				v = v.Field(path[i])
			}
			return v
		}
	}
	return nil
}
