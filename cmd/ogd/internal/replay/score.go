package replay

import (
	"math"

	"github.com/ogd/ogd/cmd/ogd/internal/report"
	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/internal/engine"
	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/loss"
)

// scores follows each key's loss beside that of the baselines.
type scores struct {
	loss   loss.Loss // nil if the model has none
	byKey  map[string]*score
	traced int // how many more keys may have a history
}

// score is one key's standing.
type score struct {
	tally
	baselines baselines
	history   *report.History
}

// tally sums up steps.
type tally struct {
	steps, losses int64
	loss          float64
	// labelled steps add to baseline. The two kinds of loss compare only if
	// all losses are of such steps.
	labelled int64
	baseline [len(baselineNames)]float64
}

func (t *tally) comparable() bool { return t.labelled > 0 && t.labelled == t.losses }

func (t *tally) merge(u *tally) {
	t.steps, t.losses, t.loss, t.labelled = t.steps+u.steps, t.losses+u.losses, t.loss+u.loss, t.labelled+u.labelled
	for i, sum := range u.baseline {
		t.baseline[i] += sum
	}
}

// newScores takes the loss of a valid model.
func newScores(spec *loss.Spec, trace bool) *scores {
	s := &scores{byKey: map[string]*score{}}
	s.loss, _ = loss.New(spec)
	if trace {
		s.traced = report.MaxKeys
	}
	return s
}

// forecast returns what the baselines now predict for a key.
func (s *scores) forecast(key []byte) baselineForecast {
	if k := s.byKey[string(key)]; k != nil {
		return k.baselines.forecast(s.loss)
	}
	return baselineForecast{}
}

// add counts an accepted event. If it was predicted earlier, so were the baselines.
func (s *scores) add(result *engine.Result, earlier *forecast, e *engine.Engine) {
	if result.Kind == engine.Tombstone {
		if k := s.byKey[string(result.Key)]; k != nil && k.history != nil {
			s.traced++
		}
		delete(s.byKey, string(result.Key))
		return
	}
	k := s.byKey[string(result.Key)]
	if k == nil {
		k = new(score)
		if s.byKey[string(result.Key)] = k; s.traced > 0 {
			s.traced--
			k.history = new(report.History)
		}
	}
	if result.Event.Op == event.Step && !result.Waits {
		k.step(&result.Event.Feedback, result.Output.Loss, result.Output.HasLoss, earlier, s.loss)
		k.sampleIfDue(result.Output.Key, e)
	}
}

// addPair counts a step that a join has taken for a key, which has had an event before.
func (s *scores) addPair(key string, pair *learner.Feedback, step *learner.Result, e *engine.Engine) {
	k := s.byKey[key]
	k.step(pair, step.Loss, step.HasLoss, nil, s.loss)
	k.sampleIfDue(key, e)
}

func (k *score) sampleIfDue(key string, e *engine.Engine) {
	if k.history != nil && k.history.Due(k.steps) {
		k.sample(key, e)
	}
}

func (k *score) step(ev *learner.Feedback, suffered float64, hasLoss bool, earlier *forecast, l loss.Loss) {
	k.steps++
	if hasLoss {
		k.losses++
		k.loss += suffered
	}
	if !ev.HasLabel || l == nil || !l.NeedsLabel() {
		return
	}
	weight := 1.0
	if ev.HasWeight {
		weight = ev.Weight
	}
	y, _ := l.Label(ev.Label) // the learner has accepted it
	k.labelled++
	predicted := k.baselines.forecast(l)
	if earlier != nil {
		predicted = earlier.baselines
	}
	k.baselines.learn(y)
	for i, score := range predicted.scores {
		lost := weight * l.Value(score, y)
		if !predicted.known {
			// With no label yet a baseline has no prediction, and charging it
			// for a guess of 0 could outweigh the whole file. The row is a tie.
			lost = suffered
		}
		k.baseline[i] += lost
	}
}

// sample adds the key's present standing to its history.
func (k *score) sample(key string, e *engine.Engine) {
	status, _ := e.Status(key)
	sample := report.Sample{
		Event: k.steps, Losses: k.losses, Loss: k.loss,
		Regret: orNaN(status.Regret), Bound: orNaN(status.Bound), Point: status.Point.Values, Names: status.Point.Names,
	}
	if k.comparable() {
		sample.Baselines = k.baseline[:]
	}
	k.history.Add(sample)
}

func orNaN(figure *float64) float64 {
	if figure == nil {
		return math.NaN()
	}
	return *figure
}
