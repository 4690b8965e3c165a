// Package report writes the outcome of a replay as one self-contained HTML
// page: each key's loss, its regret against the bound, and its point over time.
package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"

	"github.com/ogd/ogd/cmd/ogd/internal/chart"
)

// MaxKeys is the most keys that are worth a History in one report.
const MaxKeys = 100

// Report is what the page shows.
type Report struct {
	// Source names the input, such as a file's base name.
	Source string
	// Model describes the learner in a few words, such as "auto, squared loss".
	Model string
	// Events and Rejected count the accepted and the rejected rows.
	Events, Rejected int64
	// KeyCount counts every key of the run, also those left out of Keys.
	KeyCount int
	// Baselines names the plain predictors in Sample.Baselines.
	Baselines []string
	// Keys are the keys to draw, in order.
	Keys []Key
}

// Key is one learner's part of a Report.
type Key struct {
	Name    string
	History *History
}

var (
	//go:embed page.html
	pageSource string
	//go:embed page.js
	pageScript string
)

// Write writes the page. Its security policy lets it run its own script and
// load nothing, so it is safe to open whatever the input held.
func Write(w io.Writer, r *Report) error {
	page, err := template.New("report").Parse(pageSource)
	if err != nil {
		return err
	}
	script := chart.Script(pageScript)
	digest := sha256.Sum256([]byte(script))
	return page.Execute(w, map[string]any{
		"Source":       r.Source,
		"Data":         r.data(),
		"Style":        template.CSS(chart.Style()),
		"Script":       template.JS(script),
		"ScriptDigest": base64.StdEncoding.EncodeToString(digest[:]),
	})
}
