package rule

import "math"

// gradientScale keeps the sum Q = Σ (1 + delay)·‖g‖², by which the rules that need
// no tuning size their steps. One huge gradient would swell Q and freeze the key,
// so such "wild" gradients are kept out. A rule that uses it keeps it at the start
// of its head.
//
// A lone wild gradient is clipped. Two kinds cannot be told from a true scale when
// they come: a key's first gradients, and a run of wild ones. These enter Q as
// suspects, and are taken out again if the gradients that follow are much smaller
// and stay so.
type gradientScale [scaleSize]float64

const (
	scaleSum       = iota // Q
	scaleRoot             // √Q, which stays exact where Q underflows
	scaleStreak           // wild gradients in a row
	scaleSuspect          // the norm of the latest suspect; 0 if there is none
	scaleCalm             // √Q before the suspects; 0 if they were the first
	scaleRest             // √Q of the much smaller gradients that followed them
	scaleFollowers        // how many those are
	scaleSize
)

const (
	// wildRatio is how many times √Q a gradient may be, for most rules.
	wildRatio = 10
	// cliffRatio is the least fall from one gradient to the next that casts doubt on a suspect.
	cliffRatio = 50
	// sheerRatio is a fall so large that the suspect was wild, whatever else speaks for it.
	sheerRatio = 1e5
	// maxFollowers is how many gradients may follow a suspect before it is accepted.
	maxFollowers = 100
	// tiny is the norm below which a square is in danger of underflow.
	tiny = 1e-140
)

func scaleOf(s *State) *gradientScale { return (*gradientScale)(s.Head) }

// admit adds a gradient that is not zero to Q, after scaling it down in place if
// it is wild: above ratio·√Q. It returns the norm that was cut off. If earlier
// gradients have just proved wild and were dropped from Q, it also returns the old √Q.
func (q *gradientScale) admit(f *Feedback, ratio float64) (excess, dropped float64) {
	weight, norm := float64(1+f.Delay), f.Norm
	switch {
	case q[scaleRoot] == 0:
		q.suspect(math.Sqrt(weight)*norm, 0)
	case q[scaleSuspect] > 0:
		dropped = q.judge(math.Sqrt(weight)*norm, ratio)
	}
	if root := q[scaleRoot]; root > 0 && norm > ratio*root {
		if q[scaleStreak] == 1 {
			q.suspect(math.Sqrt(weight)*norm, root)
		}
		excess = q.clip(f)
	} else {
		q[scaleStreak] = 0
	}
	if q[scaleRoot] > tiny || f.Norm > tiny {
		q[scaleSum] += float64(weight * f.Square)
		q[scaleRoot] = math.Sqrt(q[scaleSum])
	} else {
		q.setRoot(math.Hypot(q[scaleRoot], math.Sqrt(weight)*f.Norm))
	}
	return excess, dropped
}

// clip scales a wild gradient down to √Q. The limit rises tenfold with each wild
// gradient in a row, so a true change of scale is accepted within a few rounds.
func (q *gradientScale) clip(f *Feedback) (excess float64) {
	limit := q[scaleRoot] * math.Pow10(int(q[scaleStreak]))
	q[scaleStreak]++
	if excess = f.Shrink(limit); excess > 0 {
		f.Clipped = true
	}
	return excess
}

// suspect notes the norm of a suspect, and √Q before it. Zeros mean that there is none.
func (q *gradientScale) suspect(norm, calm float64) {
	q[scaleSuspect], q[scaleCalm], q[scaleRest], q[scaleFollowers] = norm, calm, 0, 0
}

// judge compares the suspects with one more gradient. They are wild if they dwarf
// their followers: by a factor of a thousand once there are three of those, and by
// less, down to the ratio, as more come.
func (q *gradientScale) judge(norm, ratio float64) (dropped float64) {
	suspect, calm, root := q[scaleSuspect], q[scaleCalm], q[scaleRoot]
	if norm > suspect/cliffRatio || calm > 0 && norm > ratio*calm && norm > suspect/sheerRatio {
		// The run goes on, unless it has sunk by degrees, or was an ordinary start.
		if q.suspect(norm, calm); norm <= calm || calm == 0 && root > 3*norm {
			q.suspect(0, 0)
		}
		return 0
	}
	if calm == 0 && root > 1.1*suspect {
		ratio = sheerRatio // several first gradients agree, which takes more to overrule
	}
	k, rest := q[scaleFollowers]+1, extend(q[scaleRest], norm)
	// Gradients that are dying away are small because the point is converging.
	steady := norm*math.Sqrt(2*k) >= rest
	switch {
	case suspect <= ratio*rest || k > maxFollowers:
	case k >= 3 && steady && suspect > 1e4/(k*k)*rest:
		dropped = root
		q.setRoot(extend(calm, q[scaleRest]))
	default:
		q[scaleFollowers], q[scaleRest] = k, rest
		return 0
	}
	q.suspect(0, 0)
	return dropped
}

func (q *gradientScale) setRoot(root float64) { q[scaleSum], q[scaleRoot] = root*root, root }

// rate returns the step size D/√(2Q).
func (q *gradientScale) rate(diameter float64) float64 {
	if q[scaleRoot] > tiny {
		return diameter / math.Sqrt(2*q[scaleSum])
	}
	return diameter / (math.Sqrt2 * q[scaleRoot])
}

// extend returns √(root² + g²), at the cost of Hypot only where squares underflow.
func extend(root, g float64) float64 {
	if sum := root*root + g*g; sum > tiny*tiny {
		return math.Sqrt(sum)
	}
	return math.Hypot(root, g)
}
