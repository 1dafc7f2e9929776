package hsdiff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/device"
	"github.com/hyperspherediff/hsdiff/internal/train"
)

const maxBatchSize = 1 << 14

// TrainOptions are the choices of Train. The zero value trains for up to ten minutes, with settings picked from the data.
type TrainOptions struct {
	// Time bounds the call. Training ends sooner if the model begins to memorise its rows.
	Time time.Duration
	// Started is when Time began to count, for a caller that wants loading included. The default is now.
	Started time.Time
	// Steps, in place of Time, is the step to train up to. The result then depends on the data and options alone.
	Steps int
	Seed  uint64

	// Process is "vmf", "hybrid", "angular", "brownian" or "gaussian". The default is hybrid, or vmf for vectors of
	// one length.
	Process string
	// Loss is "mse", the default, "cosine" or "geodesic".
	Loss string
	// Schedule is "calibrated", the default, or one of the ablations "cot" and "constant".
	Schedule string
	// Preset is the size of the network: "small", "medium" or "large"; the default grows with Time. "paper" is the
	// network, batch, learning rate and 100,000 steps of App. H.
	Preset       string
	BatchSize    int
	LearningRate float64
	// NoMixture keeps sharp data in a few dimensions from getting a vMF mixture under its network.
	NoMixture bool

	// Extractor gives the features in which the difficulty of images is measured, and is stored in the model. The
	// default is a small CNN, trained on the labels within a tenth of the budget.
	Extractor *Extractor
	// Condition is what the network is told of an image: its "class", the default, or its "embedding", which lets it
	// render new classes and given embeddings. Those are the extractor's features, or Embeddings, with a row for each image.
	Condition  string
	Embeddings *dataset.Dataset

	// Output, if set, is the file that receives the model. Checkpoints are kept beside it while training runs.
	Output string
	// Resume takes up the unfinished run of Output, or trains its finished model further, or else starts afresh.
	Resume bool
	// Force lets a new run replace Output and its checkpoint.
	Force bool

	// Cluster shares each batch among its ranks, which all call Train with the same data and options, and all get the
	// model. Only rank 0 touches Output and reports progress.
	Cluster Cluster

	// Progress, if set, is called after every step.
	Progress func(TrainProgress)
	// ExtractorProgress, if set, is told the share done of the extractor's work, which comes before the first step.
	ExtractorProgress func(done float64)
	// EmbeddingProgress is the same for the work on embeddings, which comes next.
	EmbeddingProgress func(done float64)
}

// TrainProgress is the position of a run.
type TrainProgress struct {
	Step int
	// Done is the share of this call's work that is done, from 0 to 1.
	Done float64
	// Loss is that of the latest batch, and HeldOutLoss that of the latest check.
	Loss, HeldOutLoss float64
}

// Validate reports what Train would refuse in the options, so that a caller can know before loading data.
func (o TrainOptions) Validate() error {
	switch {
	case o.Time < 0 || o.Steps < 0:
		return badinput.Errorf("--time and --steps must be positive")
	case o.Time > 0 && o.Steps > 0:
		return badinput.Errorf("give --time or --steps, not both")
	case o.BatchSize < 0 || o.BatchSize > maxBatchSize:
		return badinput.Errorf("--batch-size %d is out of range: give 1 to %d", o.BatchSize, maxBatchSize)
	case !(o.LearningRate >= 0 && o.LearningRate <= math.MaxFloat32):
		return badinput.Errorf("--learning-rate %v is out of range: give a positive number, such as 0.002", o.LearningRate)
	case o.Resume && o.Output == "":
		return badinput.Errorf("there is nothing to resume without an output file")
	}
	if err := cmp.Or(checkVariant(o.Process, o.Loss, o.Schedule), checkChoice("--preset", o.Preset, presets), o.checkCondition()); err != nil {
		return err
	}
	return checkOutput(o)
}

