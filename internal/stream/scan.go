package stream

import (
	"context"
	"time"

	"github.com/ogd/ogd/internal/kafkaio"
)

// Scan passes visit the records of a partition from one offset up to another,
// leaving out any that retention has removed. They are valid only during the
// call of visit. A request that fails is tried again for as long as patience.
func Scan(ctx context.Context, kafka *kafkaio.Client, p kafkaio.Partition, from, to int64, patience time.Duration, visit func([]kafkaio.Record) error) error {
	if from >= to {
		return nil
	}
	var start int64
	err := kafkaio.Retry(ctx, patience, func() (err error) {
		start, _, err = kafka.Offsets(ctx, p)
		return err
	})
	if err != nil {
		return err
	}
	return kafka.ReadRange(ctx, p, max(from, start), to, patience, visit)
}
