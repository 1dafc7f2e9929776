package hsdiff

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/diffusion"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
)

const (
	defaultFrames, maxFrames = 9, 1000
	// The steps of each way. Vectors cost little, and in few dimensions their flow is stiff.
	imageRoundSteps, vectorRoundSteps = 64, 256
)

// InterpolateOptions are the choices of Interpolate. The zero value gives nine frames.
type InterpolateOptions struct {
	// Frames counts the two ends too.
	Frames int
	// Steps is the number of the flow's steps, on the way to the latents and again on the way back.
	Steps int
	// Progress, if set, is called after each batch.
	Progress func(done, total int)
}

// Interpolation is a path from one row to another.
type Interpolation struct {
	// Frames holds the rows along it. If both ends have a class, each frame has that of the nearer end.
	Frames *dataset.Dataset
	// Classes names the class in which each end was inverted, or is empty where that was all classes.
	Classes [2]string
	// Cosines says how well the first and the last frame match the two rows. They are sampled like any other frame.
	// Images are compared less the mean colour.
	Cosines [2]float64
}

// Interpolate inverts two rows with the flow, follows the great circle between their latents, and samples each point
// of it (the paper's Fig. 7). from and to hold one row each. An end whose label the model knows is inverted in that
// class, and the frames pass from one end's class to the other's. Nothing in it is random.
func (m *Model) Interpolate(ctx context.Context, from, to *dataset.Dataset, opts InterpolateOptions) (*Interpolation, error) {
	w, err := m.newWalk(from, to, opts)
	if err != nil {
		return nil, err
	}
	return w.run(ctx)
}

// walk is an interpolation that has been checked, with its ends in the process's terms.
type walk struct {
	*Model
	opts    InterpolateOptions
	layout  dataset.Layout
	rows    [2][]float64
	lengths [2]float64
	ends    [2]int // classes, with classes() for an unknown one
}

func (m *Model) newWalk(from, to *dataset.Dataset, opts InterpolateOptions) (*walk, error) {
	settings, layout := m.record.Settings, cloneLayout(m.record.Layout)
	opts.Frames = cmp.Or(opts.Frames, defaultFrames)
	switch {
	case opts.Frames < 2 || opts.Frames > maxFrames:
		return nil, badinput.Errorf("--frames %d is out of range: give 2 to %d, which counts both ends", opts.Frames, maxFrames)
	case !slices.Contains(settings.samplerNames(), flowSampler):
		return nil, badinput.Errorf("a model trained with --process %s and --schedule %s has no flow to invert: train one with the defaults",
			settings.Process, settings.Schedule)
	}
	if err := checkRange("--steps", float64(opts.Steps), 1, maxSamplerSteps); err != nil {
		return nil, err
	}
	w := &walk{Model: m, opts: opts, layout: layout}
	for i, data := range []*dataset.Dataset{from, to} {
		if err := w.setEnd(i, data); err != nil {
			return nil, fmt.Errorf("the %s end: %w", []string{"first", "second"}[i], err)
		}
	}
	if slices.Contains(w.ends[:], m.classes()) {
		w.layout.Classes, w.layout.IntegerLabels = nil, false
	}
	return w, nil
}

func (w *walk) setEnd(i int, data *dataset.Dataset) error {
	if err := w.checkRows(data); err != nil {
		return err
	}
	if data.Len() != 1 {
		return badinput.Errorf("it has %d rows: select one", data.Len())
	}
	w.rows[i] = w.newRow()
	w.lengths[i] = w.record.Encoding.encode(w.rows[i], data, 0)
	if !(w.lengths[i] > 0) {
		return badinput.Errorf("it is all zeros, and has no direction: give another row")
	}
	if w.classes() == 1 {
		return nil
	}
	w.ends[i] = w.classes()
	if data.Labels != nil {
		if class := slices.Index(w.record.Layout.Classes, data.Classes[data.Class(0)]); class >= 0 {
			w.ends[i] = class
		}
	}
	return nil
}

