package cpu

import (
	"slices"
	"sync"
)

// workspace is memory whose contents matter only during a run, so that plans can take turns with it.
type workspace struct {
	sync.Mutex // held for a run
	memory     []float32
	free       func()
	users      int
}

// workspaces holds those in use. A network's evaluation then costs no memory beside its training step.
var workspaces struct {
	sync.Mutex
	all []*workspace
}

// claimWorkspace returns one of at least the given size. Small ones are not shared: plans that need little memory
// leave cores idle, and may as well run side by side.
func claimWorkspace(size int) *workspace {
	workspaces.Lock()
	defer workspaces.Unlock()
	i := slices.IndexFunc(workspaces.all, func(w *workspace) bool { return size >= 4*hugeSize && len(w.memory) >= size })
	if i < 0 {
		w := new(workspace)
		w.memory, w.free = allocatePages(size)
		i, workspaces.all = len(workspaces.all), append(workspaces.all, w)
	}
	workspaces.all[i].users++
	return workspaces.all[i]
}

func (w *workspace) release() {
	workspaces.Lock()
	defer workspaces.Unlock()
	if w.users--; w.users == 0 {
		workspaces.all = slices.DeleteFunc(workspaces.all, func(other *workspace) bool { return other == w })
		w.free()
	}
}
