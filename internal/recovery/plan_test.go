package recovery

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/ogd/ogd/internal/checkpoint"
	"github.com/ogd/ogd/internal/kafkaio"
	"github.com/ogd/ogd/internal/snapshot"
	"github.com/ogd/ogd/internal/stream"
	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/rule"
)

// describe gives what an owner would do, with each model as radius@offset.
func describe(p *Plan) string {
	c := p.Checkpoint
	text := fmt.Sprintf("from %d", c.Offset)
	add := func(applies bool, format string, args ...any) {
		if applies {
			text += ", " + fmt.Sprintf(format, args...)
		}
	}
	add(p.StartOver, "start over")
	add(c.Rebuilding, "rebuild")
	add(c.Producer == nil, "new producer")
	for i, cursor := range p.Replay.Cursors {
		add(cursor.replaying, "replay %s through %d", stream.OutputNames[i], cursor.lastAnswered)
		add(cursor.SequenceBase != 0, "sequence 0 of %s at %d", stream.OutputNames[i], cursor.SequenceBase)
	}
	for _, model := range c.Models {
		add(p.HistoryChanged, "%v@%d", model.Model.Set.Radius, model.From)
	}
	return text
}

func TestPlans(t *testing.T) {
	const replayAll = "replay points through 9, replay dead_letters through 4"
	neverRun := func(s *scene) {
		s.flushRedis()
		s.committed, s.Committed, s.Tails = nil, false, [stream.OutputCount]kafkaio.Tail{}
	}
	for name, row := range map[string]struct {
		change func(*scene)
		want   string
	}{
		"a clean handover": {func(*scene) {}, "from 10"},
		"a first start":    {func(s *scene) { neverRun(s); s.InputStart = 3 }, "from 3, start over, new producer, 1@0"},
		"another stream's commit is ignored": {func(s *scene) {
			neverRun(s)
			s.Committed, s.committed = true, s.newCheckpoint()
			s.committed.Stream = "other"
		}, "from 0, start over, new producer, 1@0"},
		"a crash after an append":     {func(s *scene) { s.Tails[stream.Points] = tail(15, 16) }, "from 10, replay points through 16"},
		"retention took the tail":     {func(s *scene) { s.Tails[stream.Points] = kafkaio.Tail{End: 15} }, "from 10, replay points through 29"},
		"the producer expired before": {func(s *scene) { s.Tails[stream.Points].NextSequence = 2 }, "from 10, sequence 0 of points at 7"},
		"Redis was flushed":           {(*scene).flushRedis, "from 0, start over, rebuild, " + replayAll + ", 1@0"},
		"Redis and the commit are lost": {func(s *scene) { s.flushRedis(); s.committed, s.Committed = nil, false },
			"from 0, start over, rebuild, " + replayAll + ", 1@0"},
		"a rebuild was cut short": {func(s *scene) { s.saved.Rebuilding = true }, "from 10, rebuild"},
		"a rebuild under a config's model starts over": {func(s *scene) { s.saved.Rebuilding, s.committed.Models, s.Stream.Model = true, nil, ball(3, 2) },
			"from 0, start over, rebuild, " + replayAll + ", 2@0"},

		"a new model starts past the mark": {func(s *scene) { s.Stream.Model, s.Head.Mark = ball(3, 2), 20 }, "from 10, 1@0, 2@21"},
		"a new model starts past the tail": {func(s *scene) { s.Stream.Model, s.Tails[stream.DeadLetters] = ball(3, 2), tail(2, 25) },
			"from 10, replay dead_letters through 25, 1@0, 2@26"},
		"any model follows no keys":       {func(s *scene) { s.Stream.Model, s.Head.Keys = ball(4, 2), 0 }, "from 10, 1@0, 2@10"},
		"an older config changes nothing": {func(s *scene) { s.Stream.Model, s.ConfigReadAt = ball(3, 2), noon.Add(-time.Hour) }, "from 10"},
		"a lower size limit is an epoch":  {func(s *scene) { s.Topics.Output.MaxBatchBytes /= 2 }, "from 10, 1@0, 1@10"},
		"Redis forgot a change of model": {func(s *scene) {
			s.Stream.Model, s.committed.Models = ball(3, 2), append(s.committed.Models, s.model(15, ball(3, 2)))
		}, "from 10, 1@0, 2@15"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			row.change(s)
			if got := describe(s.plan()); got != row.want {
				t.Errorf("got  %s\nwant %s", got, row.want)
			}
		})
	}
}

func TestARuleThatAnotherReleaseChose(t *testing.T) {
	theirs := learner.ResolvedRule{Spec: rule.Spec{Type: "coin"}, Layout: 1}
	for name, row := range map[string]struct {
		started time.Duration
		models  int
	}{
		"is replaced by an instance that started later": {time.Hour, 2},
		"is kept by the old half of a rolling restart":  {-time.Hour, 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.saved.Models[0].Rule, s.ConfigReadAt = &theirs, noon.Add(row.started)
			s.saved = s.plan().Checkpoint
			history := s.saved.Models
			if len(history) != row.models || history[0].Rule.Type != "coin" || (history.Last().Rule.Type == "coin") != (row.models == 1) {
				t.Fatalf("got %+v", history)
			}
			if s.plan().HistoryChanged {
				t.Error("the next takeover changes the history again")
			}
		})
	}
}

func TestAReplayMayDifferFromAnotherBuild(t *testing.T) {
	s := newScene(t)
	s.saved.Build, s.Tails[stream.Points] = "another", tail(10, 10)
	plan := s.plan()
	plan.Replay.Cursors[stream.Points].Add(10, 0)
	done, err := plan.Replay.AdvanceTo(11, 0)
	want := checkpoint.Output{Topic: "s.points (first)", End: 10, Checksum: 1234}
	if got := plan.Checkpoint.Outputs[stream.Points]; !done || err != nil || got != want || !slices.Equal(plan.Replay.Waived, []string{"s.points"}) {
		t.Errorf("got %t, %v, at %+v, with %v waived", done, err, got, plan.Replay.Waived)
	}
}

func TestWhichSnapshotsAreUsed(t *testing.T) {
	type manifest = snapshot.Manifest
	for name, row := range map[string]struct {
		change func(*scene, *manifest)
		used   bool
	}{
		"after a flush":               {func(s *scene, _ *manifest) { s.flushRedis() }, true},
		"though the input is gone":    {func(s *scene, _ *manifest) { s.flushRedis(); s.InputStart = 25 }, true},
		"from before a command":       {func(s *scene, _ *manifest) { s.flushRedis(); s.committed.Edits++ }, false},
		"of another stream":           {func(s *scene, m *manifest) { s.flushRedis(); m.Stream = "other" }, false},
		"of another input":            {func(s *scene, m *manifest) { s.flushRedis(); m.Input = "other" }, true},
		"of other topics altogether":  {func(s *scene, m *manifest) { s.flushRedis(); m.Input, m.Points = "other", "other" }, false},
		"for an expired checkpoint":   {func(s *scene, _ *manifest) { s.InputStart = 20 }, true},
		"expired like the checkpoint": {func(s *scene, _ *manifest) { s.InputStart = 21 }, false},
	} {
		s := newScene(t)
		m := &manifest{Stream: "s", Input: s.saved.Input, Points: s.saved.Outputs[stream.Points].Topic, Snapshot: checkpoint.Snapshot{Offset: 20}}
		if row.change(s, m); UseSnapshot(s.facts(), m) != row.used {
			t.Errorf("%s: used is %t", name, !row.used)
		}
	}
}