func (w *walk) run(ctx context.Context) (*Interpolation, error) {
	latents, err := w.invert(ctx)
	if err != nil {
		return nil, err
	}
	e, err := w.newEngine(ctx, w.opts.Frames)
	if err != nil {
		return nil, err
	}
	defer e.close()
	frames := &dataset.Dataset{Layout: w.layout}
	for first := 0; first < w.opts.Frames; first += e.size {
		var shares []float64
		var starts [][]float64
		for frame := first; frame < min(first+e.size, w.opts.Frames); frame++ {
			share := float64(frame) / float64(w.opts.Frames-1)
			shares, starts = append(shares, share), append(starts, between(latents[0], latents[1], share))
		}
		rows, err := diffusion.FlowFrom(w.job(e, shares), starts)
		if err != nil {
			return nil, err
		}
		encoding := w.encodingOf(shares)
		for i, row := range rows {
			if !encoding.decode(frames, row, i) {
				return nil, badinput.Errorf("the path is not finite: check that the ends are in the units of the training data")
			}
			if frames.Labels != nil {
				frames.Labels[first+i] = int32(w.ends[int(math.Round(shares[i]))])
			}
		}
		if w.opts.Progress != nil {
			w.opts.Progress(frames.Len(), w.opts.Frames)
		}
	}
	return w.describe(frames), nil
}

func (w *walk) invert(ctx context.Context) ([][]float64, error) {
	e, err := w.newEngine(ctx, len(w.rows))
	if err != nil {
		return nil, err
	}
	defer e.close()
	return diffusion.Invert(w.job(e, []float64{0, 1}), w.rows[:])
}

// encodingOf is the model's encoding with each frame as a class, whose length comes from those of the ends.
func (w *walk) encodingOf(shares []float64) encoding {
	e := w.record.Encoding
	e.Shortest, e.Longest = min(e.Shortest, slices.Min(w.lengths[:])), max(e.Longest, slices.Max(w.lengths[:]))
	e.Lengths = append(make([]float64, len(shares)), e.Lengths[w.classes()])
	for i, share := range shares {
		e.Lengths[i] = w.lengths[0] * math.Pow(w.lengths[1]/w.lengths[0], share)
	}
	return e
}

// job describes the frames at the given shares of the way.
func (w *walk) job(e *engine, shares []float64) diffusion.Job {
	job := e.job(slices.Repeat(w.ends[:1], len(shares)), nil)
	if w.ends[0] != w.ends[1] {
		other := e.job(slices.Repeat(w.ends[1:], len(shares)), nil)
		job.Denoiser = blendedDenoiser{job.Denoiser, other.Denoiser, shares}
		for i, share := range shares {
			job.Centres[i] = blend(slices.Clone(job.Centres[i]), other.Centres[i], share)
		}
	}
	job.Steps = cmp.Or(w.opts.Steps, vectorRoundSteps)
	if w.layout.IsImages() {
		job.Steps = cmp.Or(w.opts.Steps, imageRoundSteps)
		view := *w.Model
		view.record.Encoding = w.encodingOf(shares)
		job.Denoiser = pixelDenoiser{job.Denoiser, &view, rowset.All(len(shares))}
	}
	return job
}

// describe measures the ends as they were written, after rounding.
func (w *walk) describe(frames *dataset.Dataset) *Interpolation {
	path, back := &Interpolation{Frames: frames}, make([]float64, frames.Dim)
	for i, frame := range []int{0, frames.Len() - 1} {
		w.record.Encoding.direction(back, frames, frame)
		path.Cosines[i] = cosine(back, w.rows[i][:frames.Dim])
		if names := w.record.Layout.Classes; w.ends[i] < len(names) && w.record.Embeddings == nil {
			path.Classes[i] = names[w.ends[i]]
		}
	}
	return path
}
