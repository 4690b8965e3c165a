package replay

import (
	"context"
	"io"
	"strings"

	"github.com/ogd/ogd/cmd/ogd/internal/eventfile"
)

const (
	// sampleValues bounds the look at the start of a file.
	sampleValues = 50_000
	// A vocabulary is open if the sample has openNames names, and a row has on
	// average under one in openRatio of them.
	openNames = 1000
	openRatio = 10
)

// HasOpenVocabulary reports whether the first rows of a file each name a few
// of very many features, as texts do. A pipe cannot be read twice, so it has none.
func (in *Input) HasOpenVocabulary(ctx context.Context, table eventfile.Options) bool {
	file, ok := in.ReadCloser.(io.ReaderAt)
	if !ok || in.info == nil {
		return false
	}
	table.Decode = true
	names := map[string]bool{}
	rowCount, values := 0, 0
sample:
	for rows, err := range eventfile.Read(ctx, io.NewSectionReader(file, 0, in.SizeBytes), in.Name, table) {
		if err != nil {
			break // the run itself will meet and report it
		}
		for i := range rows {
			rowCount++
			if e := rows[i].Event; e != nil {
				for _, name := range e.Features.Names {
					if !names[name] {
						names[strings.Clone(name)] = true
					}
				}
				for _, c := range e.Categories {
					names[c.Name+"="+c.Value] = true
				}
				values += len(e.Features.Values) + len(e.Categories)
			}
			if rowCount+values >= sampleValues {
				break sample
			}
		}
	}
	return len(names) >= openNames && len(names)*rowCount > openRatio*values
}
