package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// job is a task with the way in which its labels come.
type job struct {
	task
	group string
	delay int // how many rows, of all keys, are predicted before a row's label is known
}

var wide = []task{
	{file: "satellite.csv", label: "classes", positive: "red_soil", loss: logistic},
	{file: "nyse.csv", label: "ibm", loss: squared},
	{file: "factors", draw: factors, loss: squared},
}

// jobs returns the groups in which ogd is set beside the anchors.
func jobs() (all []job) {
	narrow := slices.DeleteFunc(slices.Clone(standard), task.sparse)
	for _, j := range []job{{group: "file order"}, {group: "shuffled"}, {group: "24 rows late", delay: 24}, {group: "1,000 rows late", delay: 1000}} {
		for _, j.task = range narrow {
			j.shuffled = j.group == "shuffled"
			all = append(all, j)
		}
	}
	for _, t := range bothOrders(wide) {
		all = append(all, job{task: t, group: "wide"})
	}
	return all
}

// smallKeys are tasks whose keys have few rows each.
var smallKeys = []task{
	{file: "chicks.csv", label: "weight", key: "chick", loss: squared},
	{file: "load.csv", label: "load", key: "region", ignore: "date", loss: squared, rows: 720},
	{file: "shops", draw: func() series { return shops(false) }, loss: squared},
	{file: "clicks", draw: func() series { return shops(true) }, loss: logistic},
}

// mean returns the error over the rows that are predicted after the first label is due.
func (j job) mean(losses []float64) (mean float64) {
	for _, loss := range losses[j.delay:] {
		if j.loss == squared {
			loss = math.Sqrt(loss)
		} else {
			loss = min(loss, 36) // Beyond this a published probability rounds to 0 or 1.
		}
		mean += loss / float64(len(losses)-j.delay)
	}
	return mean
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed*0x9e3779b97f4a7c15+1, 7)) }

func normals(r *rand.Rand, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = r.NormFloat64()
	}
	return values
}

func numbered(values []float64) (fs features) {
	for i, x := range values {
		fs = append(fs, feature{fmt.Sprint("x", i), x})
	}
	return fs
}

// factors has 60 features that are 6 factors and a little noise. The label needs all 60.
func factors() (rows series) {
	r := seeded(1)
	loadings, weights := normals(r, 360), normals(r, 60)
	for range 3000 {
		factors, x := normals(r, 6), normals(r, 60)
		for i := range x {
			x[i] = 0.3*x[i] + dot(factors, loadings[6*i:])
		}
		rows = append(rows, row{Features: numbered(x), Label: dot(weights, x) + r.NormFloat64()})
	}
	return rows
}

// shops has 500 keys of 20 rows. A key's intercept and 5 weights are the common ones
// plus noise of 0.4.
func shops(clicks bool) (rows series) {
	r, common := seeded(2), []float64{-0.5, 1, -1, 0.7, 0.5, 0}
	weights := normals(r, 6*500)
	for i := range weights {
		weights[i] = common[i%6] + 0.4*weights[i]
	}
	for _, n := range r.Perm(10_000) {
		x, own := normals(r, 5), weights[n%500*6:]
		score := own[0] + dot(x, own[1:])
		label := score + 0.7*r.NormFloat64()
		if clicks {
			if label = 0; r.Float64() < sigmoid(score) {
				label = 1
			}
		}
		rows = append(rows, row{Key: fmt.Sprint(n % 500), Features: numbered(x), Label: label})
	}
	return rows
}
