package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// series is rows in the order in which they are learnt.
type series []row

// row is an example, in the form of an ogd event.
type row struct {
	Key      string   `json:"key,omitempty"`
	Features features `json:"features"`
	Label    float64  `json:"label"`
}

// features marshal as an object by name, in the order of the file's columns.
type features []feature

type feature struct {
	name  string
	value float64
}

func (fs features) MarshalJSON() ([]byte, error) { //nolint:unparam // the signature is json.Marshaler's
	pairs := make([]string, len(fs))
	for i, f := range fs {
		pairs[i] = fmt.Sprintf("%+q:%v", f.name, f.value)
	}
	return []byte("{" + strings.Join(pairs, ",") + "}"), nil
}

// UnmarshalJSON sorts by name: the order of sparse features means nothing.
func (fs *features) UnmarshalJSON(text []byte) error {
	var byName map[string]float64
	err := json.Unmarshal(text, &byName)
	for name, value := range byName {
		*fs = append(*fs, feature{name, value})
	}
	slices.SortFunc(*fs, func(a, b feature) int { return strings.Compare(a.name, b.name) })
	return err
}

// read returns the task's rows in the order of its file.
func (t task) read(dir string) (rows series, err error) {
	if t.draw != nil {
		return t.draw(), nil
	}
	text, err := os.ReadFile(filepath.Join(dir, t.file))
	if err != nil {
		return nil, fmt.Errorf("%w; name the directory of the data sets with -data", err)
	}
	if t.sparse() {
		rows, err = decodeLines[row](text)
	} else {
		rows, err = t.readCSV(text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.file, err)
	}
	if t.rows > 0 {
		rows = rows[:min(t.rows, len(rows))]
	}
	return rows, nil
}

// interleaved returns the rows of all the task's keys as one series.
func (t task) interleaved(dir string) (series, error) {
	rows, err := t.read(dir)
	if err != nil || !t.shuffled {
		return rows, err
	}
	shuffled := make(series, len(rows))
	for to, from := range seeded(1).Perm(len(rows)) {
		shuffled[to] = rows[from]
	}
	return shuffled, nil
}

// load returns one series for each of the task's keys.
func (t task) load(dir string) (all []series, err error) {
	rows, err := t.read(dir)
	if err != nil {
		return nil, err
	}
	place := map[string]int{}
	for _, r := range rows {
		if _, known := place[r.Key]; !known {
			place[r.Key], all = len(all), append(all, nil)
		}
		all[place[r.Key]] = append(all[place[r.Key]], r)
	}
	for _, rows := range all {
		if t.shuffled {
			rand.New(rand.NewPCG(1, 1)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		}
	}
	return all, nil
}

func (t task) readCSV(text []byte) (rows series, err error) {
	records, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		return nil, err
	}
	if len(records) < 2 || !slices.Contains(records[0], t.label) {
		return nil, fmt.Errorf("no rows with a column %s", t.label)
	}
	ignored := strings.Split(t.ignore, ",")
	for _, record := range records[1:] {
		var r row
		for i, name := range records[0] {
			switch value, err := strconv.ParseFloat(strings.TrimSpace(record[i]), 64); {
			case slices.Contains(ignored, name):
			case name == t.key:
				r.Key = record[i]
			case name == t.label && t.positive != "":
				if record[i] == t.positive {
					r.Label = 1
				}
			case err != nil:
				return nil, fmt.Errorf("column %s: %w", name, err)
			case name == t.label:
				r.Label = value
			default:
				r.Features = append(r.Features, feature{name, value})
			}
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func decodeLines[T any](text []byte) (values []T, err error) {
	for line := range bytes.Lines(text) {
		var v T
		if err := json.Unmarshal(line, &v); err != nil {
			return nil, err
		}
		values = append(values, v)
	}
	return values, nil
}
