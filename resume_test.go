package hsdiff

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/synthetic"
)

func TestAForcedRunKilledEarlyResumesAfresh(t *testing.T) {
	data, folder, killed := synthetic.Vectors(generator(1), 8, 30, 30), t.TempDir(), t.TempDir()
	opts := TrainOptions{Steps: 2, BatchSize: 4, Output: filepath.Join(folder, "m.safetensors")}
	old := fileBytes(t, mustTrain(t, data, opts))

	// A copy of the folder after the first step is what a kill would leave.
	opts.Steps, opts.Force = 5, true
	opts.Progress = func(p TrainProgress) {
		if p.Step == 1 {
			network.Must(0, os.CopyFS(killed, os.DirFS(folder)))
		}
	}
	unbroken := fileBytes(t, mustTrain(t, data, opts))

	opts.Output, opts.Force, opts.Resume, opts.Progress = filepath.Join(killed, "m.safetensors"), false, true, nil
	if !bytes.Equal(network.Must(os.ReadFile(opts.Output)), old) {
		t.Error("the old model gave way before the new one was done")
	}
	if !bytes.Equal(fileBytes(t, mustTrain(t, data, opts)), unbroken) {
		t.Error("the resumed run differs from the unbroken one")
	}
	if files := network.Must(os.ReadDir(killed)); len(files) != 1 {
		t.Errorf("a finished run left %v", files)
	}
}
