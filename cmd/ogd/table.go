package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ogd/ogd/cmd/ogd/internal/eventfile"
	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/loss"
)

// tableFlags say what the columns of a CSV or TSV file mean.
type tableFlags struct{ eventfile.Options }

func (f *tableFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.Label, "label", "", "CSV: the `COLUMN` to predict (default \"label\")")
	flags.StringVar(&f.Key, "key", "", "CSV: the `COLUMN` that names each row's learner (default \"key\", if there is one)")
	flags.StringVar(&f.Weight, "weight", "", "CSV: the `COLUMN` that weights each row's loss")
	flags.StringSliceVar(&f.Ignore, "ignore", nil, "CSV: `COLUMNS` to leave out, as A,B")
	flags.StringSliceVar(&f.Categorical, "categorical", nil, "`COLUMNS` whose values are categories, as A,B")
	flags.Func("decimal", "CSV: the decimal `MARK`, . or , (default: as the numbers show)", func(mark string) error {
		if mark != "." && mark != "," {
			return errors.New("the decimal mark is . or ,")
		}
		f.Decimal = mark[0]
		return nil
	})
	// The space in "A, B" would become part of a category's name.
	cmd.PreRun = func(*cobra.Command, []string) {
		for i, name := range f.Categorical {
			f.Categorical[i] = strings.TrimSpace(name)
		}
	}
}

// options returns how to read a table for a valid model.
func (f *tableFlags) options(model learner.Spec) eventfile.Options {
	opts := f.Options
	opts.Categorical = append(opts.Categorical, model.Categorical...)
	dimension, names := model.Shape()
	opts.Coordinates, opts.Positional = names, dimension > 0 && names == nil
	if l, _ := loss.New(model.Loss); l != nil {
		opts.Features, opts.NeedsLabel = true, l.NeedsLabel()
	}
	return opts
}

// tableError makes a mismatch of flags and file a usage error.
func tableError(err error) error {
	if errors.As(err, new(*eventfile.UsageError)) {
		return usageError(err)
	}
	return err
}
