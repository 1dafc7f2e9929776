package hsdiff

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/diffusion"
	"github.com/hyperspherediff/hsdiff/internal/device"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/seeded"
)

// sampler is a way to draw from a model, with the number of steps that it needs.
type sampler struct {
	run   diffusion.Sampler
	steps int
}

const defaultSampler = "flow"

var samplers = map[string]sampler{defaultSampler: {diffusion.Flow, diffusion.FlowSteps}}

// SampleOptions are the choices of Sample. The zero value draws 10 rows of each class, or 100 if there are no classes.
type SampleOptions struct {
	// Total is shared evenly among the classes. Give it or PerClass.
	Total, PerClass int
	// Classes names the classes to draw, in order. The default is all.
	Classes []string
	// Sampler is "flow".
	Sampler string
	// Steps is the number of times that the network is run for each sample.
	Steps int
	// Guidance above 0 makes samples more typical of their class and less varied, at twice the cost.
	Guidance float64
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
	backend, err := device.CPU()
	if err != nil {
		return err
	}
	size := m.samplingBatch(plan.total)
	denoiser := m.denoiser()
	inputs := denoiser.NewBatch(size, false)
	program, err := network.Compile(backend, denoiser.Denoise, m.record.Training.Best, inputs)
	if err != nil {
		return err
	}
	defer program.Close()

	layout, sampler := cloneLayout(m.record.Layout), samplers[cmp.Or(opts.Sampler, defaultSampler)]
	for done := 0; done < plan.total; done += size {
		ids := plan.ids(done, min(done+size, plan.total))
		job := m.job(networkDenoiser{ctx: ctx, program: program, inputs: inputs}, ids, opts)
		job.Steps = cmp.Or(opts.Steps, sampler.steps)
		if watch != nil {
			job.Watch = func(rows [][]float64) { watch(rows, ids) }
		}
		rows, err := sampler.run(job)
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

// samplingBatch returns a batch size that wastes little on the last batch.
func (m *Model) samplingBatch(total int) int {
	largest := 256
	if m.record.Layout.IsImages() {
		largest = 32
	}
	batches := (total + largest - 1) / largest
	return (total + batches - 1) / batches
}

// job describes a batch of samples to the sampler.
func (m *Model) job(denoiser networkDenoiser, ids []sampleID, opts SampleOptions) diffusion.Job {
	job := diffusion.Job{Process: m.process(), Scale: math.Sqrt(m.gaussian.Variance())}
	withheld := denoiser
	var condition network.Condition
	for i, id := range ids {
		if i == 0 || id.class != ids[i-1].class {
			condition = network.Condition{Centre: m.centre(m.newRow(), id.class), Code: m.gaussian.Code(m.gaussian.Mean(id.class))}
		}
		denoiser.conditions = append(denoiser.conditions, condition)
		job.Centres, job.Streams = append(job.Centres, condition.Centre), append(job.Streams, seeded.Stream(opts.Seed, forSampling, id.class, id.number))
	}
	job.Denoiser = denoiser
	if opts.Guidance > 0 {
		withheld.conditions = slices.Repeat([]network.Condition{{Centre: m.centre(m.newRow(), m.classes())}}, len(ids))
		job.Denoiser = diffusion.Guided{Class: denoiser, Any: withheld, Weight: opts.Guidance}
	}
	return job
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
