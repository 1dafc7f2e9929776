package parallel

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// check runs a loop whose tasks call inner, and fails unless each ran once and no worker was in two places.
func check(t *testing.T, workers, tasks int, inner func()) {
	runs, busy := make([]int, tasks), make([]atomic.Bool, workers)
	For(workers, tasks, func(worker, task int) {
		if busy[worker].Swap(true) {
			t.Errorf("worker %d runs two tasks at once", worker)
		}
		inner()
		runs[task]++
		busy[worker].Store(false)
	})
	for task, count := range runs {
		if count != 1 {
			t.Errorf("task %d of %d ran %d times", task, tasks, count)
		}
	}
}

func TestNestedAndConcurrentLoops(t *testing.T) {
	var group sync.WaitGroup
	for workers := 1; workers <= 6; workers++ {
		group.Go(func() {
			for tasks := range 40 {
				check(t, workers, tasks, func() { check(t, 3, 5, func() {}) })
			}
		})
	}
	group.Wait()
}

func TestSleepingHelpersWakeUp(t *testing.T) {
	for range 3 {
		var all sync.WaitGroup // hangs unless the four tasks run at once
		all.Add(4)
		check(t, 4, 4, func() { all.Done(); all.Wait() })
		time.Sleep(20 * spinTime)
	}
}
