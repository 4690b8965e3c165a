//go:build amd64 || arm64

package prefetch

import "unsafe"

// lines prefetches each cache line that the bytes from p touch.
//
//go:noescape
func lines(p unsafe.Pointer, bytes uintptr)
