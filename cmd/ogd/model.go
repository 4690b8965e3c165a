package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/ogd/ogd/internal/config"
	"github.com/ogd/ogd/internal/stream"
	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/set"
)

// modelFlags describe a model by a config, by flags, or by flags over a config.
type modelFlags struct {
	configFlags
	// picked is the config's stream, once model has read it.
	picked          stream.Config
	loss, set, rule string
	maxMove         string
	coordinates     []string
	sparse, shared  bool
}

func (f *modelFlags) register(cmd *cobra.Command) {
	f.configFlags.register(cmd)
	f.registerStream(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.loss, "loss", "", "the loss's `TYPE` and settings, such as squared or pinball,quantile=0.95")
	flags.StringVar(&f.set, "set", "", "the set's `TYPE` and settings, such as simplex or box,lower=0,upper=1")
	flags.StringVar(&f.rule, "rule", "", "the rule's `TYPE` and settings, such as tracking or constant,rate=0.05")
	flags.StringVar(&f.maxMove, "max-move", "", "the `LIMIT` on how far a step moves a coordinate, such as 0.05, [1,5] or {eu: 0.1}")
	flags.StringSliceVar(&f.coordinates, "coordinates", nil, "the `NAMES` of the coordinates or options, as A,B")
	flags.BoolVar(&f.shared, "shared", false, "for many small keys: all of them also learn one common model, on which a new key leans")
	flags.BoolVar(&f.sparse, "sparse", false, "for open vocabularies: a row costs only the features that it has")
}

// usesConfig reports whether to read a config. If flags describe the model, a
// config is read only when it was asked for.
func (f *modelFlags) usesConfig() bool {
	if f.file != "" || f.stream != "" {
		return true
	}
	if f.loss != "" || f.set != "" || f.rule != "" || f.sparse {
		return false
	}
	_, err := os.Stat(f.path())
	return f.path() != defaultConfigFile || !errors.Is(err, fs.ErrNotExist)
}

// model returns a valid model, in which the given features are categorical too.
func (f *modelFlags) model(categorical []string) (model learner.Spec, err error) {
	if f.usesConfig() {
		cfg, err := f.loadWith(config.LoadStreams)
		if err != nil {
			return model, err
		}
		if f.picked, err = f.pick(cfg); err != nil {
			return model, err
		}
		model = f.picked.Model
	}
	if err := errors.Join(
		override("--loss", f.loss, &model.Loss),
		override("--set", f.set, &model.Set),
		override("--rule", f.rule, &model.Rule),
	); err != nil {
		return model, usageError(err)
	}
	if f.maxMove != "" {
		if err := yaml.Unmarshal([]byte(f.maxMove), &model.MaxMove); err != nil || model.MaxMove == nil {
			return model, usageError(fmt.Errorf("--max-move is %q; give a number, a list such as [1,5], or numbers by name such as {eu: 0.1}", f.maxMove))
		}
	}
	if f.coordinates != nil {
		model.Coordinates, model.Dimension = f.coordinates, 0
	}
	if model.Set == nil && learnsFromOutcomes(model) {
		model.Set = &set.Spec{Type: "simplex"}
	}
	model.Sparse, model.Shared = model.Sparse || f.sparse, model.Shared || f.shared
	for _, name := range categorical {
		if !slices.Contains(model.Categorical, name) {
			model.Categorical = append(model.Categorical, name)
		}
	}
	if _, err := learner.NewModel(model); err != nil {
		return model, usageError(fmt.Errorf("%w (flags take settings as TYPE,name=value)", err))
	}
	return model, nil
}

// usualSettings fill in a type's required setting when a flag gives only the type.
var usualSettings = map[string]string{"ball": ",radius=1", "l1_ball": ",radius=1", "huber": ",delta=1", "pinball": ",quantile=0.5"}

// override replaces a spec by the one that a flag gives, if it gives one.
func override[Spec any](flag, value string, spec **Spec) error {
	if value == "" {
		return nil
	}
	*spec = new(Spec)
	return config.ParseFlag(flag, value+usualSettings[value], *spec)
}
