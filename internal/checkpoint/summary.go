package checkpoint

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/ogd/ogd/internal/engine"
	"github.com/ogd/ogd/internal/join"
)

// Listed is the length of a summary's lists.
const Listed = 10

// Summary is what the API tells of a partition. Its counts are saved with the
// offset, so each event is counted once.
type Summary struct {
	SavedAt time.Time `json:"saved_at"`
	// InputEnd is the end of the input as last seen.
	InputEnd int64 `json:"input_end"`
	// Events were accepted, Repeats dropped, and Rejected counts by reason.
	Events   int64            `json:"events"`
	Repeats  int64            `json:"repeats"`
	Rejected map[string]int64 `json:"rejected,omitempty"`
	// LossTotal is the sum of Losses losses, from the events that tell theirs.
	Losses    int64   `json:"losses"`
	LossTotal float64 `json:"loss_total"`
	// Join counts what has become of requests and outcomes.
	Join join.Counts `json:"join,omitzero"`
	// Recent holds the last rejections, oldest first.
	Recent []Rejection `json:"recent,omitempty"`
	// MostRegret holds keys by falling regret.
	MostRegret []engine.Regret `json:"most_regret,omitempty"`
}

// Rejection is an event that went to the dead letters.
type Rejection struct {
	Partition int       `json:"partition"`
	Offset    int64     `json:"offset"`
	Key       string    `json:"key"`
	Reason    string    `json:"reason"`
	Cause     string    `json:"cause"`
	At        time.Time `json:"at"`
}

// AddLoss adds the sum of some losses. It leaves out a sum that would overflow,
// since JSON has no infinity.
func (s *Summary) AddLoss(losses int64, sum float64) {
	if total := s.LossTotal + sum; math.Abs(total) <= math.MaxFloat64 {
		s.Losses, s.LossTotal = s.Losses+losses, total
	}
}

// Reject counts a rejection.
func (s *Summary) Reject(r Rejection) {
	if s.Rejected == nil {
		s.Rejected = map[string]int64{}
	}
	s.Rejected[r.Reason]++
	if len(s.Recent) >= Listed {
		s.Recent = slices.Delete(s.Recent, 0, 1)
	}
	s.Recent = append(s.Recent, r)
}

// Rank gives a key its place in MostRegret, if it earns one.
func (s *Summary) Rank(r engine.Regret) {
	if finite := math.Abs(r.Regret)+r.Bound <= math.MaxFloat64; !finite {
		return
	}
	if len(s.MostRegret) >= Listed && r.Regret <= s.MostRegret[Listed-1].Regret {
		return
	}
	s.MostRegret = slices.DeleteFunc(s.MostRegret, func(old engine.Regret) bool { return old.Key == r.Key })
	place, _ := slices.BinarySearchFunc(s.MostRegret, r, func(a, b engine.Regret) int { return cmp.Compare(b.Regret, a.Regret) })
	s.MostRegret = slices.Insert(s.MostRegret, place, r)
	s.MostRegret = s.MostRegret[:min(len(s.MostRegret), Listed)]
}
