package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ogd/ogd/learner"
)

// occasions are the rounds of a world with features: each one's raw features, and each option's mean reward.
type occasions struct{ features, means [][]float64 }

type contextWorld struct {
	name      string
	occasions func(r *rand.Rand) occasions
	outcomes       // how a reward is drawn, and its deviation
	swap      bool // half way, each option takes the part of the next
}

func contextTrials() (trials []trial) {
	clickRate := func(score float64) float64 { return sigmoid(-3.5 + 0.57*score) }
	for _, w := range []contextWorld{
		{"`satellite`", classes("satellite.csv", "classes"), clicks, false},
		{"`letter`", classes("letter.csv", "lettr"), clicks, false},
		{"`phishing`", classes("phishing.csv", "is_phishing"), clicks, false},
		{"`weather`", classes("weather.csv", "target"), clicks, false},
		{"`satellite`, options swap", classes("satellite.csv", "classes"), clicks, true},
		{"Clicks", simulated(50_000, clickRate), clicks, false},
		{"Clicks, options swap", simulated(50_000, clickRate), clicks, true},
		{"Latency", simulated(5000, func(score float64) float64 { return -115 + 20*score }), latency, false},
		{"Revenue, 97% zeros", simulated(30_000, func(score float64) float64 { return 1.5 * math.Exp(0.5*score) }), revenue, false},
	} {
		t := trial{world: w.name, ogd: w.method("ogd", func(o occasions) chooser { return newKey(len(o.means[0]), 0, 1) })}
		for _, u := range []ucb{{bonus: 0.3}, {bonus: 1}, {bonus: 2}, {bonus: 0.5, logistic: true}, {bonus: 1.5, logistic: true}} {
			name := fmt.Sprintf("LinUCB %g", u.bonus)
			if u.logistic {
				name = fmt.Sprintf("Logistic UCB %g", u.bonus)
			}
			if !u.logistic || w.deviation == 0 {
				t.others = append(t.others, w.method(name, func(o occasions) chooser { return u.start(o, w.outcomes) }))
			}
		}
		trials = append(trials, t)
	}
	return trials
}

// method's regret is the expected reward lost against the best option of each round.
func (w contextWorld) method(name string, start func(occasions) chooser) method {
	return method{name, func(seed int) (regret float64) {
		o, r := w.occasions(random(seed, 2)), random(seed, 0)
		c := start(o)
		for t, means := range o.means {
			if w.swap && t >= len(o.means)/2 {
				means = slices.Concat(means[1:], means[:1])
			}
			shares := c.shares(o.features[t])
			regret += slices.Max(means) - floats.Dot(shares, means)
			option, _ := learner.Draw(shares, r.Float64())
			reward := w.draw(r, means[option])
			c.learn(&choice{features: o.features[t], option: option, reward: reward, reported: reward})
		}
		return regret
	}}
}

// simulated has 5 options and 8 features. An option's mean is a function of a linear score whose deviation is about 1.
func simulated(rounds int, mean func(score float64) float64) func(*rand.Rand) occasions {
	const options, features = 5, 8
	return func(r *rand.Rand) (o occasions) {
		normals := func(n int) []float64 {
			v := make([]float64, n)
			for i := range v {
				v[i] = r.NormFloat64()
			}
			return v
		}
		weights := normals(options * features)
		for range rounds {
			x, means := normals(features), make([]float64, options)
			for i := range means {
				means[i] = mean(floats.Dot(x, weights[i*features:][:features]) / math.Sqrt(features))
			}
			o.features, o.means = append(o.features, x), append(o.means, means)
		}
		return o
	}
}

// classes shuffles a data set for classifiers. An option is a class, and earns 1 if it is the row's.
func classes(file, label string) func(*rand.Rand) occasions {
	return func(r *rand.Rand) (o occasions) {
		rows := must(csv.NewReader(bytes.NewReader(must(os.ReadFile(filepath.Join(*dataDirectory, file))))).ReadAll())
		column, names := slices.Index(rows[0], label), []string(nil)
		rows = rows[1:]
		r.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		for _, row := range rows {
			names = append(names, row[column])
		}
		slices.Sort(names)
		names = slices.Compact(names)
		for _, row := range rows {
			x, means := []float64(nil), make([]float64, len(names))
			means[slices.Index(names, row[column])] = 1
			for _, cell := range slices.Delete(row, column, column+1) {
				x = append(x, must(strconv.ParseFloat(cell, 64)))
			}
			o.features, o.means = append(o.features, x), append(o.means, means)
		}
		return o
	}
}

// ucb is LinUCB, or its logistic form. It is told each feature's mean and deviation over
// the whole run, and the rewards' deviation.
type ucb struct {
	bonus    float64
	logistic bool

	outcomes
	centres, units []float64
	weights        [][]float64
	covariances    [][][]float64
}

func (u ucb) start(o occasions, kind outcomes) *ucb {
	u.outcomes = kind
	column := make([]float64, len(o.features))
	for j := range o.features[0] {
		for t, x := range o.features {
			column[t] = x[j]
		}
		centre, unit := stat.MeanStdDev(column, nil)
		u.centres, u.units = append(u.centres, centre), append(u.units, unit)
	}
	n := 1 + len(u.units)
	for range o.means[0] {
		identity := make([][]float64, n)
		for i := range identity {
			identity[i] = make([]float64, n)
			identity[i][i] = 1
		}
		u.weights, u.covariances = append(u.weights, make([]float64, n)), append(u.covariances, identity)
	}
	return &u
}

func (u *ucb) inputs(features []float64) []float64 {
	z := append(make([]float64, 0, 1+len(features)), 1)
	for j, x := range features {
		z = append(z, (x-u.centres[j])/u.units[j])
	}
	return z
}

// predict returns an option's score for z and its variance, and sets gain to the covariance times z.
func (u *ucb) predict(option int, z, gain []float64) (score, variance float64) {
	for i, row := range u.covariances[option] {
		gain[i] = floats.Dot(row, z)
	}
	return floats.Dot(u.weights[option], z), max(0, floats.Dot(gain, z))
}

func (u *ucb) shares(features []float64) []float64 {
	z, shares := u.inputs(features), make([]float64, len(u.weights))
	gain := make([]float64, len(z))
	for i := range shares {
		score, variance := u.predict(i, z, gain)
		shares[i] = score + u.bonus*math.Sqrt(variance)
	}
	best := floats.MaxIdx(shares)
	clear(shares)
	shares[best] = 1
	return shares
}

func (u *ucb) learn(c *choice) {
	z, y := u.inputs(c.features), c.reward
	gain := make([]float64, len(z))
	score, variance := u.predict(c.option, z, gain)
	if u.deviation > 0 {
		y = (y - (u.worst+u.best)/2) / u.deviation
	}
	pull, curvature := (y-score)/(1+variance), 1/(1+variance)
	if u.logistic {
		flat := 1 / math.Sqrt(1+math.Pi*variance/8)
		p := sigmoid(flat * score)
		pull, curvature = flat*(y-p), flat*flat*p*(1-p)
	}
	floats.AddScaled(u.weights[c.option], pull, gain)
	for i, row := range u.covariances[c.option] {
		floats.AddScaled(row, -curvature*gain[i], gain)
	}
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
