package report

import (
	"math"
	"slices"
	"testing"
)

// record fills a history as a replay does.
func record(events int64, at func(n int64) Sample) *History {
	h := new(History)
	for n := int64(1); n <= events; n++ {
		if h.Due(n) || n == events {
			s := at(n)
			s.Event = n
			h.Add(s)
		}
	}
	return h
}

func TestHistoryStaysBoundedAndEven(t *testing.T) {
	for _, events := range []int64{1, 2, maxSamples, maxSamples + 1, maxSamples + 2, 1000, 1_000_003} {
		samples := record(events, func(int64) Sample { return Sample{} }).samples
		if n := int64(len(samples)); n > maxSamples || n < min(events, maxSamples/2) {
			t.Errorf("%d events left %d samples", events, n)
		}
		if first, last := samples[0].Event, samples[len(samples)-1].Event; first != 1 || last != events {
			t.Errorf("%d events left samples from %d to %d", events, first, last)
		}
		for i := 2; i < len(samples)-1; i++ {
			if samples[i].Event-samples[i-1].Event != samples[1].Event-1 {
				t.Fatalf("%d events left an uneven gap before event %d", events, samples[i].Event)
			}
		}
	}
}

func TestHistoryKeepsOneSamplePerEvent(t *testing.T) {
	var h History
	h.Add(Sample{Event: 1, Loss: 1})
	h.Add(Sample{Event: 1, Loss: 2})
	if len(h.samples) != 1 || h.samples[0].Loss != 2 {
		t.Errorf("samples = %+v, want only the second", h.samples)
	}
}

func TestPointLinesFollowTheLargestCoordinates(t *testing.T) {
	point := make([]float64, 10_000) // Reused, as a replay's scratch is.
	h := record(2, func(n int64) Sample {
		point[7000], point[9000] = float64(-n), float64(n-1)
		return Sample{Point: point}
	})
	lines := pointLines(h.samples)
	if len(lines) != drawnCoordinates {
		t.Fatalf("got %d lines", len(lines))
	}
	steady, late := lines[drawnCoordinates-2], lines[drawnCoordinates-1]
	if steady.Name != "x[7000]" || !slices.Equal(steady.Values, []figure{-1, -2}) {
		t.Errorf("got %+v, want x[7000] at -1 and -2", steady)
	}
	if late.Name != "x[9000]" || !math.IsNaN(float64(late.Values[0])) || late.Values[1] != 1 {
		t.Errorf("got %+v, want x[9000] with a gap and then 1", late)
	}
}

func TestSmoothLossForgetsTheFirstRounds(t *testing.T) {
	h := record(100, func(n int64) Sample { return Sample{Losses: n, Loss: 1000 + 2*float64(n)} })
	loss := smoothLoss("", h.samples, func(s sample) float64 { return s.Loss })
	if first, last := loss.Values[0], loss.Values[99]; first != 1002 || last != 2 || loss.Mean != 12 {
		t.Errorf("first, last, mean = %v, %v, %v; want 1002, 2, 12", first, last, loss.Mean)
	}
}
