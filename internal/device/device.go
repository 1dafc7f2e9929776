// Package device picks the backend that runs the networks.
package device

import (
	"sync"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/gobackend"
)

// CPU returns the process's one CPU backend.
var CPU = sync.OnceValues(func() (compute.Backend, error) { return gobackend.New("") })
