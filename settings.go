package hsdiff

import (
	"cmp"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/train"
)

// settings are the choices of a run, which stay the same when it is resumed.
type settings struct {
	Process   string          `json:"process"`
	Loss      string          `json:"loss"`
	Schedule  string          `json:"schedule"`
	Preset    string          `json:"preset"`
	Shape     network.Shape   `json:"network"`
	BatchSize int             `json:"batch_size"`
	Optimiser train.Optimiser `json:"optimiser"`
	Seed      uint64          `json:"seed"`
	Noise     noiseLaw        `json:"noise"`
}

// noiseLaw is the normal law of log(σ / s) in training.
type noiseLaw struct {
	Mean   float64 `json:"mean"`
	Spread float64 `json:"spread"`
}

func (l noiseLaw) quantile(p float64) float64 { return l.Mean + l.Spread*distuv.UnitNormal.Quantile(p) }

// newSettings fills in what the options leave open, except the process, which needs the rows' lengths.
func newSettings(data *dataset.Dataset, opts TrainOptions) settings {
	name := opts.preset()
	s := presets[name](data.Layout)
	s.Process, s.Preset, s.Seed = opts.Process, name, opts.Seed
	s.Loss, s.Schedule = cmp.Or(opts.Loss, defaultLoss), cmp.Or(opts.Schedule, defaultSchedule)
	s.BatchSize = cmp.Or(opts.BatchSize, s.BatchSize)
	if opts.LearningRate > 0 {
		s.Optimiser = train.Optimiser{Adam: opts.LearningRate, Muon: s.Optimiser.Muon / s.Optimiser.Adam * opts.LearningRate}
	}
	return s
}

// conflict names the first option that asks for something else than the settings of the run to resume.
func (s settings) conflict(opts TrainOptions) error {
	for _, c := range []struct {
		flag     string
		was, now any
	}{
		{"--process", s.Process, cmp.Or(opts.Process, s.Process)},
		{"--loss", s.Loss, cmp.Or(opts.Loss, s.Loss)},
		{"--schedule", s.Schedule, cmp.Or(opts.Schedule, s.Schedule)},
		{"--preset", s.Preset, cmp.Or(opts.Preset, s.Preset)},
		{"--batch-size", s.BatchSize, cmp.Or(opts.BatchSize, s.BatchSize)},
		{"--learning-rate", s.Optimiser.Adam, cmp.Or(opts.LearningRate, s.Optimiser.Adam)},
		{"--seed", s.Seed, opts.Seed},
	} {
		if c.was != c.now {
			return badinput.Errorf("it was trained with %s %v, not %v", c.flag, c.was, c.now)
		}
	}
	return nil
}
