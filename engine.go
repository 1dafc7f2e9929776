package hsdiff

import (
	"context"
	"math/rand/v2"

	"github.com/gomlx/compute"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/diffusion"
	"github.com/hyperspherediff/hsdiff/internal/device"
	"github.com/hyperspherediff/hsdiff/internal/extractor"
	"github.com/hyperspherediff/hsdiff/internal/network"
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
		features = append(features, converted[float64](raw.Vector(i)))
		sphere.Normalize(features[i])
	}
	return features, err
}

// job describes a batch of rows of the given classes. The index classes() withholds a row's class.
func (e *engine) job(classes []int, streams []*rand.Rand) diffusion.Job {
	return e.conditionedJob(e.conditions(classes), streams)
}

func (e *engine) conditionedJob(conditions []network.Condition, streams []*rand.Rand) diffusion.Job {
	job := diffusion.Job{
		Process: e.process().noise, Schedule: schedules[e.record.Settings.Schedule], Scale: e.scale(), Streams: streams,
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
