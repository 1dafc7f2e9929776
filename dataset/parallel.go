package dataset

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
)

// parallel calls work for 0 to n-1, in order of starting, on all cores. It stops at the first error and
// returns the one of the lowest index.
func parallel(n int, work func(i int) error) error {
	var (
		next     atomic.Int64
		workers  sync.WaitGroup
		mutex    sync.Mutex
		failedAt = n
		failure  error
	)
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if err := work(i); err != nil {
					next.Store(int64(n))
					mutex.Lock()
					if i < failedAt {
						failedAt, failure = i, err
					}
					mutex.Unlock()
				}
			}
		})
	}
	workers.Wait()
	return failure
}

// parallelSpans splits the rows of a table of the given width into spans that are worth a task each.
func parallelSpans(rows, width int, work func(from, to int)) {
	const valuesPerSpan = 1 << 16
	span := max(1, valuesPerSpan/max(1, width))
	_ = parallel((rows+span-1)/span, func(i int) error {
		work(i*span, min(rows, (i+1)*span))
		return nil
	})
}

// catchPanic, when deferred, turns the panic of a decoding library on a damaged file into an error.
func catchPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("it is damaged (%v); copy or save it again", cause)
	}
}
