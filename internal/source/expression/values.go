package expression

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/ogd/ogd/internal/decimal"
)

// wrongValue is the error for a value of the wrong kind.
type wrongValue struct{ found, wanted string }

func (w wrongValue) Error() string { return w.found + " is not " + w.wanted }

func wrong(value any, wanted string) error {
	found := fmt.Sprintf("%.40s", fmt.Sprint(value))
	switch value := value.(type) {
	case string:
		found = fmt.Sprintf("the text %.40q", value)
	case []any, []string:
		found = "a list"
	case map[string]any:
		found = "an object"
	}
	return wrongValue{found, wanted}
}

// Number returns a value as an int, a float64 or a [json.Number]. A string gives
// the number that it spells, and true and false give 1 and 0.
func Number(value any) (any, error) {
	switch v := value.(type) {
	case int, float64, json.Number:
		return value, nil
	case bool:
		if v {
			return 1, nil
		}
		return 0, nil
	case string:
		if number := parseNumber(strings.TrimSpace(v)); number != nil {
			return number, nil
		}
	}
	return nil, wrong(value, "a number")
}

// parseNumber returns nil for all but decimal numbers, and so for NaN and 0x1p4.
func parseNumber(text string) any {
	if text == "" || strings.Trim(text, "0123456789+-.eE") != "" {
		return nil
	}
	if n, err := strconv.Atoi(text); err == nil {
		return n
	}
	x, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil:
		return nil
	case strings.Trim(text, "0123456789") == "":
		return json.Number(strings.TrimLeft(text, "0"))
	}
	return x
}

func toFloat(value any) (float64, error) {
	number, err := Number(value)
	switch n := number.(type) {
	case int:
		return float64(n), nil
	case float64:
		return n, nil
	case json.Number:
		x, _ := n.Float64() // An infinity is refused where the event is written.
		return x, nil
	}
	return 0, err
}

// toWhole returns a whole number with all of its digits.
func toWhole(value any) (*big.Int, error) {
	number, err := Number(value)
	switch n := number.(type) {
	case int:
		return big.NewInt(int64(n)), nil
	case json.Number:
		const maxDigits = 100
		if whole, ok := new(big.Int).SetString(string(n[:min(len(n), maxDigits)]), 10); ok && len(n) <= maxDigits {
			return whole, nil
		}
	case float64:
		if n == math.Trunc(n) && !math.IsInf(n, 0) {
			whole, _ := big.NewFloat(n).Int(nil)
			return whole, nil
		}
	default:
		return nil, err
	}
	return nil, wrong(value, "a whole number")
}

// Text returns a string as it is, and a number or a truth value as JSON has it.
func Text(value any) (string, error) {
	switch v := value.(type) {
	case string:
		return v, nil
	case float64:
		return string(decimal.Append(nil, v)), nil
	case int:
		return strconv.Itoa(v), nil
	case bool, json.Number:
		return fmt.Sprint(v), nil
	}
	return "", wrong(value, "text or a number")
}

// TimeMs returns a time in Unix milliseconds, which it must be in already, unless
// it is text in the form of RFC 3339.
func TimeMs(value any) (int64, error) {
	if text, ok := value.(string); ok {
		if t, err := time.Parse(time.RFC3339, strings.Replace(text, " ", "T", 1)); err == nil {
			return t.UnixMilli(), nil
		}
	}
	const endOfYear9999 = 253402300800000
	if x, err := toFloat(value); err == nil && math.Abs(x) < endOfYear9999 {
		return int64(x), nil
	}
	return 0, wrong(value, "a time in Unix milliseconds, or such as 2027-01-02T15:04:05Z")
}

// Truth returns false for a missing value.
func Truth(value any) (bool, error) {
	truth, ok := value.(bool)
	if !ok && value != nil {
		return false, wrong(value, "true or false")
	}
	return truth, nil
}
