package parts

// Prefetcher brings parts that are in memory into the processor's cache. Reaching one
// takes a chain of reads from main memory. Read for many parts at once, a link at a
// time, those waits overlap.
type Prefetcher struct {
	places []**part
	found  []*part
	sum    byte // means nothing; storing it keeps the compiler from dropping the reads
}

// Add names a part for the next [Prefetcher.Run]. Change no series in between.
func (p *Prefetcher) Add(s *Series, i int64) { p.places = append(p.places, &s.held[i-s.first]) }

// Run prefetches the start of each part that has been added.
func (p *Prefetcher) Run() {
	const lineBytes, mostBytes = 64, 512
	for _, place := range p.places {
		p.found = append(p.found, *place)
	}
	sum := 0
	for _, part := range p.found {
		if part != nil {
			sum += len(part.data)
		}
	}
	for _, part := range p.found {
		if part == nil || len(part.data) == 0 {
			continue
		}
		for at := 0; at < min(len(part.data), mostBytes); at += lineBytes {
			sum += int(part.data[at])
		}
		sum += int(part.data[len(part.data)-1])
	}
	clear(p.places)
	clear(p.found)
	p.places, p.found, p.sum = p.places[:0], p.found[:0], byte(sum)
}
