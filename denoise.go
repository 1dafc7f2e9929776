package hsdiff

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/compute"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/diffusion"
	"github.com/hyperspherediff/hsdiff/internal/device"
	"github.com/hyperspherediff/hsdiff/internal/extractor"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/parallel"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
	"github.com/hyperspherediff/hsdiff/sphere"
)

// engine is a model compiled for batches of one size, for one goroutine.
type engine struct {
	*Model
	ctx     context.Context
	backend compute.Backend
	size    int
	inputs  network.Batch
	// programs holds the denoiser, and then whatever else was compiled.
	programs []*network.Program
	// narrow runs the denoiser on an eighth of a batch. It is compiled when it is first needed.
	narrow       *network.Program
	narrowInputs network.Batch
	// embedder is compiled when it is first needed.
	embedder *extractor.Embedder
}

// newEngine picks a batch size that wastes little on the last batch of the given number of rows.
func (m *Model) newEngine(ctx context.Context, total int) (*engine, error) {
	backend, err := device.Backend()
	if err != nil {
		return nil, err
	}
	largest := 256
	if m.record.Layout.IsImages() {
		largest = 32
	}
	batches, denoiser := (total+largest-1)/largest, m.denoiser()
	e := &engine{Model: m, ctx: ctx, backend: backend, size: (total + batches - 1) / batches}
	e.inputs = denoiser.NewBatch(e.size, false)
	_, err = e.compile(denoiser.Denoise, m.record.Training.Best, e.inputs)
	return e, err
}

func (e *engine) compile(build network.Func, weights network.Weights, inputs []network.Array) (*network.Program, error) {
	program, err := network.Compile(e.backend, build, weights, inputs)
	if err == nil {
		e.programs = append(e.programs, program)
	}
	return program, err
}

func (e *engine) close() {
	for _, program := range e.programs {
		program.Close()
	}
	if e.embedder != nil {
		e.embedder.Close()
	}
}

// embed returns the unit features of the given rows of the images.
func (e *engine) embed(images *dataset.Dataset, rows []int) (features [][]float64, err error) {
	if e.embedder == nil {
		if e.embedder, err = e.record.Features.extractor.NewEmbedder(images.Layout, e.size); err != nil {
			return nil, err
		}
	}
	var raw dataset.Dataset
	err = e.embedder.Append(&raw, images, rows)
	for i := range raw.Len() {
		features = append(features, convert(make([]float64, raw.Dim), raw.Vector(i)))
		sphere.Normalize(features[i])
	}
	return features, err
}

// conditions returns that of each class. Neighbours of one class share theirs.
func (m *Model) conditions(classes []int) []network.Condition {
	conditions := make([]network.Condition, len(classes))
	for i, class := range classes {
		if i > 0 && class == classes[i-1] {
			conditions[i] = conditions[i-1]
		} else {
			conditions[i] = m.condition(class)
		}
	}
	return conditions
}

// job describes a batch of rows of the given classes. The index classes() withholds a row's class.
func (e *engine) job(classes []int, streams []*rand.Rand) diffusion.Job {
	return e.conditionedJob(e.conditions(classes), streams)
}

func (e *engine) conditionedJob(conditions []network.Condition, streams []*rand.Rand) diffusion.Job {
	job := diffusion.Job{
		Process: e.process().noise, Schedule: schedules[e.record.Settings.Schedule], Scale: math.Sqrt(e.gaussian.Variance()), Streams: streams,
		Denoiser: networkDenoiser{e, conditions},
	}
	if e.mixture != nil {
		job.Detail = e.mixture.Detail()
	}
	for _, condition := range conditions {
		job.Centres = append(job.Centres, condition.Centre)
	}
	return job
}

// networkDenoiser shows the compiled network to a sampler, with a condition for each row.
type networkDenoiser struct {
	*engine
	told []network.Condition
}

// narrowShare of a batch is the size of the narrow one, which is used while three of those hold the rows wanted.
const narrowShare = 8

// Denoise estimates the rows that are given, and leaves the others.
func (d networkDenoiser) Denoise(dst [][]float64, noisy []diffusion.Observation) (err error) {
	if err := d.ctx.Err(); err != nil {
		return err
	}
	rows := slices.DeleteFunc(rowset.Others(nil, len(noisy)), func(i int) bool { return noisy[i].Point == nil })
	if d.isMixture() {
		parallel.For(parallel.Workers(), len(rows), func(_, i int) {
			d.mixture.Denoise(dst[rows[i]], noisy[rows[i]].Point, noisy[rows[i]].Variance, d.told[rows[i]].Class)
		})
		return nil
	}
	size := d.size / narrowShare
	if size == 0 || len(rows) > 3*size {
		return d.run(d.programs[0], d.inputs, rows, dst, noisy)
	}
	if d.narrow == nil {
		d.narrowInputs = d.denoiser().NewBatch(size, false)
		if d.narrow, err = d.compile(d.denoiser().Denoise, d.record.Training.Best, d.narrowInputs); err != nil {
			return err
		}
	}
	for some := range slices.Chunk(rows, size) {
		if err := d.run(d.narrow, d.narrowInputs, some, dst, noisy); err != nil {
			return err
		}
	}
	return nil
}

// run calls the network once. Places in the batch beyond the rows keep what they held, and are ignored.
func (d networkDenoiser) run(program *network.Program, inputs network.Batch, rows []int, dst [][]float64, noisy []diffusion.Observation) error {
	parallel.For(parallel.Workers(), len(rows), func(_, i int) {
		inputs.SetNoisy(i, noisy[rows[i]])
		inputs.SetCondition(i, d.told[rows[i]])
		d.setBase(inputs, i, noisy[rows[i]], d.told[rows[i]].Class)
	})
	outputs, err := program.Run(inputs)
	if err != nil {
		return err
	}
	parallel.For(parallel.Workers(), len(rows), func(_, i int) {
		row := dst[rows[i]]
		for _, output := range outputs {
			for k, value := range output.Row(i) {
				row[k] = float64(value)
			}
			row = row[output.Dims[1]:]
		}
	})
	return nil
}
