package metrics

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// each runs n long tasks on all cores, starting them in order. Unlike those of parallel.For, which are short,
// they keep their cores when they run parallel loops of their own.
func each(n int, task func(i int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				task(i)
			}
		})
	}
	workers.Wait()
}
