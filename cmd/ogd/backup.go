package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ogd/ogd/cmd/ogd/internal/state"
)

func exportState(cmd *cobra.Command, tool *state.Tool, file string) error {
	export := func(w io.Writer) error { return tool.Export(cmd.Context(), w) }
	if path, ok := replaceable(file); ok {
		tool.SpoolDir = filepath.Dir(path)
		return replaceFile(path, export)
	}
	tool.Report = cmd.ErrOrStderr() // the backup itself may be going to stdout
	if file == standardStream {
		return export(cmd.OutOrStdout())
	}
	out, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return usageError(err)
	}
	return errors.Join(export(out), out.Close())
}

// replaceable returns the path of the plain file that a name leads to, or would
// create. A link, pipe or device must never itself be replaced.
func replaceable(file string) (path string, ok bool) {
	if file == standardStream {
		return "", false
	}
	if _, err := os.Lstat(file); errors.Is(err, fs.ErrNotExist) {
		return file, true
	}
	path, err := filepath.EvalSymlinks(file)
	if err != nil {
		return "", false
	}
	info, err := os.Stat(path)
	return path, err == nil && info.Mode().IsRegular()
}

// replaceFile leaves the old file as it was unless write succeeds, so that a
// failed export does not destroy the last good backup.
func replaceFile(path string, write func(io.Writer) error) error {
	return withTempFile(filepath.Dir(path), func(temp *os.File) error {
		if err := errors.Join(write(temp), temp.Sync()); err != nil {
			return err
		}
		return os.Rename(temp.Name(), path)
	})
}

func importState(cmd *cobra.Command, tool *state.Tool, file string) error {
	in := cmd.InOrStdin()
	if file != standardStream {
		backup, err := os.Open(file)
		if err != nil {
			return usageError(err)
		}
		defer backup.Close()
		if info, err := backup.Stat(); err == nil && info.Mode().IsRegular() {
			return tool.Import(cmd.Context(), backup)
		}
		in = backup
	}
	// The backup is read twice, which a pipe cannot be.
	return withTempFile(os.TempDir(), func(temp *os.File) error {
		size, err := io.Copy(temp, in)
		if err != nil {
			return err
		}
		return tool.Import(cmd.Context(), io.NewSectionReader(temp, 0, size))
	})
}

func withTempFile(dir string, use func(*os.File) error) error {
	temp, err := os.CreateTemp(dir, ".ogd-state-*")
	if err != nil {
		return usageError(fmt.Errorf("cannot write in %s: %w", dir, errors.Unwrap(err)))
	}
	defer os.Remove(temp.Name())
	defer temp.Close()
	return use(temp)
}
