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
	score    float64 // the estimate, raised a little where it is unsure
	variance float64 // of the estimate
	hope     float64 // the odds that the option has become the best since it was measured
}

// secondLook is the hope for an option whose latest outcome may have been wild.
const secondLook = 0.05

// ranked is an option in the order of the scores.
type ranked struct{ score, position float64 }

// workspace is the scratch space for sharing out n options.
type workspace struct {
	beliefs []belief
	ranking []ranked
	weights []float64
	inputs  []float64
}

func workspaceOf(w *step.Scratch, n, inputs int) workspace {
	numbers := w.Floats(6*n + inputs)
	return workspace{step.View[belief](numbers[:3*n]), step.View[ranked](numbers[3*n : 5*n]), numbers[5*n : 6*n], numbers[6*n:]}
}

// share writes the key's shares to point, and moves its boundary.
func (r *Rule) share(s *step.State, w *step.Scratch) {
	k, point := keyOf(s), s.Point
	ws := workspaceOf(w, len(point), 0)
	best, sum, tried := math.Inf(-1), 0.0, 0.0
	for i := range k.options {
		if o := &k.options[i]; o.weight > 0 && r.set.Upper[i] > 0 {
			best, sum, tried = max(best, o.mean), sum+o.mean, tried+1
		}
	}
	if tried == 0 {
		best, sum, tried = k.previous, k.previous, 1
	}
	for i := range k.options {
		o := &k.options[i]
		// Every option starts with one outcome as good as the best, so that it gets tried.
		inverse := 1 / (o.weight + P[Prior])
		variance := max(k.variance, o.variance) * inverse
		ws.beliefs[i] = belief{best + (o.mean-best)*o.weight*inverse + P[Optimism]*math.Sqrt(variance), variance, max(0, o.odds)}
		if o.strikes != 0 {
			ws.beliefs[i].hope += secondLook
		}
	}
	last := r.shareOut(point, ws, P[Sharp]/(1+P[Late]*k.delay/(k.age+k.delay)), P[Tail])

	k.level, k.runnerUp = best, math.Inf(-1)
	if o := &k.options[last]; o.weight > 0 {
		k.level = o.mean
	}
	for i := range k.options {
		if o := &k.options[i]; i != last && o.weight > 0 && r.set.Upper[i] > 0 && ws.beliefs[i].score <= ws.beliefs[last].score {
			k.runnerUp = max(k.runnerUp, o.mean)
		}
	}
	if k.runnerUp > k.level {
		k.level, k.runnerUp = k.runnerUp, k.level
	} else if math.IsInf(k.runnerUp, -1) {
		k.runnerUp = k.level
	}
	k.margin = min(P[Margin]*(best-sum/tried), math.Sqrt(k.variance))
	if s.Context != nil && contextOf(s).link.ready() {
		// An option's plain mean now shows only the occasions on which it was chosen.
		contextOf(s).believe(ws.beliefs, []float64{1})
		r.shareOut(point, ws, Q[CSharp], Q[CTail])
	}
	for i, share := range point {
		k.options[i].share = share
	}
}

// shareOut turns beliefs into shares, and returns the marginal option. An option whose
// score is z standard errors below that one's has 1/(1 + (sharpness·z)²/4)⁴ times its
// share, as far as the bounds allow.
func (r *Rule) shareOut(shares []float64, ws workspace, sharpness, tail float64) (marginal int) {
	marginal = r.marginal(ws)
	level, scale := ws.beliefs[marginal], sharpness*sharpness/4
	for i, b := range ws.beliefs {
		gap := b.score - level.score
		odds := 1 + min(1e3, scale*gap*gap/(b.variance+tail*level.variance+1e-300))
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
