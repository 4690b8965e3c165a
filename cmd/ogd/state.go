package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/ogd/ogd/cmd/ogd/internal/check"
	"github.com/ogd/ogd/cmd/ogd/internal/state"
)

func stateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "state",
		Short: "Back up, restore, move or repair a stream's keys",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usageError(errors.New("state needs a command: export, import, rehome or resume"))
		},
	}
	var partitions []int
	resume := withTool(&cobra.Command{
		Use:   "resume",
		Short: "Let stopped partitions go on, accepting the loss",
		Long: `Resume restarts the partitions that have stopped, and names what each has lost.
Keys keep their stored state where it is sound; the others come from the last
snapshot, or start again. The service may be running.
"ogd check" shows why each stopped.`,
		Args: cobra.NoArgs,
	}, func(cmd *cobra.Command, tool *state.Tool, _ string) error {
		return tool.Resume(cmd.Context(), partitions)
	})
	resume.Flags().IntSliceVar(&partitions, "partition", nil, "resume only these `PARTITIONS`, as 0,3")

	cmd.AddCommand(
		withTool(&cobra.Command{
			Use:   "export [FILE]",
			Short: "Write a backup to FILE or stdout",
			Long: `Export writes every key with its partition's checkpoint, as JSON Lines. The stream
may be running: each partition in turn is copied to a temporary file, which lies
beside FILE, or in TMPDIR for stdout.`,
			Example: "  ogd state export --stream routing routing.jsonl",
			Args:    cobra.MaximumNArgs(1),
		}, exportState),
		withTool(&cobra.Command{
			Use:   "import [FILE]",
			Short: "Read a backup from FILE or stdin into a stopped stream",
			Long: `On the input that the backup came from, import restores the checkpoints, and the
service then replays what has happened since. On another input it adds the keys,
in place of any of the same name. It checks the whole file before it writes.`,
			Example: "  ogd state import --stream routing routing.jsonl",
			Args:    cobra.MaximumNArgs(1),
		}, importState),
		withTool(&cobra.Command{
			Use:   "rehome",
			Short: "Let each key of a stopped stream join the partition where it next appears",
			Long: `Rehome is for after the input's partition count, or the producers' partitioner,
has changed. It also adds partitions to the output topics. Let the service catch up
before the change: an old event would make the old partition its key's home again.`,
			Args: cobra.NoArgs,
		}, func(cmd *cobra.Command, tool *state.Tool, _ string) error { return tool.Rehome(cmd.Context()) }),
		resume,
	)
	return cmd
}

// withTool makes cmd run with the tool for its stream, and its file.
func withTool(cmd *cobra.Command, run func(cmd *cobra.Command, tool *state.Tool, file string) error) *cobra.Command {
	return onStream(cmd, func(cmd *cobra.Command, args []string, t target) error {
		if err := check.Redis(cmd.Context(), t.Store); err != nil {
			return err
		}
		// A backup must be possible while Kafka is away.
		if cmd.Name() != "export" {
			if err := check.Kafka(cmd.Context(), t.Kafka); err != nil {
				return err
			}
		}
		return run(cmd, &state.Tool{
			Stream: t.stream, Stored: t.Store.Stream(t.stream.Name),
			Kafka: t.Kafka, KafkaConfig: t.config.Kafka, Report: cmd.OutOrStdout(),
		}, fileArgument(args))
	})
}
