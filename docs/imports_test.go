package docs

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/ogd/ogd/internal/testenv"
)

const module = "github.com/ogd/ogd/"

// withoutConsumer are the packages above consumer that must not import it.
var withoutConsumer = []string{"internal/config", "cmd/ogd/internal/feed", "cmd/ogd/internal/query", "cmd/ogd/internal/state", "cmd/ogd/internal/check"}

// The table of packages in architecture.md is the order: a package may import
// only from its own row and those below. A row covers its subdirectories.
func TestImportsRunOneWay(t *testing.T) {
	rows := find(readPage(t, "architecture.md").section(t, "Packages").text, "(?m)^\\| (`.*?`) \\|")
	rowOf := func(path string) int {
		return slices.IndexFunc(rows, func(row string) bool {
			return slices.ContainsFunc(find(row, "`(.*?)`"), func(dir string) bool { return strings.HasPrefix(path+"/", dir+"/") })
		})
	}
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./cmd/ogd")
	list.Dir = testenv.Root()
	lines, err := list.Output()
	must(t, err)
	for line := range strings.Lines(string(lines)) {
		paths := strings.Fields(line)
		from, ours := strings.CutPrefix(paths[0], module)
		if !ours {
			continue
		}
		if rowOf(from) < 0 {
			t.Errorf("the table of packages in architecture.md lacks %s", from)
		}
		for _, path := range paths[1:] {
			to, ours := strings.CutPrefix(path, module)
			if ours && (rowOf(to) >= 0 && rowOf(to) < rowOf(from) || to == "consumer" && slices.Contains(withoutConsumer, from)) {
				t.Errorf("%s must not import %s", from, to)
			}
		}
	}
}
