package main

import (
	"os"
	"runtime/debug"
)

// ballast is never touched, so it takes no real memory, but the collector counts it as live.
var ballast []byte //nolint:unused // Being reachable is its use.

// paceCollector lets the heap grow by 72 MB plus 20% between collections. A short plan then
// needs none, and a large one, whose trees all stay live, does not take twice their size.
func paceCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(20)
		ballast = make([]byte, 360<<20)
	}
}
