package demo

import (
	_ "embed"
	"encoding/csv"
	"strconv"
	"strings"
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
	polls    map[string]float64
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
		d := day{polls: map[string]float64{}}
		if d.estimate, err = strconv.ParseFloat(row[estimateColumn], 64); err != nil {
			return nil, err
		}
		for i := firstPollsterColumn; i < len(row); i++ {
			if d.polls[header[i]], err = strconv.ParseFloat(row[i], 64); err != nil {
				return nil, err
			}
		}
		p.days = append(p.days, d)
	}
	return p, nil
}

// events returns the days that have come due. Each cycle goes through them all.
func (p *polls) events(cycles float64) []message {
	var messages []message
	for due := int(cycles * float64(len(p.days))); p.sent < due; p.sent++ {
		d := &p.days[p.sent%len(p.days)]
		p.evenTotal += d.evenLoss()
		messages = append(messages, message{Key: pollsKey, Features: d.polls, Label: &d.estimate})
	}
	return messages
}

// evenLoss is the squared error of the plain average.
func (d *day) evenLoss() float64 {
	miss := -d.estimate
	for _, poll := range d.polls {
		miss += poll / float64(len(d.polls))
	}
	return miss * miss
}

func (p *polls) evenLosses() []baseline {
	return []baseline{{pollsKey, p.evenTotal / float64(p.sent)}}
}
