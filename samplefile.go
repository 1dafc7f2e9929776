package hsdiff

import (
	"context"

	"github.com/hyperspherediff/hsdiff/dataset"
)

// Written describes a finished output.
type Written struct {
	Rows int
	// Note is what a user should be told about it, if anything.
	Note string
}

// SampleTo streams samples to a file or folder, as dataset.Create describes. With a Shard the file is a .npz that also
// records the model, the options and the backend, for Merge.
func (m *Model) SampleTo(ctx context.Context, path string, opts SampleOptions, write dataset.WriteOptions) (Written, error) {
	plan, err := m.plan(opts)
	if err != nil {
		return Written{}, err
	}
	writer, err := m.createOutput(path, plan, opts, write)
	if err != nil {
		return Written{}, err
	}
	defer writer.Abort()
	if err := m.generate(ctx, plan, opts, writer.Write, nil); err != nil {
		return Written{}, err
	}
	return closeOutput(writer)
}

func (m *Model) createOutput(path string, plan plan, opts SampleOptions, write dataset.WriteOptions) (*dataset.Writer, error) {
	if opts.Shard == (Shard{}) {
		return dataset.Create(path, plan.layout, plan.rows(), write)
	}
	origin, err := m.shardOrigin(plan.total, opts)
	if err != nil {
		return nil, err
	}
	return dataset.CreateShard(path, plan.layout, plan.rows(), origin, write)
}

func closeOutput(writer *dataset.Writer) (Written, error) {
	if err := writer.Close(); err != nil {
		return Written{}, err
	}
	return Written{writer.Shown(), writer.Note()}, nil
}
