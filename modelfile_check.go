package hsdiff

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/hyperspherediff/hsdiff/internal/device"
	"github.com/hyperspherediff/hsdiff/internal/network"
)

// validateRecord checks all that later code indexes, allocates or divides by.
func (m *Model) validateRecord() error {
	r := m.record
	if err := checkLayout(r.Layout); err != nil {
		return err
	}
	e, held, p := r.Encoding, m.heldOut, m.process()
	switch {
	case p.noise == nil:
		return fmt.Errorf("the process %q is unknown", r.Settings.Process)
	case !slices.Contains(p.losses, r.Settings.Loss) || !slices.Contains(p.schedules, r.Settings.Schedule):
		return fmt.Errorf("the loss %q and the schedule %q do not go with the process", r.Settings.Loss, r.Settings.Schedule)
	case r.Settings.BatchSize < 1 || r.Settings.BatchSize > maxBatchSize || r.Training.Step < 0:
		return errors.New("the record of its training is out of range")
	case len(e.Offsets) != r.Layout.Channels || len(e.Lengths) != m.classes()+1 || slices.Min(e.Lengths) <= 0 ||
		slices.Max(e.Lengths) > math.MaxFloat32*float64(r.Layout.Dim) ||
		e.hasLength() != (p.lengths == logLength) || (e.Unit != 0) != (p.lengths == rawLength) || e.Unit < 0 ||
		e.hasLength() != (e.LengthSpread > 0 && e.Shortest > 0 && e.Longest > e.Shortest):
		return errors.New("the lengths do not fit the classes and the process")
	case slices.ContainsFunc(e.Constants, func(c constant) bool { return c.Index < 0 || c.Index >= r.Layout.Dim }):
		return errors.New("a constant coordinate is out of range")
	case len(r.Data.Counts) != len(r.Layout.Classes) || !slices.IsSorted(held) ||
		(len(held) > 0 && (held[0] < 0 || held[len(held)-1] >= r.Data.Rows || len(held) >= r.Data.Rows)):
		return errors.New("the record of its data is out of range")
	}
	if err := errors.Join(r.Settings.Shape.Validate(r.Layout.IsImages()), m.gaussian.Validate(m.classes()),
		m.cones.validate(m.classes(), r.Layout.Dim), r.Features.validate(m)); err != nil {
		return err
	}
	return r.Embeddings.validate(m)
}

func (m *Model) validateTraining() error {
	if e := m.record.Embeddings; e != nil {
		if err := e.source.validateTraining(); err != nil {
			return fmt.Errorf("its embeddings: %w", err)
		}
	}
	if len(m.record.Training.Curve) == 0 {
		return errors.New("the record of its training is empty")
	}
	backend, err := device.CPU()
	if err != nil {
		return err
	}
	denoiser := m.denoiser()
	specs, err := network.Declare(backend, denoiser.Denoise, denoiser.NewBatch(1, false))
	if err != nil {
		return err
	}
	for _, spec := range specs {
		if _, err := m.record.Training.Best.Lookup(spec); err != nil {
			return err
		}
	}
	return nil
}
