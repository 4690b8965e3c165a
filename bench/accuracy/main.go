// Command accuracy measures the untuned auto rule on public data, through the
// ogd binary, and prints Markdown tables that set it beside textbook learners and its peers.
//
// Usage, from the bench directory:
//
//	go run ./accuracy [-data DIR] [-ogd BINARY] [-vw COMMAND]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
)

func main() {
	data := flag.String("data", filepath.Join("..", "..", "shared", "data"), "`directory` of the data sets")
	ogd := flag.String("ogd", "", "ogd `binary` (default: build the one in this repository)")
	vw := flag.String("vw", "", "`command` that runs Vowpal Wabbit, such as \"python -m vowpalwabbit\"; adds the held-out tasks")
	flag.Parse()
	log.SetFlags(0)
	if err := run(*data, *ogd, strings.Fields(*vw)); err != nil {
		log.Fatal("accuracy: ", err)
	}
}

func run(data, ogd string, vw []string) error {
	dir, err := os.MkdirTemp("", "ogd-accuracy")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if ogd == "" {
		ogd = filepath.Join(dir, "ogd")
		if _, err := output("go", "build", "-C", "..", "-o", ogd, "./cmd/ogd"); err != nil {
			return err
		}
	}

	b := bench{data: data, dir: dir, ogd: ogd, vw: vw}
	recorded := func(t task, _ []series) (float64, error) { return t.bestPeer, nil }
	tables := []func() error{b.anchorTable, b.sharedTable, func() error { return b.peerTable("Best peer", standard, recorded) }}
	if len(vw) > 0 {
		tables = append(tables, func() error { return b.peerTable("Vowpal Wabbit", heldOut, b.bestVowpal) })
	}
	for _, table := range tables {
		if err := table(); err != nil {
			return err
		}
		fmt.Println()
	}
	return nil
}
