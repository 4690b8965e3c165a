package arms

import "math"

// wildRecord holds what was clipped off an option's outcomes. Garbage strikes all options
// alike, and is rightly left out. Timeouts or jackpots that one option keeps having are real.
type wildRecord struct {
	seen    float64 // the weight of all its outcomes
	quiet   float64 // and of those since the last wild one
	count   float64 // of the wild ones
	net     float64 // those too high, less those too low
	logSize float64 // the mean logarithm of what was clipped off, which one absurd value cannot rule

	counted float64 // what they add to the option's mean: 0 unless they are taken as real
	hope    float64 // a weight to add, to find out whether the leader's are real
}

const (
	fewWild   = 4.5 // so many never count
	quietGaps = 12  // usual gaps between wild outcomes with none, after which they have stopped
	// The square root of a count has a deviation of ½. These are taken off that of the option
	// in doubt, and added to that of the option with which it is compared.
	ownSlack, otherSlack = 1.5, 2.3
)

// add counts an event, and what was clipped off it.
func (w *wildRecord) add(cut, weight float64) {
	w.seen += weight
	if cut != 0 {
		w.quiet, w.count, w.net = 0, w.count+1, w.net+math.Copysign(1, cut)
		w.logSize += (math.Log(math.Abs(cut)*weight+tiny) - w.logSize) / w.count
	} else if w.quiet += weight; w.quiet*w.count > quietGaps*(w.seen-w.quiet) && w.count > fewWild {
		*w = wildRecord{seen: w.quiet}
	}
}

func (w *wildRecord) fade(kept float64) {
	w.seen, w.quiet, w.count, w.net = w.seen*kept, w.quiet*kept, w.count*kept, w.net*kept
}

// effect returns what the wild outcomes would add to the mean.
func (w *wildRecord) effect() float64 { return w.net / w.seen * math.Exp(w.logSize) }

// judgeWild counts the wild outcomes of each option that surely has them more often than some other.
func (r *Rule) judgeWild(k key) {
	leader, recurring := &k.options[0], false
	for i := range k.options {
		o := &k.options[i]
		o.wild.counted, o.wild.hope = 0, 0
		recurring = recurring || math.Abs(o.wild.net) > fewWild
		if o.share > leader.share {
			leader = o
		}
	}
	if !recurring {
		return
	}
	cleanest := math.Inf(1) // the root of the lowest rate, at most
	for i := range k.options {
		w := &k.options[i].wild
		cleanest = min(cleanest, (math.Sqrt(w.count)+otherSlack)/math.Sqrt(w.seen))
	}
	for i := range k.options {
		w := &k.options[i].wild
		if net := math.Abs(w.net); net > fewWild && math.Sqrt(net)-ownSlack > cleanest*math.Sqrt(w.seen) {
			w.counted = w.effect()
		}
	}
	if leader.wild.net < -fewWild && leader.wild.counted == 0 {
		r.tryRivals(k, leader)
	}
}

// tryRivals gives hope to the options that would beat the leader if its wild outcomes are real, and
// so far have far fewer. Only more requests can tell. The more options share the fault, the likelier it is garbage.
func (r *Rule) tryRivals(k key, leader *option) {
	rate, worst := -leader.wild.net/leader.wild.seen, leader.mean+leader.wild.effect()
	cleaner := func(o *option) bool { return o.wild.count <= o.wild.seen*rate/3 }
	alike := 0.0
	for i := range k.options {
		if !cleaner(&k.options[i]) {
			alike++
		}
	}
	for i := range k.options {
		if o := &k.options[i]; r.inPlay(k, i) && cleaner(o) && o.mean > worst {
			o.wild.hope = 3 * math.Sqrt(rate) / (alike * alike * float64(len(k.options)-1))
		}
	}
}
