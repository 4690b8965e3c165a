package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/ogd/ogd/cmd/ogd/internal/demo"
)

func demoCommand() *cobra.Command {
	var (
		flags   configFlags
		options demo.Options
	)
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch it learn, with nothing to install",
		Long: `Demo starts a Kafka broker, a Redis and the service in one process, on loopback,
and feeds them three jobs: a traffic split that learns from each simulated
request's latency, an A/B test, and a blend of real opinion polls. It ends with
each key's results beside those of equal shares, and leaves nothing behind.

With --config it runs only the producers, against that config's servers. They
write to the streams demo-traffic, demo-abtest and demo-polls, and to no other.`,
		Example: `  ogd demo
  ogd demo --for 0
  ogd demo --config deploy/ogd.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if options.Duration < 0 {
				return usageError(fmt.Errorf("--for is %v: give a time such as 30s, or 0 to go on until Ctrl-C", options.Duration))
			}
			// A closed pipe becomes an error, so that the broker's files are still removed.
			signal.Ignore(syscall.SIGPIPE)
			options.Out = cmd.OutOrStdout()
			options.Log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn}))
			if flags.file == "" {
				return demo.Run(cmd.Context(), options)
			}
			cfg, err := flags.load()
			if err != nil {
				return err
			}
			if err = demo.Feed(cmd.Context(), cfg, options); errors.Is(err, demo.ErrStreams) {
				return usageError(err)
			}
			return err
		},
	}
	cmd.Flags().DurationVar(&options.Duration, "for", 15*time.Second, "how long to run; 0 is until Ctrl-C")
	// Unlike other commands, the demo must not pick up $OGD_CONFIG or ogd.yaml by itself.
	cmd.Flags().StringVarP(&flags.file, "config", "c", "", "feed the service of this config `FILE`, and start no servers")
	return cmd
}
