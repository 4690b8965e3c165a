package snapshot

import (
	"time"

	"github.com/ogd/ogd/internal/checkpoint"
)

// Schedule says when a snapshot is due. A snapshot gives the same results as the lost
// checkpoint only while the input after it is still in Kafka.
type Schedule struct {
	// Every is the configured interval.
	Every time.Duration
	// Retention is the input's, or 0 if it is unlimited. InputStart is its first offset.
	Retention  time.Duration
	InputStart int64
}

// Interval is the configured one, or a quarter of the input's retention if that is less.
func (s Schedule) Interval() time.Duration {
	if s.Retention > 0 {
		return min(s.Every, s.Retention/4)
	}
	return s.Every
}

// Behind reports whether a checkpoint holds anything that its last snapshot lacks.
func Behind(c *checkpoint.Checkpoint) bool {
	if c.Snapshot.Topic == "" {
		return c.Offset > c.FirstOffset || c.Edits > 0
	}
	return c.Offset > c.Snapshot.Offset || outdated(c)
}

// outdated reports whether a replay from the last snapshot might not give the same
// results: there is none, or a command, a build or a model has come since.
func outdated(c *checkpoint.Checkpoint) bool {
	last := c.Snapshot
	return last.Topic == "" || last.Edits != c.Edits || last.Build != c.Build || last.Models != len(c.Models)
}

// Due reports whether a checkpoint should be copied now.
func (s Schedule) Due(c *checkpoint.Checkpoint, now time.Time) bool {
	last := c.Snapshot
	// Retention by size has no fixed age, but shows in how near the input's start has come.
	endangered := s.InputStart > 0 && last.Offset-s.InputStart < c.Offset-last.Offset
	return Behind(c) && (outdated(c) || endangered || now.Sub(last.TakenAt) >= s.Interval())
}
