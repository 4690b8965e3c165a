package parts

import (
	"slices"
	"unsafe"
)

// maxInsideBytes is the most memory of parts that are stored inside their key.
// Below it, fields of their own would cost the store more than they save.
const maxInsideBytes = 2 << 10

// Set is the parts of one key. A nil Set has none, and is ready for every
// method but [Set.Series].
type Set struct {
	key    string
	pool   *Pool
	series [kinds]*Series

	// held lists the parts in memory, and hand is where eviction goes on.
	held []*part
	hand int
	// evictable counts those that are saved in fields of their own.
	evictable int

	// apart says that the parts are stored in fields of their own. Their memory is
	// then counted by the pool, and otherwise in insideBytes.
	apart       bool
	insideBytes int

	// sealed says that the checksums are up to date, and that changedDirectories
	// holds the directories that the next save must write.
	sealed             bool
	changedDirectories map[Name][]byte
}

// NewSet returns a set with no parts.
func (p *Pool) NewSet(key string) *Set { return &Set{key: key, pool: p} }

// Series returns the series of a kind, which starts empty.
func (s *Set) Series(kind Kind) *Series {
	if s.series[kind] == nil {
		s.series[kind] = &Series{set: s, kind: kind}
	}
	return s.series[kind]
}

// Len returns the number of parts of a kind.
func (s *Set) Len(kind Kind) int {
	if s == nil || s.series[kind] == nil {
		return 0
	}
	return s.series[kind].Len()
}

// all yields the series that have been used.
func (s *Set) all(yield func(*Series) bool) {
	if s == nil {
		return
	}
	for _, series := range s.series {
		if series != nil && !yield(series) {
			return
		}
	}
}

// Empty reports whether the set has no parts.
func (s *Set) Empty() bool {
	for series := range s.all {
		if series.Len() > 0 {
			return false
		}
	}
	return true
}

// LoadWanted is [Pool.LoadWanted] for the set's pool.
func (s *Set) LoadWanted() error { return s.pool.LoadWanted() }

// InMemory reports whether every part is.
func (s *Set) InMemory() bool {
	count := 0
	for series := range s.all {
		count += series.Len()
	}
	return count == 0 || count == len(s.held)
}

// Clear removes every part.
func (s *Set) Clear() {
	for series := range s.all {
		series.Truncate(0)
	}
}

// SizeBytes is the memory of the set that [Pool.Bytes] does not count.
func (s *Set) SizeBytes() int {
	if s == nil {
		return 0
	}
	size := int(unsafe.Sizeof(*s)) + s.insideBytes
	for series := range s.all {
		size += int(unsafe.Sizeof(*series)) + 13*cap(series.held) // with its checksum, and its share of a directory's
	}
	return size
}

// count adds a part's memory to the counts, or with a sign of -1 takes it away.
func (s *Set) count(p *part, sign int) {
	size := sign * (int(unsafe.Sizeof(*p)) + 8 + cap(p.data))
	if !s.apart {
		s.insideBytes += size
		return
	}
	s.pool.heldBytes += size
	if p.unsaved {
		s.pool.unsavedBytes += size
	} else {
		s.evictable += sign
	}
}

func (s *Set) hold(p *part) {
	p.series.held[p.index-p.series.first], p.place = p, int32(len(s.held))
	s.held = append(s.held, p)
	s.count(p, +1)
}

// release takes a part out of memory. It does nothing for nil.
func (s *Set) release(p *part) {
	if p == nil {
		return
	}
	last := len(s.held) - 1
	s.held[p.place], s.held[last].place = s.held[last], p.place
	s.held[last], s.held = nil, s.held[:last]
	p.series.held[p.index-p.series.first] = nil
	s.count(p, -1)
}

// moveApart has the parts stored in fields of their own, from the next save.
func (s *Set) moveApart() {
	s.apart, s.insideBytes = true, 0
	for _, p := range s.held {
		p.unsaved = true
		s.count(p, +1)
	}
}

// Evict frees saved parts that were not used since its last pass, until it has
// freed so many bytes or has been round once. It reports whether it held any saved part.
func (s *Set) Evict(bytes int) bool {
	if s == nil || s.evictable == 0 {
		return false
	}
	goal := s.pool.heldBytes - bytes
	for range len(s.held) {
		if s.pool.heldBytes <= goal {
			break
		}
		s.hand %= len(s.held)
		p := s.held[s.hand]
		if p.unsaved || p.used {
			p.used = false
			s.hand++
		} else {
			s.release(p)
		}
	}
	return true
}

// Unload frees the saved parts of a kind, for a user who keeps them in another form.
func (s *Set) Unload(kind Kind) {
	if s.Len(kind) == 0 || !s.apart {
		return
	}
	for _, p := range slices.Backward(s.held) {
		if p.series.kind == kind && !p.unsaved {
			s.release(p)
		}
	}
}
