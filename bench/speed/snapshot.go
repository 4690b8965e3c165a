package main

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"
)

// measureSnapshot gives the cost of the dearest snapshot: a new owner's, which copies
// every key and deletes an earlier copy of the same size. It includes the owner's start.
func measureSnapshot(l *lab) (figures []figure, err error) {
	const defaultInterval = 10 * time.Minute
	err = l.try(l.manyKeys(1_000_000).with(func(j *job) { j.snapshotEvery = time.Second }), func(t *trial) error {
		if _, _, err := t.serve(t.keys); err != nil {
			return err
		}
		time.Sleep(checkpointWait)
		if err := t.awaitSnapshots(time.Time{}); err != nil {
			return err
		}
		t.process.stop()
		redisBefore := t.redisCPU()
		started, _, err := t.serve(joinEvents)
		if err == nil {
			err = t.awaitSnapshots(started)
		}
		if err != nil {
			return err
		}
		wall, redisCPU := time.Since(started), t.redisCPU()-redisBefore
		cpu, err := t.process.cpu()
		if err != nil {
			return err
		}
		figures = []figure{
			measured("time", wall.Seconds(), "s"), measured("CPU", cpu.Seconds(), "s"), measured("Redis's CPU", redisCPU, "s"),
			measured("CPU of both, at the default interval", 100*(cpu.Seconds()+redisCPU)/defaultInterval.Seconds(), "% of a core").atMost(10),
		}
		t.process.stop()
		if err := t.redis.FlushAll(t.ctx).Err(); err != nil {
			return err
		}
		started, done, err := t.serve(joinEvents)
		figures = append(figures, measured("restore, until all partitions answer", done.at.Sub(started).Seconds(), "s"))
		return err
	})
	return figures, err
}

// awaitSnapshots waits until each partition has a snapshot of all that it has saved,
// which was taken after a given time.
func (t *trial) awaitSnapshots(after time.Time) error {
	return t.process.await(t.ctx, func() (bool, error) {
		for index := range t.partitions {
			position := t.redis.HGet(t.ctx, fmt.Sprintf("ogd:{%s:%d}", t.stream, index), "position").Val()
			var c struct {
				Offset   int64
				Snapshot struct {
					Offset  int64
					TakenAt time.Time `json:"taken_at"`
				}
			}
			const headerBytes = 5 // a format and a checksum, before the JSON
			err := json.Unmarshal([]byte(position[min(len(position), headerBytes):]), &c)
			if err != nil || c.Snapshot.Offset < c.Offset || c.Snapshot.TakenAt.Before(after) {
				return false, nil
			}
		}
		return true, nil
	})
}

// redisCPU is the seconds that Redis has used so far.
func (t *trial) redisCPU() (seconds float64) {
	info := t.redis.InfoMap(t.ctx, "cpu")
	for _, name := range []string{"used_cpu_user", "used_cpu_sys"} {
		used, _ := strconv.ParseFloat(info.Item("CPU", name), 64) // 0 if the server does not say
		seconds += used
	}
	return seconds
}
