package replay

import (
	"fmt"
	"io"
	"io/fs"
	"os"
)

// Input is the file or pipe that a run reads.
type Input struct {
	io.ReadCloser
	Name      string
	SizeBytes int64 // 0 for a pipe

	info fs.FileInfo // nil unless it is a regular file
}

// OpenInput opens a path, or takes stdin for "-".
func OpenInput(path string, stdin io.Reader) (*Input, error) {
	in := &Input{ReadCloser: io.NopCloser(stdin), Name: "stdin", info: regularFile(stdin)}
	if path != "-" {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return nil, fmt.Errorf("%s is a directory: name one file, or - for standard input", path)
		}
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		in = &Input{ReadCloser: file, Name: path, info: regularFile(file)}
	}
	if in.info != nil {
		in.SizeBytes = in.info.Size()
	}
	return in, nil
}

// regularFile returns nil for a pipe, a terminal or anything else.
func regularFile(stream any) fs.FileInfo {
	if file, ok := stream.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return info
		}
	}
	return nil
}
