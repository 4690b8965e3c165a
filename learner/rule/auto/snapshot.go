package auto

import (
	"math"

	"github.com/ogd/ogd/learner/rule/step"
)

// forecast is what the blend works from, for one row.
type forecast struct {
	models    perModel // each model's prediction from the origin, before it is tempered
	tempering perModel // shrinks a classifier's log odds by their usual doubt; else 1
	level     float64  // the usual prediction of the base model
	spread    float64  // the usual size of the blend's error
	echoes    [echoCount]float64
}

// snapshots are two old copies of the models, of which the first is the newer.
// A copy is taken every 2D/3 rounds for a delay of D, so the age of the older runs
// from 2D/3 to 4D/3. Each feature holds its own weights in the copies.
type snapshots struct {
	taken       float64 // how many there have been
	predictions float64 // how many the key had made at the latest
	copies      [2]struct {
		round    float64 // 0 if there is no such copy yet
		forecast         // for a row whose features are all 0
	}
}

// oldWeights are the weights of one feature in the snapshots.
type oldWeights [2]perModel

// due reports whether to take a copy before learning from this round's label.
func (s *snapshots) due(h *commonHead, f *step.Feedback, round, delay float64) bool {
	if h.delay.usual < 0.5 && delay < 0.5 {
		return false
	}
	interval := max(h.delay.usual, delay) * 2 / 3
	if _, steady := h.delay.steady(); f.HasDelay && !steady {
		interval = max(h.delay.usual+2*h.delay.jitter, delay) // so that a copy is older than most labels
	}
	// A young key takes copies sooner, or they would show nothing that it has learnt.
	age, interval := round-s.copies[0].round, min(interval, h.rows/3)
	asked := h.delay.lastAsked
	if f.HasDelay {
		asked = round - delay
	}
	if !f.HasDelay && asked == round {
		// While labels are held back few rounds pass, but the copies must sample what is served.
		d := &h.delay
		age = max(age, (d.predictions-s.predictions)*min(d.labels/d.predictions, 1))
	}
	// During a burst of labels nobody asks, so the copy from before it is the right one.
	inBurst := s.copies[0].round <= asked && asked < round
	return age >= interval && (!inBurst || age >= 4*interval+1)
}

// take adds a copy. The caller gives each feature's weights to [oldWeights.take].
func (s *snapshots) take(d *delay, round float64, atZero forecast) {
	s.taken, s.predictions = s.taken+1, d.predictions
	s.copies[1] = s.copies[0]
	s.copies[0].round, s.copies[0].forecast = round, atZero
}

func (o *oldWeights) take(now perModel) { o[1], o[0] = o[0], now }

// choose returns the copy on which to judge a label, or -1 for the models as they are.
func (s *snapshots) choose(d *delay, f *step.Feedback, round, delay float64) int {
	newer, older, asked := s.copies[0].round, s.copies[1].round, round-delay
	_, steady := d.steady()
	switch uneven := f.HasDelay && !steady; {
	case newer == 0 || delay < 0.5 && (!uneven || d.prompt > 0.8):
		return -1
	case older == 0:
		return 0
	case uneven:
		// How late a label is may give away what it says, as when clicks are sent at
		// once. So the choice depends only on the round in which it was asked for.
		if asked < newer {
			return 1
		}
	case math.Abs(older-asked) <= math.Abs(newer-asked):
		return 1
	}
	return 0
}

// base returns the base model's tempered prediction, from the origin.
func (f *forecast) base() float64 { return f.tempering[slow] * f.models[slow] }

// add adds one feature's part to each model's prediction.
func (f *forecast) add(x float64, weights *perModel) {
	f.models[still] += weights[still] * x
	f.models[slow] += weights[slow] * x
	f.models[quick] += weights[quick] * x
}
