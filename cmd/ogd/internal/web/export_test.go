package web

import (
	"log/slog"
	"maps"
	"slices"
)

// Routes returns the patterns that the handler serves.
func Routes() (open, guarded []string) {
	return slices.Collect(maps.Keys(openRoutes(nil, nil, slog.Default()))), slices.Collect(maps.Keys(guardedRoutes(nil)))
}
