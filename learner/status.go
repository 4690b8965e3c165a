package learner

import (
	"math"
	"slices"
)

// Status is a report on a key. A figure that does not apply to it is NaN.
type Status struct {
	Round  int64
	Steps  int64 // over the key's life, as are the figures of loss, delay and coverage
	Rule   string
	Frozen bool
	Point  Vector // a copy

	Intercept     float64
	Regret, Bound float64 // as [Learner.Regret] gives them

	LossTotal  float64 // 0 if no step has had a loss
	LossMean   float64
	LossRecent float64 // the mean over about the last hundred steps
	DelayMean  float64 // in rounds, over the steps that gave theirs
	Coverage   float64 // for pinball: the share of labels at or below their prediction

	Clipped int64 // steps whose feedback was wild, and scaled down
	Ignored int64 // features for which a full dense key had no room

	// Options has each coordinate's record, under a rule that learns from outcomes.
	// Rewards tells that their estimates are rewards, not losses.
	Options []OptionStatus
	Rewards bool
}

// Status reports on the key.
func (l *Learner) Status(w *Scratch) Status {
	var t totals
	if l.totals != nil {
		t = *l.totals
	}
	s := Status{
		Round:     l.round,
		Steps:     l.steps,
		Rule:      l.plan.inForce.Rule.Type,
		Frozen:    l.frozen,
		Point:     Vector{append([]float64{}, l.Point()...), slices.Clone(l.Names())},
		Intercept: math.NaN(),
		LossTotal: t[totalLoss],
		// With nothing counted, these are 0/0.
		LossMean:   t[totalLoss] / t[totalLosses],
		LossRecent: t[totalRecentLoss] / t[totalRecentLosses],
		DelayMean:  t[totalDelay] / t[totalDelays],
		Coverage:   t[totalCovered] / t[totalQuantiles],
		Clipped:    int64(t[totalClipped]),
		Ignored:    int64(t[totalIgnored]),
	}
	if intercept, ok := l.Intercept(); ok {
		s.Intercept = intercept
	}
	s.Options, s.Rewards = l.optionStatuses(w.orNew()), l.rewards
	s.Regret, s.Bound = l.Regret(w)
	return s
}

// totals holds the sums behind a Status. A key that is sent only timely
// gradients has none.
type totals [totalSize]float64

const (
	totalLoss = iota
	totalLosses
	totalRecentLoss
	totalRecentLosses
	totalDelay
	totalDelays
	totalCovered
	totalQuantiles
	totalClipped
	totalIgnored
	totalSize
)

// recentFade is what is left of a loss in the recent mean after one more step.
const recentFade = 0.99

// count adds an accepted step to the totals.
func (l *Learner) count(r *Result, w *Scratch) {
	if !r.HasLoss && !r.HasDelay && !r.Clipped {
		return
	}
	if l.totals == nil {
		l.totals = new(totals)
	}
	t := l.totals
	if r.HasLoss {
		t[totalLoss] += r.Loss
		t[totalLosses]++
		t[totalRecentLoss] = recentFade*t[totalRecentLoss] + r.Loss
		t[totalRecentLosses] = recentFade*t[totalRecentLosses] + 1
	}
	if r.HasDelay {
		t[totalDelay] += float64(r.Delay)
		t[totalDelays]++
	}
	if r.HasPrediction && l.plan.model.spec.Loss.Quantile > 0 {
		if t[totalQuantiles]++; w.feedback.Label <= r.Prediction {
			t[totalCovered]++
		}
	}
	if r.Clipped {
		t[totalClipped]++
	}
	t[totalIgnored] += float64(w.ignored)
}
