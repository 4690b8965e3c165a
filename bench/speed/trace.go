package main

import (
	"fmt"
	"math"

	"github.com/ogd/ogd/internal/kafkaio"
)

// trace holds a number for each output, by partition, that stands for its round,
// input offset and point. It is no hash, as programs may round differently.
type trace [][]float64

// tolerance is far above rounding and far below any step.
const tolerance = 1e-9

// readTrace reads the outputs, and checks that each event has exactly one answer.
func (t *trial) readTrace() (trace, error) {
	result, last := make(trace, t.partitions), make([]int64, t.partitions)
	points, rejected := 0, 0
	err := t.readAll(t.output, func(p kafkaio.Partition, records []kafkaio.Record) error {
		for _, r := range records {
			output, err := t.format.DecodeOutput(r.Value)
			if err != nil {
				return err
			}
			if output.Key != string(r.Key) || len(result[p.Index]) > 0 && output.Offset <= last[p.Index] {
				return fmt.Errorf("%s offset %d is repeated, out of order or under the wrong key", p, r.Offset)
			}
			sum := float64(output.Round + output.Offset - r.Offset)
			for i, x := range output.Point.Values {
				sum += x * (1 + 1/float64(i+1))
			}
			result[p.Index], last[p.Index] = append(result[p.Index], sum), output.Offset
		}
		points += len(records)
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = t.readAll(t.rejected, func(_ kafkaio.Partition, records []kafkaio.Record) error {
		rejected += len(records)
		return nil
	})
	bad := 0
	if t.badEvery > 0 {
		bad = t.loader.made / t.badEvery
	}
	if err == nil && (rejected != bad || points != t.loader.made-bad) {
		err = fmt.Errorf("%d events, %d of them bad, gave %d points and %d dead letters", t.loader.made, bad, points, rejected)
	}
	return result, err
}

func (t *trial) readAll(topic string, handle kafkaio.Handler) error {
	follower, err := kafkaio.NewFollower(t.ctx, t.kafka, topic, kafkaio.Span{SkipNew: true})
	if err != nil {
		return err
	}
	return follower.Run(t.ctx, handle)
}

// agree reports the first output on which programs given the same events differ.
func agree(costs ...cost) error {
	for _, other := range costs[1:] {
		for index, outputs := range costs[0].trace {
			if len(outputs) != len(other.trace[index]) {
				return fmt.Errorf("partition %d has %d outputs in one run and %d in another", index, len(outputs), len(other.trace[index]))
			}
			for offset, want := range outputs {
				if got := other.trace[index][offset]; !(math.Abs(got-want) <= tolerance) {
					return fmt.Errorf("the outputs differ at partition %d, offset %d", index, offset)
				}
			}
		}
	}
	return nil
}
