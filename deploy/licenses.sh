#!/bin/sh
# Copies into a directory the licences and notices of all that the ogd program holds:
# Go's library, each linked module, uPlot and the polls. Run it from the top of the repository.
set -eu
out=$1
mkdir -p "$out"
cp cmd/ogd/internal/demo/polls.LICENSE "$out/"
cp cmd/ogd/internal/chart/assets/third_party/uplot/LICENSE "$out/uplot.LICENSE"
cp "$(go env GOROOT)/LICENSE" "$out/go.LICENSE"

# The archives for every system get the same files, so the list has the modules of each.
modules=$(for system in linux darwin; do
  GOFLAGS= GOOS=$system CGO_ENABLED=0 go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/ogd || exit
done)
echo "$modules" | sort -u | while read -r path dir; do
  # A module may hold others' code, with their licences, in its subdirectories.
  files=$(cd "$dir" && find . -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) ! -name '*.go')
  if [ -z "$files" ]; then
    echo "module $path has no licence file" >&2
    exit 1
  fi
  echo "$files" | while read -r file; do
    mkdir -p "$out/$path/$(dirname "$file")"
    cat "$dir/$file" >"$out/$path/$file" # cp would keep the module cache's read-only mode
  done
done
