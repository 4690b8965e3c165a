package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/ogd/ogd/cmd/ogd/internal/check"
	"github.com/ogd/ogd/cmd/ogd/internal/query"
)

const getTimeout = 10 * time.Second

func getCommand() *cobra.Command {
	return onStream(&cobra.Command{
		Use:   "get KEY",
		Short: "Show a key's point, loss and regret",
		Long: `Print a key's status as one line of JSON. It comes from the last checkpoint in
Redis, so it is about a second behind the stream and needs no running instance.`,
		Example: `  ogd get checkout
  ogd get --stream routing checkout | jq .point`,
		Args:              oneArgument("get takes one key; quote it if it has spaces"),
		ValidArgsFunction: cobra.NoFileCompletions,
	}, printKey)
}

func printKey(cmd *cobra.Command, args []string, t target) error {
	ctx, cancel := context.WithTimeout(cmd.Context(), getTimeout)
	defer cancel()
	if err := check.Redis(ctx, t.Store); err != nil {
		return err
	}
	status, err := query.New(t.Store, nil, t.config.Streams).Key(ctx, t.stream.Name, args[0])
	if errors.Is(err, query.ErrNoKey) {
		return fmt.Errorf("%w; a key appears about a second after the service accepts its first event", err)
	}
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetEscapeHTML(false)
	return encoder.Encode(status)
}
