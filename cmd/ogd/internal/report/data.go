package report

import (
	"cmp"
	"math"
	"slices"
	"strconv"
)

const (
	// drawnCoordinates is how many coordinates the page draws, one for each
	// colour of its theme. A sample keeps more, so that those that end up
	// largest can be traced back.
	drawnCoordinates = 8
	// lossWindowShare is the part of a run over which the loss is smoothed.
	lossWindowShare = 20
)

// pageData and the types below it are what page.js reads.
type pageData struct {
	Model    string    `json:"model"`
	Events   int64     `json:"events"`
	Rejected int64     `json:"rejected"`
	KeyCount int       `json:"keyCount"`
	Keys     []keyData `json:"keys"`
}

type keyData struct {
	Name      string     `json:"name"`
	Events    []int64    `json:"xs"`
	Loss      []lossLine `json:"loss"`
	Regret    []figure   `json:"regret"`
	Bound     []figure   `json:"bound"`
	Point     []line     `json:"point"`
	Dimension int        `json:"dimension"`
}

type line struct {
	Name   string   `json:"name"`
	Values []figure `json:"values"`
}

type lossLine struct {
	line
	Mean      figure `json:"mean"`
	Reference bool   `json:"reference"`
}

// figure is a number that JSON carries as null when it is not finite.
type figure float64

func (f figure) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(f)) || math.IsInf(float64(f), 0) {
		return []byte("null"), nil
	}
	return strconv.AppendFloat(nil, float64(f), 'g', 12, 64), nil
}

func (r *Report) data() pageData {
	data := pageData{Model: r.Model, Events: r.Events, Rejected: r.Rejected, KeyCount: r.KeyCount, Keys: []keyData{}}
	for _, key := range r.Keys {
		if len(key.History.samples) > 0 {
			data.Keys = append(data.Keys, key.data(r.Baselines))
		}
	}
	return data
}

func (k Key) data(baselines []string) keyData {
	samples := k.History.samples
	last := samples[len(samples)-1]
	data := keyData{Name: k.Name, Point: pointLines(samples), Dimension: last.dimension}
	for _, s := range samples {
		data.Events = append(data.Events, s.Event)
		data.Regret = append(data.Regret, figure(s.Regret))
		data.Bound = append(data.Bound, figure(s.Bound))
	}
	data.Loss = []lossLine{smoothLoss("Learner", samples, func(s sample) float64 { return s.Loss })}
	for i := range last.Baselines {
		baseline := smoothLoss(baselines[i], samples, func(s sample) float64 {
			if len(s.Baselines) == 0 {
				return 0 // The key had no label yet.
			}
			return s.Baselines[i]
		})
		baseline.Reference = true
		data.Loss = append(data.Loss, baseline)
	}
	return data
}

// smoothLoss turns a running sum into a moving mean. A mean from the start
// would hide late changes behind the large losses of the first rounds.
func smoothLoss(name string, samples []sample, sum func(sample) float64) lossLine {
	last := samples[len(samples)-1]
	loss := lossLine{line: line{Name: name}, Mean: figure(sum(last) / float64(last.Losses))}
	window := max(1, len(samples)/lossWindowShare)
	for i, s := range samples {
		total, losses := sum(s), s.Losses
		if i >= window {
			total -= sum(samples[i-window])
			losses -= samples[i-window].Losses
		}
		loss.Values = append(loss.Values, figure(total/float64(losses)))
	}
	return loss
}

// pointLines traces the coordinates that end up largest, in the point's order.
// A line has a gap where a sample did not keep its coordinate.
func pointLines(samples []sample) []line {
	final := samples[len(samples)-1].largest
	final = slices.Clone(final[:min(len(final), drawnCoordinates)])
	slices.SortFunc(final, func(a, b coordinate) int { return cmp.Compare(a.index, b.index) })
	lines := make([]line, len(final))
	for i, c := range final {
		lines[i].Name = c.name
		for _, s := range samples {
			value := math.NaN()
			if at := slices.IndexFunc(s.largest, func(kept coordinate) bool { return kept.name == c.name }); at >= 0 {
				value = s.largest[at].value
			}
			lines[i].Values = append(lines[i].Values, figure(value))
		}
	}
	return lines
}
