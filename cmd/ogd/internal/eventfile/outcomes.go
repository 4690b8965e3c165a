package eventfile

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ogd/ogd/internal/spelling"
	"github.com/ogd/ogd/learner"
)

// OutcomeColumns are the columns of a log of decisions. Each defaults to the column
// with the name of its field in an event, which for Cost is "loss".
type OutcomeColumns struct{ Chosen, Reward, Cost, Probability string }

const needsOutcomeRule = "a rule that learns from outcomes: --rule arms to find the best option, or --rule balance to spread load"

// assignOutcomes finds the columns of a log of decisions, or makes sure that the table is none.
func (h *header) assignOutcomes(opts *Options) error {
	has := func(name string) bool { i, ok := h.find(name); return ok && h.columns[i].role == coordinate }
	switch named := opts.OutcomeColumns; {
	case !opts.Outcomes && named != OutcomeColumns{}:
		return usagef("--chosen, --reward, --cost and --probability need %s", needsOutcomeRule)
	case !opts.Outcomes && !opts.Features && len(opts.Coordinates) == 0 && has("chosen") && (has("reward") || has("loss")):
		return usagef("a table with a chosen option and its outcome needs %s", needsOutcomeRule)
	case !opts.Outcomes:
		return nil
	case opts.Label != "":
		return usagef("--label is for a model with a loss: name the outcome with --reward if more is better, or --cost if less is")
	case named.Reward != "" && named.Cost != "":
		return usagef("an outcome is a reward or a cost: keep one of --reward and --cost")
	}
	err := cmp.Or(
		h.assign("--chosen", chosen, opts.Chosen),
		h.assign("--reward", reward, opts.Reward),
		h.assign("--cost", cost, opts.Cost),
		h.assign("--probability", probability, opts.Probability),
	)
	if err != nil {
		return err
	}
	if opts.Probability == "" {
		h.assignIfPresent("probability", probability)
	}
	if opts.Chosen == "" && !h.assignIfPresent("chosen", chosen) {
		return usagef("the rule needs the option that each row used: with --chosen COLUMN, %s", spelling.Hint("", h.names))
	}
	if opts.Reward != "" || opts.Cost != "" {
		return nil
	}
	if has("reward") && has("loss") {
		return usagef("there is a reward and also a loss: leave one out with --ignore")
	}
	if !h.assignIfPresent("reward", reward) && !h.assignIfPresent("loss", cost) {
		return usagef("the rule needs each row's outcome: with --reward COLUMN if more is better, or --cost COLUMN if less is, %s", spelling.Hint("", h.names))
	}
	return nil
}

// option reads the cell of the chosen option. A whole number is a position, unless
// the model has an option of that name or has yet to be given any.
func (t *table) option(c *cell, col *column, b *batch) (learner.Option, error) {
	if len(c.text) == 0 {
		return learner.Option{}, fmt.Errorf("the chosen option, in column %.40q, is missing", col.name)
	}
	if c.plain && c.value >= 0 && c.value <= math.MaxInt32 && c.value == math.Trunc(c.value) {
		if names := t.opts.Coordinates; t.opts.Positional || len(names) > 0 && !slices.Contains(names, view(c.text)) {
			return learner.OptionAt(int(c.value)), nil
		}
	}
	return learner.Option{Name: view(b.keep(c.text))}, nil
}
