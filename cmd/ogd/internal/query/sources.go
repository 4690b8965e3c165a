package query

import (
	"context"

	"github.com/ogd/ogd/internal/forward"
	"github.com/ogd/ogd/internal/source"
)

// SourceStatus is a source topic as its forwarders last saw it, about a second ago.
type SourceStatus struct {
	Topic string `json:"topic"`
	Lag   int64  `json:"lag"`
	forward.Counts
	// Waiting says what holds up some partition, if anything does.
	Waiting string `json:"waiting,omitempty"`
}

func (v view) sources(ctx context.Context) (statuses []SourceStatus, err error) {
	if len(v.Sources) == 0 {
		return nil, nil
	}
	progress, err := forward.ReadProgress(ctx, v.stored)
	for _, topic := range source.Topics(v.Sources) {
		s := SourceStatus{Topic: topic}
		s.Counts, s.Lag, s.Waiting = forward.Total(progress[topic])
		statuses = append(statuses, s)
	}
	return statuses, err
}
