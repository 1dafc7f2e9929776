package hsdiff

import (
	"context"

	"github.com/hyperspherediff/hsdiff/dataset"
)

// SampleOptions are the choices of Sample. The zero value draws 10 rows of each class, or 100 if there are no classes.
type SampleOptions struct {
	// Total is shared evenly among the classes. Give it or PerClass.
	Total, PerClass int
	// Classes names the classes to draw, in order. The default is all.
	Classes []string
	// NewClasses is a number of classes to invent, and draw in place of the model's. No two of their axes, and none with
	// a real one, have a cosine above MaxCosine. By default that is as near as real classes come, or more if need be.
	NewClasses int
	MaxCosine  float64
	// Embeddings are rendered in place of the classes, by a model that was trained with the Condition "embedding".
	// Images stand for their features. The default is one image of each row, in order, with its label.
	Embeddings *dataset.Dataset
	// Difficulty is the part of each class to draw from. The default is all of it, evenly.
	Difficulty Band
	// Toward names a class, and asks for samples of the others that lie near their boundary with it.
	Toward string
	// Plain tells the network no difficulty, as in the paper, so that how hard samples are is up to the sampler.
	Plain bool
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
	// Shard, if set, picks one stretch of the rows, so that several machines can share them. See SampleTo and Merge.
	Shard Shard
	// Progress, if set, is called after each batch.
	Progress func(done, total int)
	// Placing, if set, is called while new classes are placed, before the first batch.
	Placing func(Placement)
	// Missed, if set, is told how many samples of a batch missed Difficulty, or crossed the boundary with Toward, in
	// every try. Their nearest tries are kept.
	Missed func(count int)
}

// Sample draws new rows, one class after another, with their difficulty as an extra column.
func (m *Model) Sample(ctx context.Context, opts SampleOptions) (*dataset.Dataset, error) {
	plan, err := m.plan(opts)
	if err != nil {
		return nil, err
	}
	all := &dataset.Dataset{Layout: plan.layout}
	err = m.generate(ctx, plan, opts, func(batch *dataset.Dataset) error {
		if all.Len() == 0 {
			all = batch
			return nil
		}
		appendRows(all, batch)
		for i, extra := range batch.Extras {
			all.Extras[i].Floats = append(all.Extras[i].Floats, extra.Floats...)
		}
		return nil
	}, nil)
	if err != nil {
		return nil, err
	}
	return all, nil
}

// Stream is Sample for more rows than memory holds: it hands each batch to use, and stops if that fails.
func (m *Model) Stream(ctx context.Context, opts SampleOptions, use func(batch *dataset.Dataset) error) error {
	plan, err := m.plan(opts)
	if err != nil {
		return err
	}
	return m.generate(ctx, plan, opts, use, nil)
}

// Trajectory is Sample that shows its work: it returns the rows before each step of the sampler, from pure noise on,
// and then the samples. It tries each sample once.
func (m *Model) Trajectory(ctx context.Context, opts SampleOptions) ([]*dataset.Dataset, error) {
	plan, err := m.plan(opts)
	if err != nil {
		return nil, err
	}
	plan.tries = 1
	var frames []*dataset.Dataset
	step := 0
	err = m.generate(ctx, plan, opts, func(*dataset.Dataset) error { step = 0; return nil }, func(e encoding, rows [][]float64, ids []sampleID) {
		if step == len(frames) {
			frames = append(frames, &dataset.Dataset{Layout: plan.layout})
		}
		for i, row := range rows {
			e.decode(frames[step], row, ids[i].class)
		}
		step++
	})
	if err != nil {
		return nil, err
	}
	return frames, nil
}

func (m *Model) generate(ctx context.Context, plan plan, opts SampleOptions, use func(*dataset.Dataset) error, watch func(encoding, [][]float64, []sampleID)) error {
	if plan.rows() == 0 {
		return nil
	}
	d, err := m.newDrawer(ctx, plan, opts, plan.rows())
	if err != nil {
		return err
	}
	defer d.close()
	from, to := plan.shard.span(plan.total)
	for position := from; position < to; position += d.window() {
		ids := plan.ids(position, min(position+d.window(), to))
		if watch != nil {
			d.watch = func(rows [][]float64) { watch(d.record.Encoding, rows, ids) }
		}
		batch, missed, err := d.draw(ids)
		if err != nil {
			return err
		}
		batch.Layout = plan.layout
		if err := use(batch); err != nil {
			return err
		}
		if opts.Missed != nil && missed > 0 {
			opts.Missed(missed)
		}
		if opts.Progress != nil {
			opts.Progress(position-from+len(ids), plan.rows())
		}
	}
	return nil
}
