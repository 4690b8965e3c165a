package rule

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ogd/ogd/learner/field"
	"github.com/ogd/ogd/learner/set"
)

// exponentiated multiplies each share of a simplex by exp(−η·g_i) and scales the
// shares back into the set. With no rate it is AdaHedge (de Rooij et al., 2014):
// shares follow start_i·exp(−η·Σg_i), where η = ln(n)/Δ and Δ sums the mixability
// gaps. Either way regret is at most ln(1/min start)/η + Δ, times the simplex's
// total.
//
// Shares are kept as logarithms, so one that underflows can still come back.
type exponentiated struct {
	total    float64
	rate     float64   // 0 for AdaHedge
	live     []int     // the coordinates that may be above zero
	min, max []float64 // the logarithms of their bounds, as shares of the total
	simplex  *set.Simplex
}

// The head of exponentiated.
const (
	hedgeGap   = scaleSize + iota // Δ
	hedgeSpent                    // the bound since Begin, less its first term
	hedgeRange                    // ln(1/min start)
	hedgeHead
)

// A row of exponentiated.
const (
	hedgeLog   = iota // the logarithm of the share
	hedgePrior        // what that was at Begin
	hedgeLoss         // Σg_i since Begin
	hedgeRow
)

// revival is the part of an even share that a coordinate at zero is treated as
// having. A true zero could never grow, and would make the bound infinite.
const revival = 0.01

// hedgeWildRatio is high because among two or three experts, a gradient less its
// mean is often near zero by chance, and the next one would look wild.
const hedgeWildRatio = 1000

func newExponentiated(s *Spec, p Problem) (Rule, error) {
	simplex := p.Set.(*set.Simplex)
	if simplex.Total <= 0 || slices.Min(simplex.Lower) < 0 {
		return nil, field.Errorf("type", "rule exponentiated needs a simplex with a positive total and no negative lower bound; use gradual")
	}
	r := &exponentiated{total: simplex.Total, rate: orDefault(s.Rate, 0), simplex: simplex}
	for i, upper := range simplex.Upper {
		if upper > 0 {
			r.live = append(r.live, i)
			r.min = append(r.min, math.Log(simplex.Lower[i]/r.total))
			r.max = append(r.max, math.Log(upper/r.total))
		}
	}
	return r, nil
}

func (r *exponentiated) Layout() Layout { return Layout{Head: hedgeHead, Row: hedgeRow} }

func (r *exponentiated) Begin(s *State, w *Scratch) {
	logs, spare := r.scratch(w)
	for j, i := range r.live {
		share := s.Point[i] / r.total
		if share <= 0 {
			share = revival / float64(len(r.live))
		}
		logs[j] = math.Log(share)
	}
	r.normalise(logs, spare)
	clear(s.Rows)
	for j, i := range r.live {
		s.Rows[i*hedgeRow+hedgeLog], s.Rows[i*hedgeRow+hedgePrior] = logs[j], logs[j]
	}
	s.Head[hedgeSpent], s.Head[hedgeRange] = 0, -slices.Min(logs)
}

func (r *exponentiated) Step(s *State, f *Feedback, w *Scratch) {
	if f.Norm == 0 || len(r.live) == 1 {
		return
	}
	if r.rate == 0 {
		r.tame(s, f)
	}
	logs, spare := r.scratch(w)
	gap := r.gap(s, f.Gradient, logs)
	s.Head[hedgeGap] += gap
	s.Head[hedgeSpent] += gap

	eta, best := r.eta(s), math.Inf(1)
	for _, i := range r.live {
		s.Rows[i*hedgeRow+hedgeLoss] += f.Gradient[i]
		best = min(best, s.Rows[i*hedgeRow+hedgeLoss])
	}
	if math.IsInf(eta, 1) {
		return // no gradient has told the live coordinates apart yet
	}
	for j, i := range r.live {
		if row := s.Rows[i*hedgeRow:]; r.rate > 0 {
			logs[j] = row[hedgeLog] - eta*f.Gradient[i]
		} else {
			logs[j] = row[hedgePrior] - eta*(row[hedgeLoss]-best)
		}
	}
	r.normalise(logs, spare)
	for j, i := range r.live {
		s.Rows[i*hedgeRow+hedgeLog] = logs[j]
		s.Point[i] = min(max(r.total*math.Exp(logs[j]), r.simplex.Lower[i]), r.simplex.Upper[i])
	}
}

// tame keeps a wild gradient from swelling Δ, and from burying a share for good.
func (r *exponentiated) tame(s *State, f *Feedback) {
	excess, dropped := scaleOf(s).admit(f, hedgeWildRatio)
	s.Head[hedgeSpent] += math.Sqrt2 * excess
	if dropped == 0 {
		return
	}
	// The rounds so far are settled as a run of their own, and the next starts afresh.
	s.Head[hedgeSpent] += s.Head[hedgeRange] / r.eta(s)
	s.Head[hedgeGap] = 0
	for _, i := range r.live {
		s.Rows[i*hedgeRow+hedgeLoss] = 0
	}
}

func (r *exponentiated) Bound(s *State) float64 {
	return r.total * (s.Head[hedgeRange]/r.eta(s) + s.Head[hedgeSpent])
}

func (r *exponentiated) eta(s *State) float64 {
	if r.rate > 0 {
		return r.rate
	}
	return math.Log(float64(max(len(r.live), 2))) / s.Head[hedgeGap]
}

// gap returns the mixability gap g·x + ln(Σ x_i·exp(−η·g_i))/η: how much more
// the key lost this round than the analysis can charge to the best coordinate.
func (r *exponentiated) gap(s *State, gradient, logs []float64) float64 {
	eta, least, mean := r.eta(s), math.Inf(1), 0.0
	for _, i := range r.live {
		least = min(least, gradient[i])
	}
	for j, i := range r.live {
		g := gradient[i] - least
		mean += g * (s.Point[i] / r.total)
		logs[j] = s.Rows[i*hedgeRow+hedgeLog] - eta*g
	}
	if math.IsInf(eta, 1) {
		return mean
	}
	return max(mean+floats.LogSumExp(logs)/eta, 0)
}

func (r *exponentiated) scratch(w *Scratch) (logs, spare []float64) {
	n := len(r.live)
	both := w.Floats(2 * n)
	return both[:n], both[n:]
}

// normalise projects shares onto the set in relative entropy: it scales them by
// one factor, and holds at its bound any that would cross it. Each pass fixes
// for good the side that is violated more (Bitran and Hax, 1981).
func (r *exponentiated) normalise(logs, free []float64) {
	copy(free, logs) // -Inf marks a share that is fixed
	for left := 1.0; ; {
		top := slices.Max(free)
		if math.IsInf(top, -1) {
			return
		}
		// Subtracting the top first keeps the sum exact for logarithms of any size.
		floats.AddConst(-top, free)
		floats.AddConst(math.Log(max(left, tiny))-floats.LogSumExp(free), free)
		under, over := 0.0, 0.0
		for j, v := range free {
			if math.IsInf(v, -1) {
				continue
			}
			if logs[j] = min(max(v, r.min[j]), r.max[j]); v < logs[j] {
				under += math.Exp(logs[j]) - math.Exp(v)
			} else if v > logs[j] {
				over += math.Exp(v) - math.Exp(logs[j])
			}
		}
		if !(under+over > 0) {
			return
		}
		for j, v := range free {
			if !math.IsInf(v, -1) && (under >= over && v < logs[j] || under < over && v > logs[j]) {
				left -= math.Exp(logs[j])
				free[j] = math.Inf(-1)
			}
		}
	}
}
