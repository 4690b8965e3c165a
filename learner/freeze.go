package learner

// Freeze stops the key from learning, or with false lets it learn again. A frozen
// key checks, answers and counts its steps, but its point, round and regret stay as
// they are. It can still be reset or configured, and is then frozen at the new point.
func (l *Learner) Freeze(frozen bool) { l.frozen = frozen }

// Freeze proposes [Learner.Freeze].
func (p *Proposal) Freeze(frozen bool) { p.next.Freeze(frozen) }

// Frozen reports whether the key is frozen.
func (l *Learner) Frozen() bool { return l.frozen }

// countWhileFrozen ends a step that learns nothing.
func (l *Learner) countWhileFrozen(f *Feedback, r *Result, w *Scratch) error {
	l.steps++
	w.ignored = 0 // New features were left out for the freeze, not for want of room.
	r.Delay, r.HasDelay = w.feedback.Delay, f.Round > 0
	return f.Gradient.check("gradient")
}
