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
	"github.com/hyperspherediff/hsdiff/internal/rowset"
	"github.com/hyperspherediff/hsdiff/internal/seeded"
	"github.com/hyperspherediff/hsdiff/sphere"
)

// drawer makes batches of samples, and draws again those that miss what was asked.
type drawer struct {
	*engine
	plan plan
	opts SampleOptions
	run  batchSampler
	// watch, if set, is shown the rows before each step and after the last.
	watch func(rows [][]float64)
	// source draws the embeddings to render, if the network is told those and none were given.
	source *drawer
}

// newDrawer readies the model to draw about so many rows of the plan.
func (m *Model) newDrawer(ctx context.Context, p plan, opts SampleOptions, rows int) (_ *drawer, err error) {
	if m.record.Embeddings != nil {
		return m.newRenderer(ctx, p, opts, rows)
	}
	if opts.NewClasses > 0 {
		if m, err = m.invent(ctx, p.layout, opts); err != nil {
			return nil, err
		}
	}
	return m.startDrawer(ctx, p, opts, rows)
}

func (m *Model) startDrawer(ctx context.Context, p plan, opts SampleOptions, rows int) (*drawer, error) {
	e, err := m.newEngine(ctx, rows)
	if err != nil {
		return nil, err
	}
	d := &drawer{engine: e, plan: p, opts: opts}
	if d.run, err = p.sampler.start(e, opts); err != nil {
		e.close()
		return nil, err
	}
	return d, nil
}

func (d *drawer) close() {
	if d.engine.close(); d.source != nil {
		d.source.close()
	}
}

// window returns how many samples to draw at a time. Those that may be drawn again come several batches at once, so
// that their further tries fill batches too.
func (d *drawer) window() int {
	const batches = 8
	return d.size * min(max(d.plan.tries, 1), batches)
}

// attempt is one try at a sample.
type attempt struct {
	sampleID
	try              int
	embedding        []float32
	row              []float64
	difficulty, miss float64
}

// draw returns, for each sample, its first try that hit or else its nearest miss, and how many of those fail.
func (d *drawer) draw(ids []sampleID) (batch *dataset.Dataset, missed int, err error) {
	if d.record.Embeddings != nil {
		return d.render(ids)
	}
	best, pending := make([]attempt, len(ids)), rowset.All(len(ids))
	for tried, each := 0, 1; len(pending) > 0 && tried < d.plan.tries; tried += each {
		if tried > 0 { // spare rows of the batch take further tries
			each = min(max(d.size/len(pending), 1), d.plan.tries-tried)
		}
		attempts := make([]attempt, each*len(pending))
		for i := range attempts {
			attempts[i] = attempt{sampleID: ids[pending[i/each]], try: tried + i%each}
		}
		for batch := range slices.Chunk(attempts, d.size) {
			if err := d.attempt(batch); err != nil {
				return nil, 0, err
			}
		}
		for i, a := range attempts {
			if kept := &best[pending[i/each]]; kept.row == nil || a.miss < kept.miss {
				*kept = a
			}
		}
		pending = slices.DeleteFunc(pending, func(i int) bool { return best[i].miss == 0 })
	}
	if batch, err = d.decode(best); err != nil {
		return nil, 0, err
	}
	difficulties := make([]float32, len(best))
	for i, a := range best {
		if difficulties[i] = float32(a.difficulty); a.miss > failure {
			missed++
		}
	}
	batch.Extras = []dataset.Extra{{Name: dataset.Difficulty, Floats: difficulties}}
	return batch, missed, nil
}

// sample gives each attempt its row.
func (d *drawer) sample(attempts []attempt) error {
	rows, err := d.run(d.samplingJob(attempts))
	for i, row := range rows {
		attempts[i].row = row
	}
	return err
}

