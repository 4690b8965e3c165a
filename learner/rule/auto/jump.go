package auto

import "math"

const (
	// jumpPeaks is how many times the recent peak an error must be to begin a jump.
	jumpPeaks = 3.0
	// jumpRows is how many such errors must agree before the jump is believed.
	jumpRows = 3
)

// jump tells a lasting change in the labels' level from a few wild labels. The
// models would take long to work off such a change, and would meanwhile blame it on
// the features, so the origin is moved for all of them at once.
type jump struct {
	rows          float64 // how many errors in a row have agreed
	miss          float64 // the first of them
	peak          float64 // the largest error before it
	size, repeats float64 // of the latest jump, and how many like it came just before it
	moved         float64 // 1 from a move of the origin until the models next learn, else 0
}

// continues takes in an error, and reports whether it agrees with a huge one before it.
func (j *jump) continues(o *objective, miss, peak float64) bool {
	if j.rows > 0 && o.agree(j.miss, miss) {
		j.rows++
		return true
	}
	if j.rows = 0; math.Abs(miss) > jumpPeaks*peak && (j.repeats < 1 || math.Abs(miss) > 2*j.size) {
		j.rows, j.miss, j.peak = 1, miss, peak
	}
	return false
}

// finish ends a jump that is believed. The way back from a spell of bad labels is
// a second jump, but after that such errors count as usual: labels that are sent
// in batches by their value would otherwise never be learnt from.
func (j *jump) finish() {
	size, repeats := math.Abs(j.miss), 0.0
	if size < 2*j.size && j.size < 2*size {
		repeats = j.repeats + 1
	}
	*j = jump{size: size, repeats: repeats, moved: 1}
}
