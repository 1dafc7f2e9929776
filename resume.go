package hsdiff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/atomicfile"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/train"
	"github.com/hyperspherediff/hsdiff/internal/weightfile"
)

// checkpointPath names the file that holds the unfinished run of a model. It is a model file with the optimiser added.
func checkpointPath(model string) string { return model + ".checkpoint" }

// resetCheckpoint starts a new run's checkpoint. Beside an old model it is an empty file, so that resuming a run that
// was killed before it saved anything starts afresh, and does not take up that model.
func resetCheckpoint(model string) error {
	if _, err := os.Stat(model); err != nil {
		return atomicfile.Remove(checkpointPath(model))
	}
	return atomicfile.Write(checkpointPath(model), func(io.Writer) error { return nil })
}

func isEmptyFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() == 0
}

// checkOutput refuses a new run that would replace a model or a checkpoint without being told to. Even then it
// replaces only a model, since a slip of the hand could otherwise put one in place of the data.
func checkOutput(opts TrainOptions) error {
	if opts.Output == "" || opts.Cluster.Rank() > 0 {
		return nil
	}
	info, err := os.Stat(opts.Output)
	if err == nil && info.Size() > 0 && !mayBeModel(opts.Output) {
		return badinput.Errorf("%s exists and is not a model: give another name, such as model.safetensors", opts.Output)
	}
	if opts.Resume || opts.Force {
		return nil
	}
	if _, err := os.Lstat(checkpointPath(opts.Output)); err == nil {
		return badinput.Errorf("%s holds an unfinished run: give --resume to go on with it, or --force to start afresh",
			checkpointPath(opts.Output))
	}
	if err == nil {
		return badinput.Errorf("%s exists already: give another name, --resume to train it further, or --force to replace it", opts.Output)
	}
	return nil
}

// mayBeModel is IsModel that also passes a safetensors file too damaged to say what it holds.
func mayBeModel(path string) bool {
	_, err := weightfile.ReadMetadata(path)
	return IsModel(path) || (err != nil && filepath.Ext(path) == ".safetensors")
}

func trainToFile(ctx context.Context, data *dataset.Dataset, opts TrainOptions) (*Model, error) {
	// Starting the file now proves that it can be written, and keeps other runs off it.
	output, err := atomicfile.Create(opts.Output)
	if err != nil {
		return nil, err
	}
	defer output.Abort()
	m, err := startingModel(data, opts)
	if err != nil {
		return nil, err
	}
	checkpoint := checkpointPath(opts.Output)
	stop := m.train(ctx, data, opts, func(state *train.State) error {
		snapshot := *m
		snapshot.record.Training = *state
		if err := atomicfile.Write(checkpoint, snapshot.write); err != nil {
			return fmt.Errorf("cannot write the checkpoint %s: %w; mend that, and --resume goes on from the last one", checkpoint, err)
		}
		return nil
	})
	if !m.usableAfter(stop) {
		if isEmptyFile(checkpoint) {
			stop = errors.Join(stop, atomicfile.Remove(checkpoint))
		}
		return nil, stop
	}
	if err := m.write(output); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w; mend that, and --resume goes on from the last checkpoint", opts.Output, err)
	}
	if err := output.Commit(); err != nil {
		return nil, err
	}
	if stop == nil || errors.Is(stop, ErrDiverged) {
		stop = errors.Join(stop, atomicfile.Remove(checkpoint))
	}
	return m, stop
}

// startingModel returns the run to resume, if one is asked for and there is one, and otherwise a new model.
func startingModel(data *dataset.Dataset, opts TrainOptions) (*Model, error) {
	if !opts.Resume || isEmptyFile(checkpointPath(opts.Output)) {
		if err := checkOutput(opts); err != nil {
			return nil, err
		}
		if err := resetCheckpoint(opts.Output); err != nil {
			return nil, err
		}
		return newModel(data, opts), nil
	}
	for _, path := range []string{checkpointPath(opts.Output), opts.Output} {
		m, err := open(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if err := m.checkResumable(data, opts); err != nil {
			return nil, badinput.Errorf("cannot resume %s: %w. Give what it was trained with, or use --force in place of --resume to start afresh", path, err)
		}
		return m, nil
	}
	return newModel(data, opts), nil
}

func (m *Model) checkResumable(data *dataset.Dataset, opts TrainOptions) error {
	if _, _, err := m.Split(data); err != nil {
		return err
	}
	if done := m.record.Training.Step; opts.Steps > 0 && opts.Steps < done {
		return fmt.Errorf("it has run %d steps already, and --steps %d counts those too", done, opts.Steps)
	}
	if opts.Extractor != nil && !m.record.Features.holds(opts.Extractor) {
		return fmt.Errorf("it was trained with another --extractor: %s", m.record.Features.extractor.Name)
	}
	if opts.NoMixture && m.mixture != nil {
		return errors.New("it was trained without --no-mixture")
	}
	return cmp.Or(m.record.Settings.conflict(opts), m.record.Embeddings.conflict(opts))
}
