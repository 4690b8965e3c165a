package main

import (
	"github.com/spf13/cobra"

	"github.com/ogd/ogd/cmd/ogd/internal/service"
	"github.com/ogd/ogd/consumer"
	"github.com/ogd/ogd/internal/config"
)

// target is the stream that a command works on. Its clients connect when first
// used, so a command needs only the servers that it calls.
type target struct {
	service.Clients
	config *config.Config
	stream consumer.Stream
}

// onStream gives cmd the flags --config and --stream, and has it run on the
// stream that they choose.
func onStream(cmd *cobra.Command, run func(cmd *cobra.Command, args []string, t target) error) *cobra.Command {
	var flags configFlags
	flags.register(cmd)
	flags.registerStream(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var t target
		if t.config, err = flags.load(); err != nil {
			return err
		}
		if t.stream, err = flags.pick(t.config); err != nil {
			return err
		}
		if t.Clients, err = service.Connect(t.config, nil); err != nil {
			return usageError(err)
		}
		defer t.Close()
		return run(cmd, args, t)
	}
	return cmd
}
