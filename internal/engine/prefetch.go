package engine

// With many keys, reaching one takes a chain of reads from main memory: its
// cell, its entry, then its name and numbers. Event by event, the processor
// waits for each in turn, and that takes longer than the event itself. The
// loops here each read one link for many keys. Those reads do not depend on
// each other, so they overlap, and the real work then finds them cached.
//
// What is read is summed into a field only so that the compiler keeps the reads.

// prefetchAboveBytes is the size below which the keys stay in the processor anyway.
const prefetchAboveBytes = 256 << 10

// prefetchKeys prefetches the keys that have these hashes.
func (c *cache) prefetchKeys(hashes []uint64) {
	if c.sizeBytes < prefetchAboveBytes {
		return
	}
	var sum uint64
	for _, hash := range hashes {
		sum += c.cells[c.wrap(hash)].hash
	}
	c.prefetched += sum

	found := c.found[:0]
	for _, hash := range hashes {
		for i := c.wrap(hash); c.cells[i].entry != nil; i = c.wrap(i + 1) {
			if c.cells[i].hash == hash {
				found = append(found, c.cells[i].entry)
				break
			}
		}
	}
	c.prefetch(found)
	clear(found)
	c.found = found
}

func (c *cache) prefetch(entries []*entry) {
	var sum uint64
	for _, k := range entries {
		// An entry spans three cache lines.
		sum += uint64(len(k.key)) + uint64(k.learner.Round()) + uint64(k.epoch)
	}
	for _, k := range entries {
		sum += uint64(k.key[0]) + k.learner.Prefetch()
	}
	c.prefetched += sum
}
