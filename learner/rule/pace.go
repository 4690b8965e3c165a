package rule

import "math"

// pace chooses R, for the step size η = D/(√2·R) of [gradual].
//
// R² sums the squared norms of the gradients, as Q does for adaptive, but R is never
// less than √50 times the latest norm, so no step is longer than D/10.
//
// A sum never forgets, so gradients that shrink for good would leave a key nearly
// frozen. Hence, after a block of steps that were all far shorter than the key's age
// explains, R is cut. But gradients are also small near an optimum, and between rare
// events. So a cut is a trial: a much larger gradient takes it back, and the next
// trial at that size of gradient waits twice as long.
type pace struct {
	gradientScale // only tells which gradients are wild

	root float64 // R
	age  float64 // Σ (1 + delay) over the steps

	blockSteps, blockPeak  float64 // the block under way, and its largest norm
	quietBlocks, quietPeak float64 // likewise the blocks in a row whose steps were too short

	uncut      float64 // R before the cuts in force; 0 if there are none
	alarm      float64 // the norm above which a gradient takes a cut back
	cutPeak    float64 // the quietPeak behind the latest cut; 0 once that has failed
	failedPeak float64 // that of the latest cut to fail
	patience   float64 // how many quiet blocks a cut near failedPeak needs

	// A step size that grows adds to the bound. These are two bounds on how much, in
	// the units of R; see [pace.peakRoot].
	byCuts, byMoves float64
}

const (
	// headStart is the least R², in squares of the latest norm.
	headStart = 50
	// blockLength is the steps in a block, besides twice their delay.
	blockLength = 16
	// cutRatio is the most by which one cut divides R.
	cutRatio = 4
	// alarmRatio is how many times the peak behind a cut a gradient may be.
	alarmRatio = 2.5
	// sameSizeRatio is how far apart two peaks may be and count as one size.
	sameSizeRatio = 4
	// cutBudget is how many times the uncut R the cuts may add to the bound, besides
	// once more for each halving of the gradients.
	cutBudget = 8
)

// admit takes in a gradient that is not zero, and scales it down in place if it is
// wild. It leaves R ready for the step. It returns the norm that it took off, and the
// factor by which it cut or restored R, which is nearly always 1.
func (p *pace) admit(f *Feedback) (excess, factor float64) {
	weight := float64(1 + f.Delay)
	excess, dropped := p.gradientScale.admit(f, wildRatio)
	if factor = 1; dropped > 0 {
		factor = p.restart()
	}
	p.age += weight
	if excess > 0 {
		// A wild gradient moves the point as far as a usual one, and is no sign of their size.
		return excess + f.Shrink(p.root/math.Sqrt(headStart+p.age)), factor
	}
	switch before := p.root; {
	case p.uncut > 0 && f.Norm > p.alarm:
		p.takeCutBack()
		factor *= p.root / before
	case p.blockSteps >= float64(blockLength+2*f.Delay):
		p.endBlock(f.Norm)
		factor *= p.root / before
	}
	p.blockSteps++
	p.blockPeak = max(p.blockPeak, f.Norm)
	p.root = max(extend(p.root, math.Sqrt(weight)*f.Norm), math.Sqrt(headStart)*f.Norm)
	if p.root < p.uncut {
		p.byMoves += math.Sqrt2 * (p.uncut/p.root - 1) * f.Norm
	} else if p.uncut > 0 {
		p.byCuts = min(p.byCuts, p.byMoves)
		p.byMoves, p.uncut = p.byCuts, 0
	}
	return excess, factor
}

// restart begins again from Q, out of which wild gradients have just been dropped.
// The rounds so far are settled as a run of their own.
func (p *pace) restart() (factor float64) {
	settled, root := p.peakRoot(), p.gradientScale[scaleRoot]
	factor = root / p.root
	*p = pace{gradientScale: p.gradientScale, root: root, age: p.age, byCuts: settled, byMoves: settled}
	return factor
}

// takeCutBack undoes one cut, because a gradient was too large for it.
func (p *pace) takeCutBack() {
	if p.cutPeak > 0 {
		if !sameSize(p.cutPeak, p.failedPeak) {
			p.patience = 1
		}
		p.patience, p.failedPeak, p.cutPeak = 2*p.patience, p.cutPeak, 0
	}
	p.root, p.alarm, p.quietBlocks = min(cutRatio*p.root, p.uncut), 2*p.alarm, 0
	// The swing that a failed cut leaves must not pass for a new size of gradient.
	p.blockSteps, p.blockPeak = 0, p.root
}

func sameSize(a, b float64) bool { return a < sameSizeRatio*b && b < sameSizeRatio*a }

// endBlock cuts R if the steps have been too short for long enough.
func (p *pace) endBlock(latest float64) {
	peak, rootAge := max(p.blockPeak, latest), math.Sqrt(headStart+p.age)
	p.blockSteps, p.blockPeak = 0, 0
	// Had every gradient been as large as the peak, R would be peak·√age.
	if p.root <= 2*peak*rootAge {
		p.quietBlocks = 0
		return
	}
	failedBefore := sameSize(peak, p.failedPeak)
	if p.quietBlocks == 0 || !failedBefore {
		p.quietPeak = 0
	}
	p.quietBlocks, p.quietPeak = p.quietBlocks+1, max(p.quietPeak, peak)
	if failedBefore && p.quietBlocks < p.patience {
		return
	}
	p.quietBlocks = 0
	uncut, fitting := max(p.uncut, p.root), p.quietPeak*rootAge
	if p.byCuts > uncut*(cutBudget+math.Log2(uncut)-math.Log2(fitting)) {
		return
	}
	root := min(p.root, max(p.root/cutRatio, fitting/2))
	p.byCuts += p.root - root
	p.root, p.uncut, p.cutPeak, p.alarm = root, uncut, p.quietPeak, alarmRatio*p.quietPeak
}

// peakRoot returns what stands for R in the bound's term D²/(2η) = D·R/√2.
//
// That term comes from Σ (‖x_t − u‖² − ‖x_{t+1} − u‖²)/(2η_t), which is at most D²/2
// times the sum of all rises in 1/η. In R, those come to its last value plus all the
// cuts. Or take the sum with R uncut: each round then errs by at most
// (uncut/R − 1)·D‖g‖, which is much less for a short trial.
func (p *pace) peakRoot() float64 {
	return min(p.root+p.byCuts, max(p.root, p.uncut)+p.byMoves)
}

// begin starts the bound again, and keeps the step size.
func (p *pace) begin() { p.uncut, p.byCuts, p.byMoves = 0, 0, 0 }

// inherit goes on from the Q of adaptive or adagrad, in a key's given round.
func (p *pace) inherit(q *gradientScale, round int64) {
	p.gradientScale, p.root, p.age = *q, q[scaleRoot], float64(round-1)
}
