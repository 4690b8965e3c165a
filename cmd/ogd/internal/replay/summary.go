package replay

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ogd/ogd/cmd/ogd/internal/report"
)

// WriteSummary writes the counts and each key's status, as one line of JSON.
func (r *Run) WriteSummary(out io.Writer) error {
	w := bufio.NewWriter(out)
	fmt.Fprintf(w, `{"events":%d,"rejected":%d,`, r.Events, r.Rejected)
	if r.Repeats > 0 {
		fmt.Fprintf(w, `"repeats":%d,`, r.Repeats)
	}
	if r.Filtered > 0 {
		fmt.Fprintf(w, `"filtered":%d,`, r.Filtered)
	}
	if v := r.evaluation.result(); v != nil {
		text, _ := json.Marshal(v) // its numbers are finite
		fmt.Fprintf(w, `"evaluation":%s,`, text)
	}
	fmt.Fprint(w, `"keys":{`)
	comma := ""
	for status := range r.engine.Statuses() { // one at a time, as there may be millions
		key, _ := json.Marshal(status.Key) // a string always marshals
		value, err := json.Marshal(status)
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "%s%s:%s", comma, key, value)
		comma = ","
	}
	fmt.Fprintln(w, "}}")
	return w.Flush()
}

// WriteReport writes the HTML report. The run must have [Options.Trace].
func (r *Run) WriteReport(w io.Writer) error {
	page := &report.Report{
		Source: filepath.Base(r.name), Model: r.describeModel(),
		Events: r.Events, Rejected: r.Rejected, KeyCount: len(r.scores.byKey),
	}
	for name, k := range r.scores.byKey {
		if k.history == nil || k.steps == 0 {
			continue
		}
		k.sample(name, r.engine)
		page.Keys = append(page.Keys, report.Key{Name: name, History: k.history})
		if k.comparable() {
			page.Baselines = baselineNames[:]
		}
	}
	slices.SortFunc(page.Keys, func(a, b report.Key) int { return strings.Compare(a.Name, b.Name) })
	return report.Write(w, page)
}

// describeModel gives the model in a few words.
func (r *Run) describeModel() string {
	var parts []string
	for status := range r.engine.Statuses() { // a key knows which rule the default is
		parts = append(parts, "rule "+status.Rule)
		break
	}
	if set := r.opts.Model.Set; set != nil {
		parts = append(parts, "set "+set.Type)
	}
	if loss := r.opts.Model.Loss; loss != nil {
		parts = append(parts, "loss "+loss.Type)
	}
	return strings.Join(parts, ", ")
}
