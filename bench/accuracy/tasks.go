package main

import (
	"fmt"
	"math"
	"strings"
)

// task is a column to predict from the other columns of a file.
type task struct {
	file     string
	label    string
	key      string // a column whose values each get a learner of their own
	ignore   string // columns, separated by commas
	loss     string
	shuffled bool
	positive string        // the text of class 1, if labels are not numbers
	rows     int           // how many of the first rows to take; 0 for all
	draw     func() series // makes the rows of a synthetic task, which has no file
	// bestPeer is the least error recorded for Vowpal Wabbit 9.10 (default, --sgd
	// and --coin) and River 0.13 (with and without its scaler).
	bestPeer float64
}

const (
	squared  = "squared"
	logistic = "logistic"
)

var standard = []task{
	{file: "phishing.csv", label: "is_phishing", loss: logistic, bestPeer: 0.3301},
	{file: "elec.csv", label: "class", loss: logistic, bestPeer: 0.3437},
	{file: "weather.csv", label: "target", loss: logistic, bestPeer: 0.4729},
	{file: "sms.jsonl", label: "label", loss: logistic, bestPeer: 0.0936},
	{file: "rcv1.jsonl", label: "label", loss: logistic, bestPeer: 0.4294},
	{file: "polls.csv", label: "five_thirty_eight", loss: squared, bestPeer: 0.877},
	{file: "chicks.csv", label: "weight", loss: squared, bestPeer: 23.76},
	{file: "bikes.csv", label: "cnt", ignore: "instant,dteday,casual,registered", loss: squared, bestPeer: 104.9},
	{file: "load.csv", label: "load", key: "region", ignore: "date", loss: squared, bestPeer: 277.9},
	{file: "turbine.csv", label: "NOX", ignore: "CO,datetime", loss: squared, bestPeer: 2.622},
}

// heldOut are tasks that had no part in choosing auto's design or constants.
// Keep it so: they show whether a gain on the standard tasks carries over.
var heldOut = bothOrders([]task{
	{file: "phishing.csv", label: "age_of_domain", loss: logistic},
	{file: "phishing.csv", label: "ip_in_url", loss: logistic},
	{file: "bikes.csv", label: "yr", ignore: "instant,dteday", loss: logistic},
	{file: "load.csv", label: "sun", key: "region", ignore: "date,sat,mon", loss: logistic},
	{file: "bikes.csv", label: "casual", ignore: "instant,dteday,registered,cnt", loss: squared},
	{file: "elec.csv", label: "nswdemand", loss: squared},
	{file: "load.csv", label: "temp", key: "region", ignore: "date", loss: squared},
	{file: "msci.csv", label: "a00", loss: squared},
	{file: "nyse.csv", label: "ibm", loss: squared},
	{file: "polls.csv", label: "ipsos", loss: squared},
	{file: "turbine.csv", label: "TEY", ignore: "datetime", loss: squared},
	{file: "weather.csv", label: "feat_4", loss: squared},
})

func bothOrders(tasks []task) (both []task) {
	for _, t := range tasks {
		shuffled := t
		shuffled.shuffled = true
		both = append(both, t, shuffled)
	}
	return both
}

func (t task) String() string {
	name, _, _ := strings.Cut(t.file, ".")
	if t.bestPeer == 0 && t.draw == nil {
		name += " `" + t.label + "`"
	}
	if t.shuffled {
		name += ", shuffled"
	}
	return name
}

func (t task) sparse() bool { return strings.HasSuffix(t.file, ".jsonl") }

func (t task) measure() string {
	if t.loss == logistic {
		return "log loss"
	}
	return "MAE"
}

// score returns the mean error of a learner, which predicts each row before it
// learns from it and returns its loss on each.
func (t task) score(all []series, learn func(task, series) ([]float64, error)) (float64, error) {
	var sum, count float64
	for _, rows := range all {
		losses, err := learn(t, rows)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", t, err)
		}
		if len(losses) != len(rows) {
			return 0, fmt.Errorf("%s: %d answers to %d rows", t, len(losses), len(rows))
		}
		for _, loss := range losses {
			if t.loss == squared {
				loss = math.Sqrt(loss)
			}
			sum += loss
			count++
		}
	}
	return sum / count, nil
}

// lossOf returns the loss of a raw score.
func (t task) lossOf(score, label float64) float64 {
	if t.loss == squared {
		return (score - label) * (score - label)
	}
	if label <= 0 {
		score = -score
	}
	return math.Log1p(math.Exp(-math.Abs(score))) + max(0, -score)
}
