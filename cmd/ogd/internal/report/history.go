package report

import (
	"cmp"
	"math"
	"slices"
	"strconv"
)

const (
	// maxSamples bounds a History. It is about one sample for every three
	// pixels of a chart.
	maxSamples = 256
	// maxCoordinates is how many of a point's coordinates a sample keeps.
	maxCoordinates = 32
)

// Sample is a key's standing after one of its events. NaN marks a figure
// that does not apply.
type Sample struct {
	// Event counts the key's events from 1.
	Event int64
	// Losses counts the events so far that had a loss, and Loss is their sum.
	Losses int64
	Loss   float64
	// Baselines holds the like sum for each of Report.Baselines, or nothing.
	Baselines     []float64
	Regret, Bound float64
	// Point is the key's point, and Names its coordinates' names, if any.
	Point []float64
	Names []string
}

// History holds evenly spaced samples of one key, in bounded memory however
// long the run and however large the point. The zero value is ready for use.
type History struct {
	samples []sample
	// halvings is how often the samples were thinned: they are 2^halvings
	// events apart.
	halvings int
}

// sample is a Sample whose point is cut down to its largest coordinates.
type sample struct {
	Sample
	dimension int
	largest   []coordinate
}

type coordinate struct {
	index int
	name  string
	value float64
}

// Due reports whether the history wants a sample after the key's nth event.
// Regret costs more than a step, so ask before building one.
func (h *History) Due(n int64) bool { return (n-1)&(1<<h.halvings-1) == 0 }

// Add copies s into the history. Call it whenever Due says so, and once more
// after the key's last event.
func (h *History) Add(s Sample) {
	if n := len(h.samples); n > 0 && h.samples[n-1].Event == s.Event {
		h.samples = h.samples[:n-1]
	}
	if len(h.samples) >= maxSamples {
		h.halvings++
		h.samples = slices.DeleteFunc(h.samples, func(old sample) bool { return !h.Due(old.Event) })
	}
	kept := sample{Sample: s, dimension: len(s.Point), largest: largest(s.Point, s.Names)}
	kept.Baselines, kept.Point, kept.Names = slices.Clone(s.Baselines), nil, nil
	h.samples = append(h.samples, kept)
}

// largest returns the coordinates of greatest magnitude, greatest first.
func largest(point []float64, names []string) []coordinate {
	top := make([]coordinate, 0, min(len(point), maxCoordinates)+1)
	for i, value := range point {
		if len(top) == maxCoordinates && math.Abs(value) <= math.Abs(top[maxCoordinates-1].value) {
			continue
		}
		c := coordinate{index: i, value: value}
		at, _ := slices.BinarySearchFunc(top, c, func(a, b coordinate) int {
			return cmp.Or(cmp.Compare(math.Abs(b.value), math.Abs(a.value)), cmp.Compare(a.index, b.index))
		})
		top = slices.Insert(top, at, c)
		top = top[:min(len(top), maxCoordinates)]
	}
	for i := range top {
		if names != nil {
			top[i].name = names[top[i].index]
		} else {
			top[i].name = "x[" + strconv.Itoa(top[i].index) + "]"
		}
	}
	return top
}
