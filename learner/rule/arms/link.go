package arms

import "math"

// link turns an option's score η for some features into its expected reward,
//
//	low + (high − low) / (1 + exp(−η)).
//
// One formula so serves every kind of outcome. For clicks, low and high are the two
// values, and it is logistic regression. For revenue, low is the usual 0 and high is far
// off, so that features multiply the mean. For latencies both are far off, and it is linear.
type link struct {
	low, high float64
	rewards   moments
	// below and above find a value at which the outcomes on that side of the mean pile up.
	below, above wall
	// The dispersion, misses/expected, is the rewards' variance over that of clicks with the same means.
	misses, expected float64
}

const (
	rewardMemory = 2000
	openSigmas   = 16 // how far from the mean an end with no wall lies
)

// wall is a vote on whether nearly all outcomes on one side of the mean have one value.
type wall struct{ value, votes, seen float64 }

const (
	maxVotes    = 200
	votesInside = 9  // lost to an outcome that falls short of the wall
	votesBeyond = 50 // and to one past it
	votesToWin  = 4  // needed by any value but the first
)

// vote counts an outcome on the side of the mean that has the given sign.
func (w *wall) vote(reward, side float64) {
	switch w.seen++; {
	case w.seen == 1:
		w.value, w.votes = reward, votesToWin
	case reward == w.value:
		w.votes = min(w.votes+1, maxVotes)
	case side*(reward-w.value) > 0:
		w.votes -= votesBeyond
	default:
		w.votes -= votesInside
	}
	if w.votes < 0 {
		w.value, w.votes = reward, 0
	}
}

// end returns the end of the link on one side, given where it is now. An end with no
// wall stays put until it is off by a factor of 2.
func (w *wall) end(now, side float64, rewards *moments) float64 {
	if w.votes >= votesToWin && side*(w.value-rewards.mean) > 0 {
		return w.value
	}
	wanted := openSigmas * math.Sqrt(rewards.variance)
	if distance := side * (now - rewards.mean); distance > wanted/2 && distance < wanted*2 {
		return now
	}
	return rewards.mean + side*wanted
}

// ready reports whether the rewards have varied, without which there is nothing to learn.
func (l *link) ready() bool { return l.high > l.low }

func (l *link) binary() bool { return l.low == l.below.value && l.high == l.above.value }

// centre returns the score of the mean reward, and the reward's slope against the score there.
func (l *link) centre() (score, slope float64) {
	const edge = 1e-6
	p := min(max((l.rewards.mean-l.low)/(l.high-l.low), edge), 1-edge)
	return math.Log(p / (1 - p)), p * (1 - p) * (l.high - l.low)
}

// observe takes in a reward, and moves the ends if they no longer suit. It returns the
// reward as it was clipped, and whether all before it must be forgotten.
func (l *link) observe(reward float64) (clipped float64, restarted bool) {
	before := l.rewards
	if clipped, restarted = l.rewards.add(reward, rewardMemory); restarted {
		*l = link{rewards: l.rewards}
		return clipped, true
	}
	if l.rewards.variance == 0 {
		return clipped, false
	}
	if l.below.seen+l.above.seen == 0 {
		l.vote(before.mean) // the one value of all the rewards so far
	}
	if clipped == reward {
		l.vote(reward)
	}
	if low, high := l.below.end(l.low, -1, &l.rewards), l.above.end(l.high, 1, &l.rewards); high > low {
		l.low, l.high = low, high
	}
	return clipped, false
}

func (l *link) vote(reward float64) {
	if reward < l.rewards.mean {
		l.below.vote(reward, -1)
	} else {
		l.above.vote(reward, 1)
	}
}

func (l *link) dispersion() float64 {
	if l.binary() {
		return 1
	}
	return max(l.misses/l.expected, 1e-7)
}

// largestMiss returns about the largest error of a prediction, in the direction of miss and as
// a part of the link's range. A sale is far above its prediction, but no sale is only a little below.
func (l *link) largestMiss(miss float64) float64 {
	room := l.high - l.rewards.mean
	if miss < 0 {
		room = l.rewards.mean - l.low
	}
	return min(1, min(l.rewards.reach, 4*room)/(l.high-l.low))
}
