package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// takeover returns the time from starting ogd to its answer to one new event.
// It includes joining the group, which a real broker delays by design.
func (t *trial) takeover() (time.Duration, error) {
	started, done, err := t.serve(1)
	return done.at.Sub(started), err
}

func compareTakeover(l *lab) ([]figure, error) {
	var ms []float64
	for _, keys := range []int{1_000_000, 1000} {
		err := l.try(l.manyKeys(keys), func(t *trial) error {
			if err := t.serveAndStop(t.keys); err != nil {
				return err
			}
			wall, err := t.takeover()
			ms = append(ms, wall.Seconds()*1000)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return []figure{measured("a million keys", ms[0], "ms"), measured("a thousand keys", ms[1], "ms"), ratio("a million to a thousand", ms[0], ms[1]).atMost(2)}, nil
}

func measureRecovery(l *lab) (figures []figure, err error) {
	err = l.try(l.standard(), func(t *trial) error {
		half := t.events / 2
		if err := t.serveAndStop(half); err != nil {
			return err
		}
		// Database 1 keeps the older checkpoints.
		for _, key := range t.redis.Keys(t.ctx, "*").Val() {
			if err := t.redis.Copy(t.ctx, key, key, 1, true).Err(); err != nil {
				return err
			}
		}
		if err := t.serveAndStop(half); err != nil {
			return err
		}
		if err := t.redis.Do(t.ctx, "SWAPDB", 0, 1).Err(); err != nil {
			return err
		}
		figures, err = t.catchUp(half)
		return err
	})
	return figures, err
}

func measureRebuild(l *lab) (figures []figure, err error) {
	err = l.try(l.standard(), func(t *trial) error {
		if err := t.serveAndStop(t.events); err != nil {
			return err
		}
		if err := t.redis.FlushAll(t.ctx).Err(); err != nil {
			return err
		}
		if _, err := t.admin.DeleteTopics(t.ctx, t.stream+".state"); err != nil {
			return err
		}
		figures, err = t.catchUp(t.events)
		return err
	})
	return figures, err
}

// catchUp times a start that must replay so many events before every partition
// answers again, and checks that none is answered twice.
func (t *trial) catchUp(replayed int) ([]figure, error) {
	started, done, err := t.serve(joinEvents)
	if err != nil {
		return nil, err
	}
	t.process.stop()
	_, err = t.readTrace()
	return []figure{
		measured("events replayed", float64(replayed)/1e6, "million"),
		measured("time until all partitions answer", done.at.Sub(started).Seconds(), "s"),
		measured("CPU", done.cpu.Seconds()*1e6/float64(replayed), "µs an event"),
	}, err
}

func measureBackup(l *lab) (figures []figure, err error) {
	err = l.try(l.manyKeys(1_000_000), func(t *trial) error {
		if err := t.serveAndStop(t.keys); err != nil {
			return err
		}
		path := filepath.Join(t.dir, "backup")
		defer os.Remove(path)
		for _, command := range []string{"export", "import"} {
			wall, cpu, err := timed(exec.CommandContext(t.ctx, t.ogd, "state", command, "--config", t.config, path))
			if err != nil {
				return err
			}
			figures = append(figures, measured(command+": time", wall.Seconds(), "s"), measured(command+": CPU", cpu.Seconds()*1e6/float64(t.keys), "µs a key"))
		}
		file, err := os.Stat(path)
		if err != nil {
			return err
		}
		figures = append(figures, measured("size", float64(file.Size())/float64(t.keys), "bytes a key"))
		_, err = t.takeover() // The imported state must serve.
		return err
	})
	return figures, err
}
