package stream

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/ogd/ogd/internal/kafkaio"
	"github.com/ogd/ogd/store"
)

// HomesFromPoints makes a partition the home of the keys that it has published points
// for, from an offset of the points topic on. A key that has a home keeps it.
func HomesFromPoints(ctx context.Context, kafka *kafkaio.Client, stored store.Stream, t Topics, index int, from int64, patience time.Duration) error {
	points := kafkaio.Partition{Topic: t.Output.Name, Index: index}
	var end int64
	err := kafkaio.Retry(ctx, patience, func() (err error) {
		_, end, err = kafka.Offsets(ctx, points)
		return err
	})
	if err != nil {
		return err
	}
	return Scan(ctx, kafka, points, from, end, patience, func(records []kafkaio.Record) error {
		keys := map[string]bool{}
		for _, r := range records {
			if r.Header(HeaderOffset) != nil {
				keys[string(r.Key)] = true
			}
		}
		_, err := stored.AssignHomes(ctx, slices.Collect(maps.Keys(keys)), index, t.Input.Partitions)
		return err
	})
}
