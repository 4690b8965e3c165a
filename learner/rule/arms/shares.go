package arms

import (
	"cmp"
	"math"
	"slices"

	"github.com/ogd/ogd/learner/internal/vec"
	"github.com/ogd/ogd/learner/rule/step"
)

// belief is what is known of an option's mean reward.
type belief struct {
	score    float64 // the estimate, raised a little where it is unsure; only differences matter
	variance float64 // of the estimate
	hope     float64 // a weight to add, since the option may have changed
}

// secondLook is the hope for an option whose latest outcome may have been wild.
const secondLook = 0.05

// ranked is an option in the order of the scores.
type ranked struct{ score, position float64 }

// workspace is the scratch space for sharing out the options.
type workspace struct {
	beliefs []belief
	ranking []ranked
	weights []float64
	inputs  []float64 // of a context
}

func workspaceOf(w *step.Scratch, n, inputs int) workspace {
	numbers := w.Floats(6*n + inputs)
	return workspace{step.View[belief](numbers[:3*n]), step.View[ranked](numbers[3*n : 5*n]), numbers[5*n : 6*n], numbers[6*n:]}
}

// The beliefs about plain means.
const (
	imagined = 2   // outcomes as good as the best mean, with which each option starts so that it gets tried
	optimism = 0.3 // standard errors added to an estimate
	// levelDoubt multiplies the marginal option's variance. A leader that is itself unsure
	// may be a lucky one, and to settle on that costs far more than a little exploring.
	levelDoubt = 4
	// marginGaps is how far a change is expected to go, in mean gaps between the best option and the others.
	marginGaps = 1.3
)

// share computes the key's point, and moves its boundary.
func (r *Rule) share(s *step.State, w *step.Scratch) {
	k, ws := keyOf(s), workspaceOf(w, len(s.Point), 1)
	r.judgeWild(k)
	best, average := r.bestAndAverage(k)
	riseRate := k.riseRate()
	for i := range k.options {
		o, b := &k.options[i], &ws.beliefs[i]
		inverse := 1 / (o.weight + imagined)
		b.variance, b.hope = k.noise(o)*inverse, k.hope(o, riseRate)+o.wild.hope
		b.score = (o.value()-best)*(o.weight*inverse) + optimism*math.Sqrt(b.variance)
		if o.strikes != 0 {
			b.hope += secondLook
		}
	}
	// While outcomes are late, a wrong leader keeps its share for that much longer.
	lateness := k.delay / (k.age + k.delay)
	marginal := r.shareOut(s.Point, ws, sharpness/(1+lateness), levelDoubt)
	r.placeBoundary(k, ws.beliefs, marginal, best)
	k.weighStart(ws.beliefs, marginal)
	k.margin = min(marginGaps*(best-average), math.Sqrt(k.variance))

	if s.Context != nil && contextOf(s).link.ready() {
		// A plain mean now shows only the occasions on which its option was chosen. The point
		// is for average features instead, which leave only the constant input.
		ws.inputs[0] = 1
		r.shareByScores(s.Point, k, contextOf(s), ws)
	}
	r.holdBack(s.Point, k)
	for i, share := range s.Point {
		k.options[i].share = share
	}
}

// inPlay reports whether option i has a mean, and is not drained.
func (r *Rule) inPlay(k key, i int) bool { return k.options[i].weight > 0 && r.set.Upper[i] > 0 }

// bestAndAverage sums up the means of the options in play.
func (r *Rule) bestAndAverage(k key) (best, average float64) {
	best, sum, count := math.Inf(-1), 0.0, 0.0
	for i := range k.options {
		if r.inPlay(k, i) {
			mean := k.options[i].value()
			best, sum, count = max(best, mean), sum+(mean-k.previous), count+1
		}
	}
	if count == 0 {
		return k.previous, k.previous
	}
	return best, k.previous + sum/count
}

func (r *Rule) placeBoundary(k key, beliefs []belief, marginal int, best float64) {
	level, runnerUp := best, math.Inf(-1)
	if r.inPlay(k, marginal) {
		level = k.options[marginal].value()
	}
	for i := range k.options {
		if i != marginal && r.inPlay(k, i) && beliefs[i].score <= beliefs[marginal].score {
			runnerUp = max(runnerUp, k.options[i].value())
		}
	}
	if math.IsInf(runnerUp, -1) {
		runnerUp = level
	}
	// The scores may order two options otherwise than their means do.
	k.level, k.runnerUp = max(level, runnerUp), min(level, runnerUp)
}

const sharpness = 2

// shareOut turns beliefs into shares, and returns the marginal option. An option whose
// score is z standard errors below that one's has (1 + (sharpness·z)²)⁻⁴ times its share,
// plus its hope, as far as the bounds allow. In z the marginal option's variance counts doubt times.
func (r *Rule) shareOut(shares []float64, ws workspace, sharpness, doubt float64) (marginal int) {
	marginal = r.marginal(ws)
	level := ws.beliefs[marginal]
	for i, b := range ws.beliefs {
		gap := sharpness * (b.score - level.score)
		odds := 1 + min(1e3, gap*gap/(b.variance+doubt*level.variance+tiny))
		odds *= odds
		odds *= odds
		if gap > 0 {
			ws.weights[i] = odds
		} else {
			ws.weights[i] = min(1, 1/odds+b.hope)
		}
	}
	vec.Apportion(shares, ws.weights, r.set.Lower, r.set.Upper, r.set.Total)
	return marginal
}

// marginal returns the option that would take the last of the total, if the options were
// filled to their upper bounds in the order of their scores. With no such bounds it is the leader.
func (r *Rule) marginal(ws workspace) int {
	lower, upper := r.set.Lower, r.set.Upper
	leader := 0
	for i, b := range ws.beliefs {
		if upper[leader] == lower[leader] || upper[i] > lower[i] && b.score > ws.beliefs[leader].score {
			leader = i
		}
	}
	if upper[leader]-lower[leader] >= r.spare {
		return leader
	}
	for i, b := range ws.beliefs {
		ws.ranking[i] = ranked{b.score, float64(i)}
	}
	slices.SortFunc(ws.ranking, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.position, b.position))
	})
	left := r.spare * (1 - 1e-9) // Caps that add up to the total must reach it in spite of rounding.
	for _, o := range ws.ranking {
		i := int(o.position)
		if left -= upper[i] - lower[i]; left <= 0 {
			return i
		}
	}
	return leader
}
