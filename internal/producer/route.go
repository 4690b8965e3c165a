package producer

import (
	"context"
	"fmt"

	"github.com/segmentio/kafka-go"
)

// maxRoutes bounds the keys whose partitions are remembered.
const maxRoutes = 1 << 18

// Homes returns the partition where each key lives, or a negative number for a
// key that is new.
type Homes func(ctx context.Context, keys []string) ([]int, error)

// router sends a known key to its home, and a new one where Java clients do.
type router struct {
	homes      Homes
	partitions []int // 0, 1, 2 and so on
	routes     map[string]int
}

func newRouter(homes Homes, partitions int) *router {
	r := &router{homes: homes, routes: map[string]int{}}
	for index := range partitions {
		r.partitions = append(r.partitions, index)
	}
	return r
}

// split sorts entries by partition, and keeps their order within each.
func (r *router) split(ctx context.Context, entries []entry) ([][]entry, error) {
	if err := r.learn(ctx, entries); err != nil {
		return nil, err
	}
	shares := make([][]entry, len(r.partitions))
	for _, e := range entries {
		index := r.routes[string(e.key)]
		shares[index] = append(shares[index], e)
	}
	return shares, nil
}

func (r *router) learn(ctx context.Context, entries []entry) error {
	if len(r.routes) > maxRoutes {
		clear(r.routes)
	}
	var unknown []string
	for _, e := range entries {
		if _, ok := r.routes[string(e.key)]; !ok {
			key := string(e.key)
			r.routes[key] = kafka.Murmur2Balancer{Consistent: true}.Balance(kafka.Message{Key: e.key}, r.partitions...)
			unknown = append(unknown, key)
		}
	}
	if r.homes == nil || len(unknown) == 0 {
		return nil
	}
	homes, err := r.homes(ctx, unknown)
	if err != nil {
		clear(r.routes)
		return fmt.Errorf("looking up the keys' home partitions: %w", err)
	}
	for i, home := range homes {
		if home >= 0 && home < len(r.partitions) {
			r.routes[unknown[i]] = home
		}
	}
	return nil
}