// attempt samples the rows and judges them.
func (d *drawer) attempt(attempts []attempt) error {
	if err := d.sample(attempts); err != nil {
		return err
	}
	features, err := d.features(attempts)
	if err != nil {
		return err
	}
	cones := d.featureCones()
	parallel.For(parallel.Workers(), len(attempts), func(_, i int) {
		a := &attempts[i]
		aim := d.plan.aim(d.opts.Seed, a.sampleID)
		a.difficulty, a.miss = d.plan.judge(cones, a.class, features[i], aim)
		// A vector that was aimed misses by little, and its angle can simply be set.
		if a.miss > 0 && d.plan.aimed && !d.record.Layout.IsImages() {
			a.difficulty, a.miss = aim, 0
			turn(a.row[:d.record.Layout.Dim], cones.axis(a.class), cones.radius(a.class, a.difficulty))
		}
	})
	return nil
}

// features returns the unit vector of each row in the space of the cones.
func (d *drawer) features(attempts []attempt) ([][]float64, error) {
	if d.record.Layout.IsImages() {
		images, err := d.decode(attempts)
		if err != nil {
			return nil, err
		}
		return d.embed(images, rowset.All(len(attempts)))
	}
	features := make([][]float64, len(attempts))
	for i, a := range attempts {
		vector := a.row[:d.record.Layout.Dim]
		pinConstants(vector, d.record.Encoding.Constants, d.record.Encoding.scale(a.row, a.class))
		features[i] = slices.Clone(vector)
		sphere.Normalize(features[i])
	}
	return features, nil
}

// samplingJob describes a batch of attempts to the sampler.
func (d *drawer) samplingJob(attempts []attempt) (job diffusion.Job, classes []int) {
	streams := make([]*rand.Rand, len(attempts))
	for i, a := range attempts {
		seed := d.opts.Seed
		if a.try > 0 {
			seed = seeded.Mix(seed, uint64(a.try))
		}
		classes, streams[i] = append(classes, a.class), seeded.Stream(seed, forSampling, a.class, a.number)
	}
	conditions := d.conditions(classes)
	for i, a := range attempts {
		if a.embedding != nil {
			conditions[i] = d.embeddingCondition(d.newRow(), a.embedding)
		} else if d.plan.aimed {
			aim, c := d.plan.aim(d.opts.Seed, a.sampleID), conditions[i]
			c.Centre = slices.Clone(c.Centre)
			conditions[i] = d.withDifficulty(c, a.class, aim, d.cones.radius(a.class, aim))
		}
	}
	job = d.conditionedJob(conditions, streams)
	job.Steps, job.KappaScale, job.Watch = cmp.Or(d.opts.Steps, d.plan.sampler.steps), d.opts.KappaScale, d.watch
	all := func(class int) diffusion.Job { return d.job(slices.Repeat([]int{class}, len(attempts)), nil) }
	if d.plan.toward >= 0 {
		// A blend of two scores is the score of a geometric mean of the two densities, which is high where both are.
		other := all(d.plan.toward)
		job.Denoiser = diffusion.Guided{Class: job.Denoiser, Any: other.Denoiser, Weight: -towardWeight}
		for i, centre := range job.Centres {
			job.Centres[i] = blend(slices.Clone(centre), other.Centres[i], towardWeight)
		}
	}
	if d.opts.Guidance > 0 {
		job.Denoiser = diffusion.Guided{Class: job.Denoiser, Any: all(d.classes()).Denoiser, Weight: d.opts.Guidance}
	}
	if d.record.Layout.IsImages() {
		job.Denoiser = pixelDenoiser{job.Denoiser, d.Model, classes}
	}
	return job, classes
}

// decode turns rows of the process into data.
func (m *Model) decode(attempts []attempt) (*dataset.Dataset, error) {
	data := &dataset.Dataset{Layout: m.record.Layout}
	for _, a := range attempts {
		if !m.record.Encoding.decode(data, a.row, a.class) {
			return nil, errors.New("the model gave a sample that is not finite: use less --guidance, or train the model anew")
		}
	}
	return data, nil
}
