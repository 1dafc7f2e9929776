// Package parallel spreads short loops over all cores, with workers that stay awake from one loop to the next.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// spinTime is how long an idle worker polls before it sleeps: enough to bridge the Go code between two runs of a graph.
const spinTime = 500 * time.Microsecond

type loop struct {
	body           func(worker, task int)
	tasks, workers int
	claimed, done  atomic.Int64
	finished       sync.WaitGroup
}

// helper is a goroutine that joins the latest loop.
type helper struct {
	asleep atomic.Bool
	wake   chan struct{}
}

var (
	latest  atomic.Pointer[loop]
	hiring  sync.Mutex
	helpers []*helper
)

// Workers is the number of goroutines that can run at once.
func Workers() int { return runtime.GOMAXPROCS(0) }

// For calls body for each task below tasks and returns when all are done. Calls that overlap in time get different
// values of worker, all below workers. For may be called from several goroutines, and from body.
func For(workers, tasks int, body func(worker, task int)) {
	workers = min(workers, tasks)
	if workers <= 1 {
		for task := range tasks {
			body(0, task)
		}
		return
	}
	l := &loop{body: body, tasks: tasks, workers: workers}
	l.finished.Add(1)
	outer := latest.Swap(l)
	for _, h := range hire(workers - 1) {
		if h.asleep.CompareAndSwap(true, false) {
			h.wake <- struct{}{}
		}
	}
	// The caller works too, and waits only for tasks that have begun: on a busy machine a helper may never come.
	l.work(0)
	latest.CompareAndSwap(l, outer)
	spin(func() bool { return l.done.Load() == int64(tasks) })
	l.finished.Wait()
}

func (l *loop) work(worker int) {
	for {
		task := int(l.claimed.Add(1)) - 1
		if task >= l.tasks {
			return
		}
		l.body(worker, task)
		if l.done.Add(1) == int64(l.tasks) {
			l.finished.Done()
		}
	}
}

func hire(n int) []*helper {
	hiring.Lock()
	defer hiring.Unlock()
	for len(helpers) < n {
		h := &helper{wake: make(chan struct{}, 1)}
		helpers = append(helpers, h)
		go h.serve(len(helpers))
	}
	return helpers[:n]
}

func (h *helper) serve(worker int) {
	var l *loop
	found := func() bool {
		l = latest.Load()
		return l != nil && worker < l.workers && l.claimed.Load() < int64(l.tasks)
	}
	for {
		if spin(found) {
			l.work(worker)
			continue
		}
		h.asleep.Store(true)
		if !found() || !h.asleep.CompareAndSwap(true, false) {
			l = nil
			<-h.wake
		}
	}
}

// spin polls ready for at most spinTime and reports whether it became true.
func spin(ready func() bool) bool {
	for start := time.Now(); time.Since(start) < spinTime; {
		if ready() {
			return true
		}
	}
	return false
}
