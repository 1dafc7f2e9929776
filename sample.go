package hsdiff

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/diffusion"
	"github.com/hyperspherediff/hsdiff/internal/parallel"
	"github.com/hyperspherediff/hsdiff/internal/seeded"
)

// SampleOptions are the choices of Sample. The zero value draws 10 rows of each class, or 100 if there are no classes.
type SampleOptions struct {
	// Total is shared evenly among the classes. Give it or PerClass.
	Total, PerClass int
	// Classes names the classes to draw, in order. The default is all.
	Classes []string
	// Sampler is "flow", "vmf", "angular", "cone" or "ancestral". Info.Samplers lists those that suit a model.
	Sampler string
	// Steps is the number of times that the network is run for each sample.
	Steps int
	// Guidance above 0 makes samples more typical of their class and less varied, at twice the cost.
	Guidance float64
	// KappaScale multiplies the concentration of the sampler's noise: above 1 for tighter samples, below for wider.
	KappaScale float64
	Cone       ConeOptions
	// Seed, a sample's class and its number within the class decide the sample, whatever else is drawn with it.
	Seed uint64
	// Progress, if set, is called after each batch.
	Progress func(done, total int)
}

// Sample draws new rows, one class after another.
func (m *Model) Sample(ctx context.Context, opts SampleOptions) (*dataset.Dataset, error) {
	all := &dataset.Dataset{Layout: cloneLayout(m.record.Layout)}
	err := m.Stream(ctx, opts, func(batch *dataset.Dataset) error {
		all.Vectors, all.Pixels = append(all.Vectors, batch.Vectors...), append(all.Pixels, batch.Pixels...)
		all.Labels = append(all.Labels, batch.Labels...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// Count returns the number of rows that the options ask for, or what is wrong with them.
func (m *Model) Count(opts SampleOptions) (int, error) {
	plan, err := m.plan(opts)
	return plan.total, err
}

// Stream is Sample for more rows than memory holds: it hands each batch to use, and stops if that fails.
func (m *Model) Stream(ctx context.Context, opts SampleOptions, use func(batch *dataset.Dataset) error) error {
	return m.generate(ctx, opts, use, nil)
}

// Trajectory is Sample that shows its work: it returns the rows before each step of the sampler, from pure noise on,
// and then the samples.
func (m *Model) Trajectory(ctx context.Context, opts SampleOptions) ([]*dataset.Dataset, error) {
	var frames []*dataset.Dataset
	step := 0
	err := m.generate(ctx, opts, func(*dataset.Dataset) error { step = 0; return nil }, func(rows [][]float64, ids []sampleID) {
		if step == len(frames) {
			frames = append(frames, &dataset.Dataset{Layout: cloneLayout(m.record.Layout)})
		}
		m.decode(frames[step], rows, ids)
		step++
	})
	if err != nil {
		return nil, err
	}
	return frames, nil
}

func (m *Model) generate(ctx context.Context, opts SampleOptions, use func(*dataset.Dataset) error, watch func([][]float64, []sampleID)) error {
	plan, err := m.plan(opts)
	if err != nil {
		return err
	}
	e, err := m.newEngine(ctx, plan.total)
	if err != nil {
		return err
	}
	defer e.close()
	run, err := plan.sampler.start(e, opts)
	if err != nil {
		return err
	}
	layout := cloneLayout(m.record.Layout)
	for done := 0; done < plan.total; done += e.size {
		ids := plan.ids(done, min(done+e.size, plan.total))
		job, classes := e.samplingJob(ids, opts)
		job.Steps = cmp.Or(opts.Steps, plan.sampler.steps)
		if watch != nil {
			job.Watch = func(rows [][]float64) { watch(rows, ids) }
		}
		rows, err := run(job, classes)
		if err != nil {
			return err
		}
		batch := &dataset.Dataset{Layout: layout}
		if !m.decode(batch, rows, ids) {
			return errors.New("the model gave a sample that is not finite: use less --guidance, or train the model anew")
		}
		if err := use(batch); err != nil {
			return err
		}
		if opts.Progress != nil {
			opts.Progress(done+len(ids), plan.total)
		}
	}
	return nil
}

// samplingJob describes a batch of samples to the sampler.
func (e *engine) samplingJob(ids []sampleID, opts SampleOptions) (job diffusion.Job, classes []int) {
	var streams []*rand.Rand
	for _, id := range ids {
		classes, streams = append(classes, id.class), append(streams, seeded.Stream(opts.Seed, forSampling, id.class, id.number))
	}
	job = e.job(classes, streams)
	job.KappaScale = opts.KappaScale
	if opts.Guidance > 0 {
		withheld := e.job(slices.Repeat([]int{e.classes()}, len(ids)), nil)
		job.Denoiser = diffusion.Guided{Class: job.Denoiser, Any: withheld.Denoiser, Weight: opts.Guidance}
	}
	if e.record.Layout.IsImages() {
		job.Denoiser = pixelDenoiser{job.Denoiser, e.Model, classes}
	}
	return job, classes
}

// pixelDenoiser keeps estimates within the range of pixels, as the true ones are. Flat black and white then stay flat.
type pixelDenoiser struct {
	diffusion.Denoiser
	model   *Model
	classes []int
}

func (d pixelDenoiser) Denoise(dst [][]float64, noisy []diffusion.Observation) error {
	if err := d.Denoiser.Denoise(dst, noisy); err != nil {
		return err
	}
	parallel.For(parallel.Workers(), len(dst), func(_, i int) {
		d.model.record.Encoding.clipPixels(dst[i], d.model.record.Layout.Dim, d.classes[i])
	})
	return nil
}

// decode appends rows of the process to the data, and reports whether all were finite.
func (m *Model) decode(data *dataset.Dataset, rows [][]float64, ids []sampleID) bool {
	for i, row := range rows {
		if !m.record.Encoding.decode(data, row, ids[i].class) {
			return false
		}
	}
	return true
}
