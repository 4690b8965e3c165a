package replay

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
)

// Results are the files written at the end of a run. They are opened before
// it, so that a bad path wastes no time, but keep their old content until
// there is a result to replace it.
type Results struct {
	stdout io.Writer
	inUse  []fs.FileInfo
	files  []resultFile
}

type resultFile struct {
	file   *os.File // nil for stdout
	write  func(*Run, io.Writer) error
	unused bool // made for this run, and not yet written
}

// NewResults returns Results that will not overwrite in or stdout.
func NewResults(in *Input, stdout io.Writer) (*Results, error) {
	out := regularFile(stdout)
	if os.SameFile(in.info, out) {
		return nil, fmt.Errorf("the outputs would go into the input, %s: send them to another file", in.Name)
	}
	return &Results{stdout: stdout, inUse: []fs.FileInfo{in.info, out}}, nil
}

// Protect keeps another file from being overwritten.
func (r *Results) Protect(path string) {
	if info, err := os.Stat(path); err == nil {
		r.inUse = append(r.inUse, info)
	}
}

// Add opens a result's file. The path "-" is stdout, and "" is nowhere.
func (r *Results) Add(path string, write func(*Run, io.Writer) error) (err error) {
	if path == "" {
		return nil
	}
	result := resultFile{write: write}
	if path != "-" && path != "/dev/stdout" {
		old, missing := os.Stat(path)
		if slices.ContainsFunc(r.inUse, func(used fs.FileInfo) bool { return os.SameFile(old, used) }) {
			return fmt.Errorf("this run already uses %s, and would overwrite it: choose another name", path)
		}
		if result.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666); err != nil {
			return err
		}
		result.unused = missing != nil
		r.inUse = append(r.inUse, regularFile(result.file))
	}
	r.files = append(r.files, result)
	return nil
}

// Write writes each result of run, and closes its file.
func (r *Results) Write(run *Run) (err error) {
	for i := range r.files {
		result := &r.files[i]
		if result.unused = false; result.file == nil {
			err = errors.Join(err, result.write(run, r.stdout))
			continue
		}
		if regularFile(result.file) != nil {
			err = errors.Join(err, result.file.Truncate(0))
		}
		err = errors.Join(err, result.write(run, result.file), result.file.Close())
	}
	return err
}

// Close removes the files that were made for a result that never came.
func (r *Results) Close() {
	for _, result := range r.files {
		_ = result.file.Close() // nothing is left to write
		if result.unused {
			_ = os.Remove(result.file.Name())
		}
	}
}
