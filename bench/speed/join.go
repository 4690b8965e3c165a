package main

import (
	"fmt"
	"strconv"

	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/learner"
)

// requests describes a workload of predictions, one a millisecond.
type requests struct {
	// window is how many fit in a join's window, and is 0 in any other workload.
	window int
	// labelled gives each a label about half a window later. With bare, that
	// carries no features, and so needs a join.
	labelled, bare bool
}

// nextOfRequests returns the next prediction or label, and the number of its key.
func (g *generator) nextOfRequests() (e *event.Event, keyIndex int) {
	f, number, isLabel := g.feedback(), g.made, false
	if lag := g.requests.window / 2; g.requests.labelled && number >= lag {
		number, isLabel = lag+(g.made-lag)/2, (g.made-lag)%2 == 1
	}
	e = &event.Event{Op: event.Predict, Time: event.UnixMilli(1_700_000_000_000 + int64(number)), Feedback: learner.Feedback{Features: f.Features}}
	if isLabel {
		// An odd multiplier shuffles the labels within blocks of up to half a window.
		block := 1
		for 4*block <= g.requests.window {
			block *= 2
		}
		number -= g.requests.window / 2
		number = number - number%block + number*40503%block
		if e.Op, e.Feedback = event.Step, f; g.requests.bare {
			e.Features = learner.Vector{}
		}
	}
	e.ID = event.ID{Text: "request-" + strconv.Itoa(number)}
	return e, int(uint64(number)*0x9e3779b97f4a7c15>>32) % g.keys
}

func compareJoin(l *lab) ([]figure, error) {
	const model = "loss: {type: logistic}"
	window := l.scaled(1_000_000)
	var jobs []job
	var names []string
	for _, keys := range []int{l.scaled(10_000), 1} {
		for _, labelled := range []bool{false, true} {
			unjoined := l.standard().with(func(j *job) {
				j.keys, j.dimension, j.shape, j.model = keys, 8, examples, model
				j.events, j.requests = window, requests{window: window, labelled: labelled}
				if labelled {
					j.events *= 3 // The window is full for the second half.
				}
			})
			jobs = append(jobs, unjoined.with(func(j *job) {
				j.requests.bare, j.model = true, fmt.Sprintf("%s, join: {window: %dms, default: 0}", model, window)
			}), unjoined)
			names = append(names, fmt.Sprintf("keys %d, labels %v", keys, labelled))
		}
	}
	return l.compare(jobs, func(c []cost) (figures []figure) {
		for i, name := range names {
			joined, unjoined := c[2*i], c[2*i+1]
			figures = append(figures, joined.cpu(name+", joined"), unjoined.cpu(name+", unjoined"), joined.rate(name+", joined"), unjoined.rate(name+", unjoined"),
				joined.peak(name+", joined"), cpuRatio(name+", joined to unjoined", joined, unjoined).atMost(2))
		}
		return figures
	})
}
