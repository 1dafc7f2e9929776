//go:build linux && !static

package device_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ebitengine/purego"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/device"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/synthetic"
)

// loadHollowDriver makes compute-cuda use testdata/hollow.c, and returns a reader of its counters.
func loadHollowDriver(t *testing.T) (count func(name string) int64) {
	if _, err := exec.LookPath("cc"); err != nil {
		t.Skip("the stand-in for the NVIDIA driver needs a C compiler")
	}
	folder := t.TempDir()
	library := filepath.Join(folder, "libcuda.so.1")
	if output, err := exec.Command("cc", "-shared", "-fPIC", "-o", library, "testdata/hollow.c").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for _, name := range []string{"libcublas.so.13", "libcublasLt.so.13", "libcudnn.so.9"} { // and not any real ones
		network.Must(0, os.Symlink(library, filepath.Join(folder, name)))
	}
	t.Setenv("GOMLX_CUDA_LIB_DIR", folder)
	t.Setenv("XDG_CACHE_HOME", folder)
	handle := network.Must(purego.Dlopen(library, purego.RTLD_NOW))
	return func(name string) int64 {
		var read func() int64
		purego.RegisterLibFunc(&read, handle, name)
		return read()
	}
}

// The real compute-cuda builds, plans and launches here. Only the arithmetic is missing.
func TestOnAGPUThatComputesNothing(t *testing.T) {
	count := loadHollowDriver(t)
	t.Cleanup(func() { network.Must(hsdiff.UseDevice("cpu")) })

	t.Run("it is not trusted", func(t *testing.T) {
		const want = "failed its check against the CPU: in the MLP, the relative error"
		if description, err := hsdiff.UseDevice("auto"); err != nil || !strings.HasPrefix(description, "the CPU, because the GPU Hollow") ||
			!strings.Contains(description, want) {
			t.Errorf("auto chose %q, %v", description, err)
		}
		if _, err := hsdiff.UseDevice("cuda"); !errors.Is(err, hsdiff.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("cuda gave %v", err)
		}
	})

	network.Must(0, device.Use("cuda", func(device.Device) error { return nil }, func(device.Device) {}))
	random := rand.New(rand.NewPCG(1, 1))
	vectors, images := synthetic.Vectors(random, 8, 30, 30), synthetic.Images(random, 18, 18, 3, 30, 30)
	for name, c := range map[string]struct {
		data    *dataset.Dataset
		opts    hsdiff.TrainOptions
		sampler string
	}{
		"MLP":              {vectors, hsdiff.TrainOptions{}, "flow"},
		"angles and heads": {vectors, hsdiff.TrainOptions{Loss: "geodesic"}, "cone"},
		"U-Net, Muon, CNN": {images, hsdiff.TrainOptions{}, "flow"},
	} {
		t.Run(name, func(t *testing.T) {
			onGPU := func(what string, run func() error) {
				before := count("graphsReplayed")
				if err := run(); err != nil || count("graphsReplayed") == before {
					t.Fatalf("%s: %v, after %d graphs on the GPU", what, err, count("graphsReplayed")-before)
				}
			}
			var model *hsdiff.Model
			var copied, recorded []int64
			c.opts.Steps, c.opts.BatchSize = 20, 64
			c.opts.Progress = func(hsdiff.TrainProgress) {
				copied, recorded = append(copied, count("bytesCopied")), append(recorded, count("graphsRecorded"))
			}
			onGPU("training", func() (err error) { model, err = hsdiff.Train(t.Context(), c.data, c.opts); return err })
			// A row sends its clean and noisy values, its class's mean, and a few numbers.
			if got, batch := copied[19]-copied[18], 4*model.Info().BatchSize*(3*c.data.Dim+20); got > int64(batch) {
				t.Errorf("a step copies %d bytes, and its batch is %d at most: the weights should stay on the GPU", got, batch)
			}
			if recorded[19]-recorded[9] >= 10 {
				t.Errorf("every step records its graph anew, and none replays it: %v", recorded)
			}
			onGPU("sampling", func() error {
				_, err := model.Sample(t.Context(), hsdiff.SampleOptions{Total: 2, Steps: 4, Guidance: 1, Sampler: c.sampler})
				return err
			})
			if !c.data.IsImages() {
				return // scoring short vectors runs the graph of sampling many more times
			}
			onGPU("scoring", func() error {
				_, err := model.Score(t.Context(), c.data.Select([]int{0}), hsdiff.ScoreOptions{})
				return err
			})
		})
	}
}
