package event

import (
	"encoding/json"
	"math"
	"strconv"
	"time"

	"github.com/ogd/ogd/internal/decimal"
)

// MaxTimeMs is the last millisecond of the year 9999. A time in microseconds or
// nanoseconds lies far beyond it.
const MaxTimeMs = 253402300799999

// Time is when an event happened. The zero value means that it does not say.
//
// Only a join reads it, so it is kept as it was sent: a stream without a join
// accepts any value there, and pays nothing for it.
type Time struct {
	json  []byte // the JSON value, if the event was JSON
	ms    int64
	given bool
}

// UnixMilli returns the time so many milliseconds after 1970 began.
func UnixMilli(ms int64) Time { return Time{ms: ms, given: true} }

// Given reports whether the event has a time, even one that cannot be read.
func (t Time) Given() bool { return t.given }

// UnixMilli returns a given time in Unix milliseconds. Errors are [*learner.Error].
func (t Time) UnixMilli() (int64, error) {
	ms := float64(t.ms)
	if t.json != nil {
		ms = parseTime(t.json)
	}
	if !(math.Abs(ms) <= MaxTimeMs) {
		shown := t.json
		if shown == nil {
			shown = strconv.AppendInt(nil, t.ms, 10)
		}
		return 0, refuse(CodeBadTime, `time is %.60s; give Unix milliseconds, or RFC 3339 with a zone, such as "2030-01-31T12:00:00Z"`, shown)
	}
	return int64(math.Floor(ms)), nil
}

// parseTime returns the milliseconds of a JSON value, or NaN.
func parseTime(value []byte) float64 {
	if value[0] == '"' {
		var at time.Time
		if at.UnmarshalJSON(value) == nil {
			return float64(at.UnixMilli())
		}
		// Some serializers escape the plus sign, and some quote every long number.
		var unquoted string
		if json.Unmarshal(value, &unquoted) == nil && at.UnmarshalText([]byte(unquoted)) == nil {
			return float64(at.UnixMilli())
		}
		value = []byte(unquoted)
	}
	if ms, length := decimal.Parse(value); length > 0 && length == len(value) {
		return ms
	}
	return math.NaN()
}

func jsonTime(value []byte) Time {
	if len(value) == 0 || string(value) == "null" {
		return Time{}
	}
	return Time{json: value, given: true}
}

func (t Time) appendJSON(b []byte) []byte {
	switch {
	case !t.given:
		return b
	case t.json != nil:
		return append(append(append(b, `"time":`...), t.json...), ',')
	}
	return append(strconv.AppendInt(append(b, `"time":`...), t.ms, 10), ',')
}

// protobuf gives a time that cannot be read a value that a join refuses too.
func (t Time) protobuf() *int64 {
	if !t.given {
		return nil
	}
	ms, err := t.UnixMilli()
	if err != nil {
		ms = math.MaxInt64
	}
	return &ms
}
