package snapshot

import (
	"testing"
	"time"

	"github.com/ogd/ogd/internal/checkpoint"
)

func TestWhenASnapshotIsDue(t *testing.T) {
	type cp = checkpoint.Checkpoint
	now := time.Now()
	for name, row := range map[string]struct {
		change func(*cp, *Schedule)
		due    bool
	}{
		"not yet":                  {func(*cp, *Schedule) {}, false},
		"the interval has passed":  {func(_ *cp, s *Schedule) { s.Every = time.Minute }, true},
		"nothing has changed":      {func(c *cp, s *Schedule) { s.Every, c.Offset = time.Minute, 100 }, false},
		"the first":                {func(c *cp, _ *Schedule) { c.Snapshot = checkpoint.Snapshot{} }, true},
		"nothing to copy":          {func(c *cp, _ *Schedule) { c.Snapshot, c.Offset = checkpoint.Snapshot{}, 0 }, false},
		"after an upgrade":         {func(c *cp, _ *Schedule) { c.Build, c.Offset = "new", 100 }, true},
		"after a command":          {func(c *cp, _ *Schedule) { c.Edits++ }, true},
		"after a change of model":  {func(c *cp, _ *Schedule) { c.Models = make(checkpoint.History, 1) }, true},
		"a short retention":        {func(_ *cp, s *Schedule) { s.Retention = 4 * time.Minute }, true},
		"the input's start is far": {func(_ *cp, s *Schedule) { s.InputStart = 50 }, false},
		"the input's start nears":  {func(_ *cp, s *Schedule) { s.InputStart = 95 }, true},
	} {
		c := &cp{Offset: 110, Snapshot: checkpoint.Snapshot{Topic: "s.state", Offset: 100, TakenAt: now.Add(-time.Minute)}}
		s := Schedule{Every: time.Hour}
		if row.change(c, &s); s.Due(c, now) != row.due {
			t.Errorf("%s: due is %t", name, !row.due)
		}
	}
}
