package learner

import (
	"math"

	"github.com/zeebo/xxh3"
)

// noteAsked tells the rule of the prediction that was just committed, whose features
// are still in w. It writes to the key in place, since nothing can be refused any more.
func (l *Learner) noteAsked(w *Scratch) {
	if l.plan.asker != nil && !l.frozen {
		l.takeFingerprint(w)
		l.plan.asker.Asked(l.view(w), &w.feedback)
	}
}

// takeFingerprint hashes the features in w.feedback. It is a sum over those that are
// not 0, so that neither their order in an event nor the key's growth changes it.
func (l *Learner) takeFingerprint(w *Scratch) {
	if l.plan.asker == nil {
		return
	}
	const odd = 0x9e3779b97f4a7c15
	var sum uint64
	for i, x := range w.feedback.Features {
		if x == 0 {
			continue
		}
		name := uint64(i) * odd
		if l.plan.sparse {
			name = xxh3.HashString(w.names[i])
		}
		mixed := (math.Float64bits(x) ^ name) * odd
		sum += (mixed ^ mixed>>32) * odd
	}
	w.feedback.Fingerprint = sum >> 11
}
