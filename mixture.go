package hsdiff

import (
	"errors"
	"math"
	"time"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/diffusion"
	"github.com/hyperspherediff/hsdiff/internal/mixture"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
	"github.com/hyperspherediff/hsdiff/internal/seeded"
)

const (
	// mixtureShare of a timed run may go on the mixture.
	mixtureShare = 0.25
	// The network counts only if it takes this share off the mixture's held-out loss. Less is chance, and without a
	// network the density is a closed form. A timed run gives it this many steps to do so.
	networkGain, patience = 0.005, 2000
	// sharpSteps multiplies the flow's steps, which with a mixture span some three times as many octaves of noise.
	sharpSteps = 3
)

// takesMixture reports whether the rows are directions in a few dimensions, under the default noise.
func (m *Model) takesMixture() bool {
	settings := m.record.Settings
	return m.record.Layout.Dim <= mixture.MaxDim && settings.Process == processVMF && settings.Schedule == defaultSchedule
}

// fitMixture puts a mixture under the network if the model takes one and the rows are sharp.
func (m *Model) fitMixture(data *dataset.Dataset, opts TrainOptions) {
	settings := &m.record.Settings
	if opts.NoMixture || !m.takesMixture() {
		return
	}
	random, scale := seeded.Stream(settings.Seed, forMixture, 0, 0), m.scale()
	read := func(rows []int) (read []mixture.Row) {
		for _, i := range random.Perm(len(rows))[:min(len(rows), mixture.MaxRows)] {
			row := mixture.Row{Direction: m.newRow(), Class: data.Class(rows[i])}
			m.record.Encoding.direction(row.Direction, data, rows[i])
			read = append(read, row)
		}
		return read
	}
	began := time.Now()
	m.mixtureParameters = mixture.Fit(mixture.Data{
		Trained: read(rowset.Others(m.heldOut, data.Len())), HeldOut: read(m.heldOut), Classes: m.classes(), Scale: scale,
	}, random, func() bool { return opts.Time > 0 && time.Since(began) > shareOf(opts.Time, mixtureShare) })
	if m.openMixture() != nil || m.mixture == nil {
		m.mixtureParameters = mixture.Parameters{}
		return
	}
	// The noise of training keeps its upper end, and reaches down to the detail.
	upper, lower := settings.Noise.Mean+2*settings.Noise.Spread, math.Log(m.mixture.Detail()/scale)-1
	settings.Noise = noiseLaw{Mean: (upper + lower) / 2, Spread: (upper - lower) / 4}
}

// openMixture readies the mixture, if the model has its parameters.
func (m *Model) openMixture() (err error) {
	switch {
	case len(m.mixtureParameters.Kappas) == 0:
	case !m.takesMixture():
		err = errors.New("a mixture does not go with its process and its rows")
	default:
		m.mixture, err = mixture.New(m.mixtureParameters, m.record.Layout.Dim, m.classes())
	}
	return err
}

// isMixture reports whether the model is its mixture alone, since the network has not gained on that.
func (m *Model) isMixture() bool {
	state := m.record.Training
	return m.mixture != nil && len(state.Curve) > 0 && state.Kept.HeldOut >= (1-networkGain)*state.Curve[0].HeldOut
}

// futile reports whether the network has had its chance to gain on the mixture, and has not.
func (m *Model) futile() bool {
	state := m.record.Training
	return m.isMixture() && state.Step-state.Run.Start >= patience
}

// flowSteps returns the steps that this model's flow needs, where a smooth one needs the given number.
func (m *Model) flowSteps(smooth int) int {
	if m.mixture != nil {
		return sharpSteps * smooth
	}
	return smooth
}

// startMixtureSampler is the default for a model that is its mixture alone. Unless the options steer the flow or watch
// it, it draws from the mixture directly, which is the flow's law at a thousandth of the cost.
func startMixtureSampler(e *engine, opts SampleOptions) (batchSampler, error) {
	steered := opts.Guidance > 0 || opts.Toward != "" || opts.KappaScale != 0 || opts.Steps != 0
	return func(job diffusion.Job, classes []int) ([][]float64, error) {
		if steered || job.Watch != nil {
			return diffusion.Flow(job)
		}
		rows := make([][]float64, len(classes))
		for i, class := range classes {
			rows[i] = e.mixture.Rand(e.newRow(), class, job.Streams[i])
		}
		return rows, e.ctx.Err()
	}, nil
}

// setBase gives a row of a batch the mixture's estimate, if there is a mixture. The index classes() withholds the class.
func (m *Model) setBase(batch network.Batch, row int, noisy diffusion.Observation, class int) {
	if m.mixture != nil {
		estimate := m.newRow()
		m.mixture.Denoise(estimate, noisy.Point, noisy.Variance, class)
		batch.SetBase(row, estimate)
	}
}
