package consumer

import (
	"slices"
	"time"

	"github.com/ogd/ogd/internal/checkpoint"
	"github.com/ogd/ogd/internal/engine"
	"github.com/ogd/ogd/internal/kafkaio"
)

// tally counts what a partition does, in its checkpoint's summary and in the
// metrics. The summary is saved with the offset, so it must count replayed
// events again. The metrics must not, since the earlier owner counted them.
type tally struct {
	p       *partition
	summary *checkpoint.Summary
	engine  *engine.Engine
	// live is set once the replay is over.
	live bool
}

// countEvent leaves the metric to the appender, which counts acknowledged points.
func (t *tally) countEvent() { t.summary.Events++ }

// countWithheld counts an accepted event that gives no point.
func (t *tally) countWithheld() {
	t.summary.Events++
	if t.live {
		t.p.stream.metrics.events.Inc()
		t.p.stream.metrics.withheld.Inc()
	}
}

func (t *tally) countRepeat() {
	t.summary.Repeats++
	if t.live {
		t.p.stream.metrics.repeats.Inc()
	}
}

func (t *tally) countRejection(input *kafkaio.Record, result *engine.Result) {
	key := result.Key
	if len(key) == 0 {
		key = input.Key
	}
	t.summary.Reject(checkpoint.Rejection{
		Partition: t.p.input.Index,
		Offset:    input.Offset,
		Key:       clip(string(key[:min(len(key), maxTextBytes)])),
		Reason:    result.Reason,
		Cause:     clip(result.Cause),
		At:        time.Now(),
	})
	if t.live {
		t.p.stream.metrics.rejected.WithLabelValues(result.Reason).Inc()
	}
}

// takeStats collects the losses and delays that the engine has summed.
func (t *tally) takeStats() {
	stats := t.engine.TakeStats()
	t.summary.AddLoss(stats.Losses, stats.LossSum)
	t.summary.Join.Add(1, &stats.Join)
	t.p.gauges.pending.Store(t.summary.Join.Pending)
	if !t.live {
		return
	}
	t.p.stream.metrics.addStats(stats)
	if stats.DroppedKey != "" {
		t.p.log.Warn("keys lost their own set or rule, which does not fit the changed model; configure them again",
			"sets", stats.DroppedSets, "rules", stats.DroppedRules, "latest_key", clip(stats.DroppedKey), "cause", clip(stats.DroppedCause))
	}
}

// summarize readies the summary for a save, and ranks the changed keys by
// regret. On a polytope each key's regret takes a linear program, so it looks at
// only as many as a few milliseconds allow. The first keys get longer, so that a
// short pause of the process does not leave a small stream unranked.
func (t *tally) summarize(now time.Time) {
	const budget, sampledBudget, sampled = 2 * time.Millisecond, 50 * time.Millisecond, 32
	t.takeStats()
	t.summary.SavedAt, t.summary.InputEnd = now, t.p.gauges.inputEnd.Load()
	t.summary.MostRegret = slices.DeleteFunc(t.summary.MostRegret, func(r engine.Regret) bool { return t.engine.Changed(r.Key) })
	seen := 0
	for regret := range t.engine.Regrets() {
		t.summary.Rank(regret)
		seen++
		if seen <= sampled && regret.Bound > 0 {
			t.p.stream.metrics.regretRatio.Observe(regret.Regret / regret.Bound)
		}
		if seen < sampled && time.Since(now) > sampledBudget || seen%sampled == 0 && time.Since(now) > budget {
			break
		}
	}
}
