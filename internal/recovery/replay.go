package recovery

import (
	"math/bits"

	"github.com/ogd/ogd/internal/checkpoint"
	"github.com/ogd/ogd/internal/stream"
)

// Cursor is a partition's position in one output topic. It counts the records
// that the owner makes, and knows which of them earlier owners have published.
type Cursor struct {
	// Output is the position after the last record made. It points into the checkpoint.
	*checkpoint.Output
	topic string

	// replaying is set until the records made have reached tailEnd, which is
	// where the topic ended when the owner took over.
	replaying bool
	tailEnd   int64
	// lastAnswered is the input offset that the topic's last record answers, and
	// tailChecksum the checksum on that record. Without hasTail the record is
	// gone: lastAnswered is then only an upper bound, and the checksum unknown.
	hasTail      bool
	lastAnswered int64
	tailChecksum uint64
}

// Add counts the record that answers an input offset, given a digest of its
// value, and reports whether it still has to be published.
func (c *Cursor) Add(offset int64, digest uint64) bool {
	if offset < c.PublishedBelow {
		return false
	}
	const oddMultiplier = 0x9e3779b97f4a7c15
	c.End++
	c.Checksum = (bits.RotateLeft64(c.Checksum, 31) + digest + uint64(offset)) * oddMultiplier
	return !c.replaying
}

// TailEnd is the offset at which the topic ended when the owner took over.
func (c *Cursor) TailEnd() int64 { return c.tailEnd }

// reach tells a cursor that all input below offset has been applied. If that
// completes its replay, it reports whether the replay made other records than
// the topic holds, and takes the topic's position either way.
func (c *Cursor) reach(offset int64) (differs bool) {
	if !c.replaying || offset <= c.lastAnswered && (c.hasTail || c.End < c.tailEnd) {
		return false
	}
	differs = c.End != c.tailEnd || c.hasTail && c.Checksum != c.tailChecksum
	c.replaying, c.End = false, c.tailEnd
	if c.hasTail {
		c.Checksum = c.tailChecksum
	}
	return differs
}

// maxHeldBytes bounds the new records that a replay makes for one topic while it
// is still catching up with another. An owner has one batch of about a megabyte
// in flight to each, so a sound replay stays far below this.
const maxHeldBytes = 8 << 20

// Replay checks that the events after a checkpoint give the records that
// earlier owners published for them.
type Replay struct {
	// Cursors has one for each topic, because a crash between two appends leaves
	// one topic ahead of the other. They stay in use after the replay.
	Cursors [stream.OutputCount]Cursor
	// Waived lists the topics whose records differed from the replay's and were
	// accepted, because another build or CPU type wrote them.
	Waived []string

	rebuilding, sameBuild bool
}

// AdvanceTo tells the replay that all input below offset has been applied, and that
// heldBytes of new records wait for its end. It reports whether every published
// record has now been made again, or returns a [Stop].
func (r *Replay) AdvanceTo(offset int64, heldBytes int) (done bool, err error) {
	done = true
	for i := range r.Cursors {
		c := &r.Cursors[i]
		if c.reach(offset) {
			// A rebuild from nothing gets no waiver, since the checksum is its only proof
			// that it used the right input and models.
			if r.rebuilding || r.sameBuild {
				return false, r.differs(c.topic)
			}
			r.Waived = append(r.Waived, c.topic)
		}
		done = done && !c.replaying
	}
	if heldBytes > maxHeldBytes {
		return false, r.differs(r.Cursors[stream.Points].topic)
	}
	return done, nil
}

func (r *Replay) differs(topic string) error {
	if r.rebuilding {
		return stop(StateLost, "Redis has lost the checkpoint, there is no snapshot to use, and a rebuild from the input does not give the records in topic %s", topic)
	}
	return stop(ReplayDiffers, "a replay from the checkpoint does not give the records in topic %s", topic)
}

// firstUnanswered is the first input offset that no output topic answers.
func (r *Replay) firstUnanswered() (offset int64) {
	for _, c := range r.Cursors {
		offset = max(offset, c.PublishedBelow)
		if c.replaying {
			offset = max(offset, c.lastAnswered+1)
		}
	}
	return offset
}
