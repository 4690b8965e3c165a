package surface

import "slices"

// historySize is how many of its latest points a key remembers.
const historySize = 32

// history remembers where the key played, so that a late loss is credited to the point
// that earned it. Its size is fixed. To reach further back, the key holds each point
// for several rounds.
type history struct {
	*historyHead
	rounds    []float64 // the first round of each point, in a ring; 0 in an empty slot
	positions []float64 // the points along the frame's axes, one after another
}

type historyHead struct {
	newest float64 // a slot of the ring
	hold   float64 // the fewest rounds for which a point is played
}

func (h history) position(slot int) []float64 {
	d := len(h.positions) / historySize
	return h.positions[slot*d:][:d]
}

// record notes that the key has played y since a round.
func (h history) record(y []float64, round float64) {
	slot := int(h.newest)
	if h.rounds[slot] > 0 && slices.Equal(h.position(slot), y) {
		return
	}
	slot = (slot + 1) % historySize
	h.newest, h.rounds[slot] = float64(slot), round
	copy(h.position(slot), y)
}

// find returns the position played in a round, or nil if that is forgotten.
func (h history) find(round float64) []float64 {
	for back := range historySize {
		slot := (int(h.newest) + historySize - back) % historySize
		if first := h.rounds[slot]; first > 0 && first <= round {
			return h.position(slot)
		}
	}
	return nil
}

// held returns for how many rounds the newest point will have been played by a round.
func (h history) held(round float64) float64 { return round - h.rounds[int(h.newest)] }

// cover adjusts the hold so that the ring reaches well past a delay. The hold grows by
// degrees, so that one straggler does not stop the key from moving.
func (h history) cover(delay float64) {
	if need := max(1, delay/(0.75*historySize)); need > h.hold {
		h.hold = min(need, 1.2*h.hold)
	} else {
		h.hold = max(need, 0.997*h.hold)
	}
}
