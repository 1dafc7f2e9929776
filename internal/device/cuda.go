//go:build !static && (linux || (windows && amd64))

package device

import (
	"fmt"
	"strings"
	"sync"

	cuda "github.com/gomlx/compute-cuda"
)

// openGPU returns the first visible GPU. Its two backends share the driver's one context.
var openGPU = sync.OnceValues(func() (Device, error) {
	exact, err := cuda.New("notf32")
	if err != nil {
		// compute-cuda exports no error to compare with.
		if strings.Contains(err.Error(), "could not find CUDA driver library") {
			return Device{}, absent("no NVIDIA driver was found: install one, check it with nvidia-smi, " +
				"and if its library is in an unusual folder, name that in GOMLX_CUDA_LIB_DIR")
		}
		return Device{}, fmt.Errorf("the NVIDIA driver offers no GPU: %w", err)
	}
	fast, err := cuda.New("tf32")
	return Device{"cuda", "the GPU " + exact.DeviceDescription(0), exact, fast}, err
})
