package auto

import "math"

// signals are the corrections on offer for a base prediction, in its units.
type signals [signalCount]float64

const (
	lastResidual = iota // tells of the next one when rows come in time order
	bias                // moves a quantile or a boundary into place
	featurePart         // of the base prediction, which may be too bold or too shy
	firstModel          // what the form's own models would add
	secondModel
	signalCount
)

const (
	blendPrior = 0.1   // the variance of a share at the start
	blendDrift = 2e-5  // and what each row adds to it
	peakUnits  = 5.0   // the most that the largest recent pull is, in the blend's units
	pullDecay  = 0.996 // what each row leaves of that pull
	sureLogit  = 8.0   // beyond this a classifier's row counts for less
)

// blend learns each signal's share in the prediction, by a Kalman filter on the
// user's loss. Shares start at 0 and may be negative, so a signal that is only
// noise, as most are when rows come in no order, costs next to nothing.
type blend struct {
	share      signals
	covariance [signalCount]signals
	spread     spread  // of the blended prediction's errors
	peak       float64 // the largest recent pull
}

func (b *blend) begin() {
	if b.covariance == [signalCount]signals{} {
		for i := range b.covariance {
			b.covariance[i][i] = blendPrior
		}
	}
}

// learn teaches the blend one row. It may overwrite the signals.
func (b *blend) learn(o *objective, h *commonHead, base float64, in *signals, row example) {
	p := base + b.share.dot(in)

	var f force
	switch {
	case o.hinge:
		f = hingeForce(p, row.label)
	case o.classifier:
		f = logisticForce(p, row.label)
	default:
		miss := row.label - p
		f = b.standardise(o.regressionForce(miss, b.spread.add(miss, h, row.weight)), in)
	}
	if o.classifier && math.Abs(p) > sureLogit {
		row.weight *= sureLogit * sureLogit / (p * p) // or one extreme row would decide the shares
	}
	b.update(f.times(row.weight), in)
}

// update is the Kalman step.
func (b *blend) update(f force, in *signals) {
	var gain signals
	for i := range gain {
		gain[i] = b.covariance[i].dot(in)
	}
	f = f.against(gain.dot(in))
	b.share.add(f.pull, &gain)
	for i, g := range gain {
		b.covariance[i].add(-f.curvature*g, &gain)
		if i != featurePart {
			b.covariance[i][i] += blendDrift
		}
	}
	// This share drifts less when its signal is large, where any drift would show,
	// and when it is small, or rare features would be talked down in their absence.
	square := in[featurePart] * in[featurePart]
	b.covariance[featurePart][featurePart] += blendDrift * square / ((3 + square) * (3 + square))
}

// standardise puts a force and the signals in units of the errors' standard
// deviation, roughly. The peak speaks for rare large labels, which the spread
// leaves out. The third term keeps the filter well conditioned on exact data.
func (b *blend) standardise(f force, in *signals) force {
	unit := max(1.5*float64(b.spread), b.peak*(1/peakUnits), 1e-6*math.Abs(in[featurePart]))
	b.peak = max(b.peak*pullDecay, math.Abs(f.pull))
	if unit < 1e-300 {
		*in = signals{}
		return force{}
	}
	perUnit := 1 / unit
	for i := range in {
		in[i] *= perUnit
	}
	return force{clamp(f.pull*perUnit, 2*peakUnits), f.curvature}
}

func (a *signals) add(k float64, b *signals) {
	a[0], a[1], a[2], a[3], a[4] = a[0]+k*b[0], a[1]+k*b[1], a[2]+k*b[2], a[3]+k*b[3], a[4]+k*b[4]
}

func (a *signals) dot(b *signals) float64 {
	return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] + a[3]*b[3] + a[4]*b[4]
}
