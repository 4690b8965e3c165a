package kafkaio

import (
	"context"
	"time"
)

// rangeWait only sets how often a reader at the end of a partition asks again:
// a new record ends the wait.
const rangeWait = 5 * time.Second

// ReadRange passes visit the records of a partition from one offset up to, but
// not including, another. It waits for those that are not written yet. The
// records are valid only during the call of visit. A fetch that fails is tried
// again for as long as patience.
func (c *Client) ReadRange(ctx context.Context, p Partition, from, to int64, patience time.Duration, visit func([]Record) error) error {
	for from < to {
		fetched, err := c.fetchWithRetries(ctx, p, from, patience)
		if err != nil {
			return err
		}
		records := fetched.Records
		for len(records) > 0 && records[len(records)-1].Offset >= to {
			records = records[:len(records)-1]
		}
		if len(records) > 0 {
			err = visit(records)
		}
		from = fetched.Next
		fetched.Release()
		if err != nil {
			return err
		}
	}
	return nil
}

// FetchPatiently is [Client.Fetch] for a command: it tries again while the brokers are away.
func (c *Client) FetchPatiently(ctx context.Context, p Partition, offset int64) (*Fetched, error) {
	return c.fetchWithRetries(ctx, p, offset, followPatience)
}

func (c *Client) fetchWithRetries(ctx context.Context, p Partition, offset int64, patience time.Duration) (fetched *Fetched, err error) {
	err = Retry(ctx, patience, func() (err error) {
		fetched, err = c.Fetch(ctx, p, offset, rangeWait)
		return err
	})
	return fetched, err
}
