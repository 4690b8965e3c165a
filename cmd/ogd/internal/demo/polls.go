package demo

import (
	"context"
	_ "embed"
	"encoding/csv"
	"strconv"
	"strings"

	"github.com/ogd/ogd/client"
	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/learner"
)

const pollsKey = "approval"

// pollsCSV has a row a day: the date, FiveThirtyEight's estimate of the US
// president's approval rating, and five pollsters' figures. See polls.LICENSE.
//
//go:embed polls.csv
var pollsCSV string

// The columns of pollsCSV.
const (
	estimateColumn      = 1
	firstPollsterColumn = 2
)

// day is one row.
type day struct {
	polls    learner.Vector
	estimate float64
}

// polls sends features and a label, and leaves the gradient to the service.
type polls struct {
	days      []day
	sent      int
	evenTotal float64
}

func newPolls() (*polls, error) {
	rows, err := csv.NewReader(strings.NewReader(pollsCSV)).ReadAll()
	if err != nil {
		return nil, err
	}
	p, header := new(polls), rows[0]
	for _, row := range rows[1:] {
		d := day{polls: learner.Vector{Names: header[firstPollsterColumn:]}}
		if d.estimate, err = strconv.ParseFloat(row[estimateColumn], 64); err != nil {
			return nil, err
		}
		for _, cell := range row[firstPollsterColumn:] {
			poll, err := strconv.ParseFloat(cell, 64)
			if err != nil {
				return nil, err
			}
			d.polls.Values = append(d.polls.Values, poll)
		}
		p.days = append(p.days, d)
	}
	return p, nil
}

// advance goes through all the days in each cycle.
func (p *polls) advance(_ context.Context, ogd *client.Client, cycles float64) error {
	for due := int(cycles * float64(len(p.days))); p.sent < due; p.sent++ {
		d := &p.days[p.sent%len(p.days)]
		p.evenTotal += d.evenLoss()
		example := learner.Feedback{Features: d.polls, Label: d.estimate, HasLabel: true}
		if err := ogd.Send(pollsKey, &event.Event{Feedback: example}); err != nil {
			return err
		}
	}
	return nil
}

// evenLoss is the squared error of the plain average.
func (d *day) evenLoss() float64 {
	miss := -d.estimate
	for _, poll := range d.polls.Values {
		miss += poll / float64(len(d.polls.Values))
	}
	return miss * miss
}

func (p *polls) baselines() []baseline {
	return []baseline{{pollsKey, p.evenTotal / float64(p.sent)}}
}
