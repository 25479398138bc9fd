// Package parallel spreads independent work over the cores.
// Results keep their order, so output does not depend on timing.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// maxWorkers is where more stop paying, since the work is mostly allocation.
const maxWorkers = 16

// For calls do for 0 to n-1.
func For(n int, do func(i int)) {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			do(i)
		}
	}
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0), maxWorkers) - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()
}

// Map returns the result of do for each item.
func Map[Item, Result any](items []Item, do func(Item) Result) []Result {
	results := make([]Result, len(items))
	For(len(items), func(i int) { results[i] = do(items[i]) })
	return results
}

// Try is Map for work that can fail. It returns the error of the first item that did.
func Try[Item, Result any](items []Item, do func(Item) (Result, error)) ([]Result, error) {
	results, errs := make([]Result, len(items)), make([]error, len(items))
	For(len(items), func(i int) { results[i], errs[i] = do(items[i]) })
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}
