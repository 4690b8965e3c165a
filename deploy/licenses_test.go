package deploy_test

import (
	"debug/buildinfo"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ogd/ogd/internal/testenv"
)

func TestEveryLinkedModuleShipsWithItsLicence(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	collect := exec.Command("/bin/sh", "deploy/licenses.sh", out)
	collect.Dir = testenv.Root()
	for _, program := range []string{"find", "sort"} {
		testenv.Program(t, program)
	}
	run(t, collect)
	info, err := buildinfo.ReadFile(testenv.Ogd(t))
	if err != nil || len(info.Deps) == 0 {
		t.Fatalf("the program lists no modules: %v", err)
	}
	for _, module := range info.Deps {
		if files, _ := os.ReadDir(filepath.Join(out, module.Path)); len(files) == 0 {
			t.Errorf("%s has no licence", module.Path)
		}
	}
	if polls := readFile(t, filepath.Join(out, "polls.LICENSE")); !strings.Contains(polls, "Creative Commons Attribution 4.0") {
		t.Errorf("the polls lack their credit:\n%s", polls)
	}
}
