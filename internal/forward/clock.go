package forward

import (
	"math"
	"slices"
	"time"
)

const (
	// unknownTime holds every window open.
	unknownTime = math.MinInt64
	// recentRecords is how many of a partition's last records tell its time.
	recentRecords = 32
	// quietAfter is how long a partition with no new records is taken to be only
	// between two of them. It also covers a producer that writes its partitions in turn.
	quietAfter = 3 * time.Second
)

// clock tells what event time a source partition has passed.
//
// While records come, that is the lower quartile of the last few, so that some wrong
// times change nothing, less the most that any record has lagged behind that. A
// partition that has been read to its end goes by what others show instead.
type clock struct {
	recentMs []int64
	// recordsMs is the time that the records show, and passedMs is that or later.
	recordsMs, passedMs int64
	disorderMs          int64
	// heardAt is when the last record was read, and atEndAt the last time
	// when the partition is known to have had no more.
	heardAt, atEndAt time.Time
}

func newClock(now time.Time) clock {
	return clock{recordsMs: unknownTime, passedMs: unknownTime, heardAt: now}
}

// resume goes on from the time that an earlier owner's records showed.
func (c *clock) resume(recordsMs int64) {
	if c.recordsMs, c.passedMs = recordsMs, recordsMs; recordsMs != unknownTime {
		c.recentMs = []int64{recordsMs}
	}
}

// expect is told the times of records before they are forwarded. If the partition
// was wrongly taken to have passed them while it was idle, expect takes that back
// and reports true.
func (c *clock) expect(timesMs []int64, now time.Time) (wentBack bool) {
	if len(timesMs) == 0 {
		return false
	}
	if c.heardAt = now; c.passedMs == c.recordsMs {
		return false
	}
	// What was assumed counts as one record, so that a single new one cannot pass it.
	c.recentMs = append(c.recentMs[:0], c.passedMs)
	earliest := slices.Min(timesMs)
	wentBack, c.passedMs = earliest < c.passedMs, min(c.passedMs, earliest)
	return wentBack
}

// observe is told the times of records that have been forwarded.
func (c *clock) observe(timesMs []int64, window time.Duration) {
	if len(timesMs) == 0 {
		return
	}
	// A record that is later than a whole window is wrong, or past helping.
	for _, ms := range timesMs {
		if c.recordsMs != unknownTime && ms < c.recordsMs && c.recordsMs-ms+c.disorderMs <= window.Milliseconds() {
			c.disorderMs, c.recordsMs = c.disorderMs+c.recordsMs-ms, ms
		}
	}
	c.recentMs = append(c.recentMs, timesMs[max(0, len(timesMs)-recentRecords):]...)
	c.keepLast(recentRecords)
	c.passedMs = c.recordsMs
}

// keepLast forgets all but so many records, and tells the time by those.
func (c *clock) keepLast(count int) {
	c.recentMs = slices.Delete(c.recentMs, 0, max(0, len(c.recentMs)-count))
	if n := len(c.recentMs); n >= 2 {
		c.recordsMs = slices.Sorted(slices.Values(c.recentMs))[(n-1)/4] - c.disorderMs
	}
}

// advance moves the clock of a partition that has no more records. Since it had
// none at atEndAt, it has all that its producers had written some time before.
func (c *clock) advance(topic string, maxSilence time.Duration, seen *history) {
	silence := c.atEndAt.Sub(c.heardAt)
	if wait := min(quietAfter, maxSilence); silence >= wait {
		c.keepLast(2)
		c.passedMs = max(c.passedMs, c.recordsMs, seen.at(c.atEndAt.Add(-wait)).timeOf(topic))
	}
	// The whole topic may be silent because its producers are away, so that takes longer.
	then := c.atEndAt.Add(-maxSilence)
	if earlier := seen.at(then); silence >= maxSilence && earlier.begun && earlier.timeOf(topic) == seen.at(c.atEndAt).timeOf(topic) {
		// The steps keep a stream that is idle from writing progress all the time.
		c.passedMs = max(c.passedMs, earlier.latest(), then.Truncate(maxSilence/8).UnixMilli())
	}
}

// sample is what the records of all source partitions showed at one moment.
type sample struct {
	at time.Time
	// timesMs holds the latest time of any partition, by topic.
	timesMs map[string]int64
	// begun says that some source has given an event.
	begun bool
}

func (s sample) timeOf(topic string) int64 {
	if ms, ok := s.timesMs[topic]; ok {
		return ms
	}
	return unknownTime
}

func (s sample) latest() int64 {
	latest := int64(unknownTime)
	for _, ms := range s.timesMs {
		latest = max(latest, ms)
	}
	return latest
}

// history holds samples, oldest first.
type history []sample

// at returns the last sample from before t, or an empty one.
func (h *history) at(t time.Time) sample {
	if i := h.firstFrom(t); i > 0 {
		return (*h)[i-1]
	}
	return sample{}
}

func (h *history) firstFrom(t time.Time) int {
	i, _ := slices.BinarySearchFunc(*h, t, func(s sample, t time.Time) int { return s.at.Compare(t) })
	return i
}

// add appends a sample, and drops those that no time within span before it needs.
func (h *history) add(s sample, span time.Duration) {
	*h = append((*h)[max(0, h.firstFrom(s.at.Add(-span))-1):], s)
}
