package main

// ballast is never touched, so it takes no real memory. The collector counts it as live, and so
// does not run in a short plan, where its first cycles on a tiny heap would take a third of the time.
var ballast []byte

func spareTheCollector() { ballast = make([]byte, 48<<20) }
