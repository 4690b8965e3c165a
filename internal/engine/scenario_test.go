package engine

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the answers in testdata")

// TestScenarios plays each file in testdata. Its lines are:
//
//	config JSON     a Config, in force from the next record
//	> KEY VALUE     a record; the key may be quoted, and the value may be null
//	home KEY N      the key lives in partition N
//	status KEY      ask for the key's status
//	< ...           the answer to the line above
//
// and comments. Each is played twice: with all keys kept in memory, and with
// all evicted after every record.
func TestScenarios(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("no scenarios")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			must(t, err)
			want := strings.Split(string(text), "\n")
			if *update {
				want = play(t, want, false)
				must(t, os.WriteFile(path, []byte(strings.Join(want, "\n")), 0o644))
			}
			sameLines(t, play(t, want, false), want)
			sameLines(t, play(t, want, true), want)
		})
	}
}

func play(t *testing.T, script []string, evict bool) (played []string) {
	var p *partition
	offset := 0
	for _, line := range script {
		verb, rest, _ := strings.Cut(line, " ")
		if verb != "<" {
			played = append(played, line)
		}
		key, argument, _ := strings.Cut(rest, " ")
		if unquoted, err := strconv.Unquote(key); err == nil {
			key = unquoted
		}
		switch verb {
		case "config":
			epoch := Epoch{From: int64(offset)}
			must(t, json.Unmarshal([]byte(rest), &epoch.Config))
			if p == nil {
				p = newPartition(t, epoch)
			} else {
				p.epochs = append(p.epochs, epoch)
				p.restart()
			}
		case ">":
			r := record(offset, key, argument)
			if argument == "null" {
				r.Value = nil
			}
			played = append(played, "< "+p.batch(r)[0])
			if p.save(); evict {
				p.Evict(0)
			}
			offset++
		case "home":
			p.homes[key], _ = strconv.Atoi(argument)
		case "status":
			played = append(played, "< "+storedStatus(p, key, offset))
		}
	}
	return played
}

func storedStatus(p *partition, key string, offset int) string {
	if p.stored[key] == nil {
		return "no such key"
	}
	status, err := p.reader().Inspect(key, p.stored[key], int64(offset))
	must(p, err)
	text, err := json.Marshal(status)
	must(p, err)
	return string(text)
}

func sameLines(t *testing.T, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("line %d:\n got %s\nwant %s", i+1, got[i], want[i])
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %d lines, want %d", len(got), len(want))
	}
}
