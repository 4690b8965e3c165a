package store

import (
	"context"
	"fmt"
)

func (s Stream) sourcesHash() string { return fmt.Sprintf("ogd:{%s:sources}", s.name) }

// Sources returns what the forwarders have stored of their progress, by source partition.
func (s Stream) Sources(ctx context.Context) (map[string]string, error) {
	progress, err := s.client.HGetAll(ctx, s.sourcesHash()).Result()
	return progress, describe(err)
}

// SaveSources replaces the progress of some source partitions.
func (s Stream) SaveSources(ctx context.Context, progress map[string]string) error {
	return describe(s.client.HSet(ctx, s.sourcesHash(), progress).Err())
}
