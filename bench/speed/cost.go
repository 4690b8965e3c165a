package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// cost is what a job took, once warm.
type cost struct {
	cpuMicroseconds float64 // an event
	eventsPerSecond float64
	// wholeMicroseconds is CPU an event from the start of the process. Work on
	// events that were fetched but not yet answered at the end of the warm-up
	// escapes the other figure, which flatters a program that reads far ahead.
	wholeMicroseconds float64
	peakMB            float64
	// cachedKeyBytes is ogd's own account of a key in its cache.
	cachedKeyBytes float64
	trace          trace
}

type costKey struct {
	job
	round int
}

// costsOf runs each job on a topic that holds all its events beforehand, unless
// an earlier scenario has.
func (l *lab) costsOf(jobs ...job) ([]cost, error) {
	var costs []cost
	for _, j := range jobs {
		key := costKey{j, l.round}
		if _, known := l.costs[key]; !known {
			err := l.try(j, func(t *trial) error {
				c, err := t.cost()
				if err == nil {
					l.costs[key] = c
				}
				return err
			})
			if err != nil {
				return nil, fmt.Errorf("%s: %w", j.program, err)
			}
		}
		costs = append(costs, l.costs[key])
	}
	return costs, nil
}

// cost leaves out the first quarter of the events, and any that create keys.
func (t *trial) cost() (c cost, err error) {
	if err := t.loader.load(t.events); err != nil {
		return c, err
	}
	started := sample{at: time.Now()}
	if err := t.start(); err != nil {
		return c, err
	}
	warmUp := t.events / 4
	if t.everyKeyFirst {
		warmUp = max(warmUp, t.keys+t.keys/4)
	}
	if t.requests.labelled {
		warmUp = t.events / 2
	}
	warm, err := t.await(warmUp)
	if err != nil {
		return c, err
	}
	done, err := t.await(t.events)
	if err != nil {
		return c, err
	}
	if warm.answers > t.events*3/4 {
		warm = started // At a small scale, nearly all is over before the first look.
	}
	c.wholeMicroseconds = done.cpu.Seconds() * 1e6 / float64(done.answers)
	events := float64(done.answers - warm.answers)
	c.cpuMicroseconds = (done.cpu - warm.cpu).Seconds() * 1e6 / events
	c.eventsPerSecond = events / done.at.Sub(warm.at).Seconds()
	if c.peakMB, err = t.process.peakMB(); err != nil {
		return c, err
	}
	if t.program == ogd {
		if c.cachedKeyBytes, err = t.cachedKeyBytes(); err != nil {
			return c, err
		}
	}
	t.process.stop()
	c.trace, err = t.readTrace()
	return c, err
}

func (t *trial) cachedKeyBytes() (float64, error) {
	page, err := t.get("/metrics")
	sum := func(metric string) (total float64) {
		for line := range strings.Lines(string(page)) {
			if strings.HasPrefix(line, metric+"{") {
				value, _ := strconv.ParseFloat(strings.Fields(line)[1], 64)
				total += value
			}
		}
		return total
	}
	return sum("ogd_cache_bytes") / sum("ogd_cache_keys"), err
}
