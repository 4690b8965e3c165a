package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// bench runs learners as their users do, on files.
type bench struct {
	data string   // the directory of the data sets
	dir  string   // for scratch files
	ogd  string   // the binary
	vw   []string // the command
}

// replay returns the losses of ogd replay, given nothing but the loss, whether
// rows are sparse, and the flags.
func (b bench) replay(t task, rows series, flags ...string) ([]float64, error) {
	var events bytes.Buffer
	for _, r := range rows {
		if err := json.NewEncoder(&events).Encode(r); err != nil {
			return nil, err
		}
	}
	config := fmt.Appendf(nil, "streams: [{name: bench, model: {loss: {type: %s}, sparse: %t}}]\n", t.loss, t.sparse())
	configFile, eventFile := filepath.Join(b.dir, "ogd.yaml"), filepath.Join(b.dir, "events.jsonl")
	if err := errors.Join(os.WriteFile(configFile, config, 0o600), os.WriteFile(eventFile, events.Bytes(), 0o600)); err != nil {
		return nil, err
	}
	text, err := output(append([]string{b.ogd, "replay", "--config", configFile, eventFile}, flags...)...)
	if err != nil {
		return nil, err
	}
	outputs, err := decodeLines[struct{ Loss float64 }](text)
	losses := make([]float64, len(outputs))
	for i, o := range outputs {
		losses[i] = o.Loss
	}
	return losses, err
}

// bestVowpal returns the least error among Vowpal Wabbit's untuned optimisers.
func (b bench) bestVowpal(t task, all []series) (float64, error) {
	best := math.Inf(1)
	for _, options := range [][]string{nil, {"--sgd"}, {"--coin"}} {
		score, err := t.score(all, func(t task, rows series) ([]float64, error) { return b.vowpal(t, rows, options) })
		if err != nil {
			return 0, err
		}
		if score < best { // and not NaN
			best = score
		}
	}
	return best, nil
}

func (b bench) vowpal(t task, rows series, options []string) ([]float64, error) {
	var examples []byte
	for _, r := range rows {
		if t.loss == logistic && r.Label == 0 {
			r.Label = -1
		}
		examples = fmt.Appendf(examples, "%v |", r.Label)
		for _, f := range r.Features {
			examples = fmt.Appendf(examples, " %s:%.9g", f.name, f.value)
		}
		examples = append(examples, '\n')
	}
	in, out := filepath.Join(b.dir, "examples.vw"), filepath.Join(b.dir, "predictions.txt")
	if err := os.WriteFile(in, examples, 0o600); err != nil {
		return nil, err
	}
	command := slices.Concat(b.vw, options, []string{"--quiet", "--loss_function", t.loss, "-d", in, "-p", out})
	if _, err := output(command...); err != nil {
		return nil, err
	}
	text, err := os.ReadFile(out)
	if err != nil {
		return nil, err
	}
	scores := strings.Fields(string(text))
	losses := make([]float64, min(len(scores), len(rows)))
	for i := range losses {
		score, err := strconv.ParseFloat(scores[i], 64)
		if err != nil {
			return nil, err
		}
		losses[i] = t.lossOf(score, rows[i].Label)
	}
	return losses, nil
}

// output runs a command and returns what it prints.
func output(command ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, stderr.Bytes())
	}
	return stdout, nil
}
