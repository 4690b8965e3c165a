package replay

import (
	"strings"
	"testing"
	"time"

	"github.com/ogd/ogd/learner"
)

func TestAJoinScoresItsPairsAndNotItsEvents(t *testing.T) {
	opts := supervised("squared")
	opts.Model.Join, opts.Score = &learner.JoinSpec{Window: time.Second, Default: new(0.0)}, true
	run := play(t, `{"op":"predict","id":1,"features":[1],"time":0}
{"op":"predict","id":2,"features":[1],"time":500}
{"id":2,"label":3}
{"id":9,"label":1}
{"op":"predict","id":3,"features":[1],"time":2000}
`, opts)
	var summary strings.Builder
	if err := run.WriteSummary(&summary); err != nil {
		t.Fatal(err)
	}
	k := run.scores.byKey["default"]
	if k.steps != 2 || k.loss != 9 || !strings.Contains(summary.String(), `"pending":1,"joined":1,"defaulted":1,"unmatched":1`) {
		t.Errorf("%d steps lost %v, and the summary is %s", k.steps, k.loss, &summary)
	}
}
