package device

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hyperspherediff/hsdiff/internal/launch"
)

const visibleVariable = "CUDA_VISIBLE_DEVICES"

// ReserveGPU hides all GPUs but one from a rank that shares its machine. The driver reads the variable once, when
// anything first uses it, and MPI may.
func ReserveGPU() {
	place := launch.Here()
	if place.Local == 1 {
		return
	}
	visible, listed := os.LookupEnv(visibleVariable)
	gpus := strings.Split(visible, ",")
	if !listed {
		gpus, _ = filepath.Glob("/dev/nvidia[0-9]*") // the pattern is valid
		for i := range gpus {
			gpus[i] = strconv.Itoa(i)
		}
	}
	if len(gpus) > 1 {
		_ = os.Setenv(visibleVariable, gpus[place.Index%len(gpus)]) // so is the name
	}
}