// Train fits a model to the data. A tenth of the rows are held out, and the model keeps the averaged weights that
// did best on those.
//
// If the context ends or the loss stops being finite (ErrDiverged), Train returns a usable model along with the
// error, and has saved it to Output.
func Train(ctx context.Context, data *dataset.Dataset, opts TrainOptions) (_ *Model, err error) {
	defer func() { err = opts.Cluster.world.Agree(err) }()
	if opts.Started.IsZero() {
		opts.Started = time.Now()
	}
	if err := cmp.Or(opts.Validate(), checkTrainable(data), checkProcessDim(opts.Process, data.Dim), opts.checkEmbeddings(data)); err != nil {
		return nil, err
	}
	if opts.Extractor != nil && !data.IsImages() {
		return nil, badinput.Errorf("vectors are their own features: leave out --extractor")
	}
	opts = opts.WithDefaults()
	if err := opts.Cluster.checkSameJob(data, opts); err != nil {
		return nil, err
	}
	switch {
	case opts.Cluster.Rank() > 0:
		return follow(ctx, data, opts)
	case opts.Output != "":
		return trainToFile(ctx, data, opts)
	}
	return newModel(data, opts).trainInMemory(ctx, data, opts)
}

func (m *Model) trainInMemory(ctx context.Context, data *dataset.Dataset, opts TrainOptions) (*Model, error) {
	err := m.train(ctx, data, opts, nil)
	if !m.usableAfter(err) {
		return nil, err
	}
	return m, err
}

func (m *Model) train(ctx context.Context, data *dataset.Dataset, opts TrainOptions, checkpoint func(*train.State) error) error {
	d, err := device.Current()
	if err := cmp.Or(err, opts.Cluster.checkBatchSize(m.record.Settings.BatchSize)); err != nil {
		return err
	}
	if opts.Cluster.Rank() == 0 {
		if err := m.fitFeatures(ctx, data, opts); err != nil {
			return err
		}
	}
	embeddings, err := m.prepareEmbeddings(ctx, data, opts)
	if err != nil {
		return err
	}
	if opts.Cluster.Rank() == 0 {
		if err := opts.Cluster.lead(m); err != nil {
			return err
		}
	}
	batches := newBatcher(m, data, opts.Cluster)
	batches.embeddings = embeddings
	task := train.Task{
		Backend: m.record.Settings.Optimiser.Backend(d.Exact, d.Fast), Loss: m.denoiser().Loss, Team: batches.team,
		Batch: batches.training, HeldOut: batches.heldOut, HeldOutBatches: batches.heldOutBatches(),
		Optimiser: m.record.Settings.Optimiser, Seed: opts.Seed,
		Budget: train.Budget{Steps: opts.Steps, Time: opts.Time}, Started: opts.Started,
		Checkpoint: checkpoint, Futile: m.futile,
	}
	if len(m.heldOut) == 0 {
		// Nothing could tell learning from memorising, so the model stays the class Gaussian.
		task.Budget, task.HeldOutBatches = train.Budget{}, 0
	}
	if opts.Progress != nil {
		task.Progress = func(state *train.State, done, loss float64) {
			opts.Progress(TrainProgress{state.Step, done, loss, state.Curve[len(state.Curve)-1].HeldOut})
		}
	}
	err = train.Train(ctx, task, &m.record.Training)
	if errors.Is(err, ErrDiverged) {
		return fmt.Errorf("training stopped at %w; the model keeps the weights of step %d: try a lower --learning-rate",
			err, m.record.Training.Kept.Step)
	}
	return err
}

// usableAfter reports whether training that ended with this error left a model to hand over.
func (m *Model) usableAfter(err error) bool {
	stopped := errors.Is(err, ErrDiverged) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
	return m.record.Training.Best != nil && (err == nil || stopped)
}

func shareOf(budget time.Duration, share float64) time.Duration {
	return time.Duration(share * float64(budget))
}
