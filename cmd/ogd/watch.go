package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/ogd/ogd/cmd/ogd/internal/check"
	"github.com/ogd/ogd/cmd/ogd/internal/feed"
)

func watchCommand() *cobra.Command {
	var options feed.WatchOptions
	cmd := onStream(&cobra.Command{
		Use:   "watch",
		Short: "Print a stream's points, or its rejected events, as they come",
		Long: `Watch prints the points that the output topic holds, then each new one, as JSON
Lines whatever the stream's format. Each key's points are in order. It joins no
consumer group and changes nothing.

With --rejected it prints dead letters, each with its cause and the original event.
"ogd send" takes those lines back, mended or not. Use --to-end for that: an event
that is rejected again would otherwise go round for ever.`,
		Example: `  ogd watch --key checkout --from end
  ogd watch --to-end > points.jsonl
  ogd watch --rejected --to-end > rejected.jsonl   # mend them, then:
  ogd send rejected.jsonl`,
		Args: cobra.NoArgs,
	}, func(cmd *cobra.Command, _ []string, t target) error {
		if options.SkipOld && options.SkipNew {
			return usageError(errors.New("--from end with --to-end leaves nothing to print"))
		}
		if err := check.Kafka(cmd.Context(), t.Kafka); err != nil {
			return err
		}
		return feed.Watch(cmd.Context(), t.Kafka, t.stream, options, cmd.OutOrStdout(), cmd.ErrOrStderr())
	})
	cmd.Flags().BoolVar(&options.Rejected, "rejected", false, "print rejected events in place of points")
	cmd.Flags().StringArrayVarP(&options.Keys, "key", "k", nil, "print only this `KEY`; may be repeated")
	cmd.Flags().BoolVarP(&options.SkipNew, "to-end", "e", false, "stop at the present end of the topic")
	cmd.Flags().Func("from", "`WHERE` to start: beginning (the default) or end", func(where string) error {
		if options.SkipOld = where == "end"; !options.SkipOld && where != "beginning" {
			return errors.New("use beginning or end")
		}
		return nil
	})
	return cmd
}
