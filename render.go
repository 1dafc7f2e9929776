package hsdiff

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
	"github.com/hyperspherediff/hsdiff/internal/seeded"
)

// checkGiven refuses embeddings that the model cannot render, and options that would choose others.
func (m *Model) checkGiven(opts SampleOptions) error {
	given, e := opts.Embeddings, m.record.Embeddings
	switch {
	case given == nil:
		return nil
	case e == nil:
		return badinput.Errorf("--embeddings needs a model of images that was trained with --condition embedding")
	case opts.NewClasses > 0 || len(opts.Classes) > 0 || opts.Difficulty != Band{} || opts.Toward != "" || opts.Plain || samplers[opts.Sampler].usesCone:
		return badinput.Errorf("--embeddings says what each image shows, as do --new-classes, --class, --difficulty, --toward, --plain and --sampler cone: give one or the other")
	case given.Len() == 0:
		return badinput.Errorf("--embeddings has no rows")
	case given.IsImages() && e.Given:
		return badinput.Errorf("the model was trained on your own embeddings, so it cannot embed images: give vectors from the same source")
	case !given.IsImages() && given.Dim != e.source.record.Layout.Dim:
		return badinput.Errorf("--embeddings holds %s, and the model was trained on %s: give embeddings from the same source",
			rowShape(given.Layout), rowShape(e.source.record.Layout))
	}
	if err := given.Validate(); err != nil {
		return fmt.Errorf("--embeddings: %w", err)
	}
	return nil
}

// withGiven plans the images of given embeddings. Without a count there is one for each row, in order. With one, the
// samples of a class go round its rows, and unlabelled rows are classes named by their number.
func (p plan) withGiven(opts SampleOptions) plan {
	given, rows := opts.Embeddings, rowset.All(opts.Embeddings.Len())
	p.layout.Classes, p.layout.IntegerLabels = slices.Clone(given.Classes), given.IntegerLabels
	switch {
	case opts.Total == 0 && opts.PerClass == 0:
		p.inOrder, p.classes, p.total = given, []int{0}, given.Len()
		return p
	case given.Labels != nil:
		p.members = rowset.ByClass(given, rows)
	default:
		p.members, p.layout.IntegerLabels = slices.Collect(slices.Chunk(rows, 1)), true
		for _, row := range rows {
			p.layout.Classes = append(p.layout.Classes, strconv.Itoa(row))
		}
	}
	p.classes = slices.DeleteFunc(rowset.All(len(p.members)), func(class int) bool { return len(p.members[class]) == 0 })
	p.total = max(opts.Total, opts.PerClass*len(p.classes))
	return p
}

// givenRow returns the row of the given embeddings that a sample shows.
func (p plan) givenRow(id sampleID) int {
	if p.inOrder != nil {
		return id.number
	}
	return p.members[id.class][id.number%len(p.members[id.class])]
}

// newRenderer returns the drawer of a model that is told embeddings. Whatever says where samples fall goes to the
// drawer of those.
func (m *Model) newRenderer(ctx context.Context, p plan, opts SampleOptions, rows int) (_ *drawer, err error) {
	view := *m
	if view.record.Layout = p.layout; opts.NewClasses > 0 || opts.Embeddings != nil {
		view.record.Encoding.Lengths = slices.Repeat(m.record.Encoding.Lengths[m.classes():], view.classes()+1)
	}
	own := SampleOptions{
		Classes: opts.Classes, NewClasses: opts.NewClasses, MaxCosine: opts.MaxCosine, Placing: opts.Placing,
		Difficulty: opts.Difficulty, Toward: opts.Toward, Plain: opts.Plain, Seed: seeded.Mix(opts.Seed, forEmbeddings),
	}
	if p.sampler.usesCone {
		own.Sampler, own.Cone = opts.Sampler, opts.Cone
		p.sampler, _ = m.sampler("") // a default always suits
	}
	p.steering = steering{toward: -1}
	d, err := view.startDrawer(ctx, p, opts, rows)
	if err != nil {
		return nil, err
	}
	if opts.Embeddings == nil {
		source := m.record.Embeddings.source
		if p, err = source.plan(own); err == nil {
			d.source, err = source.newDrawer(ctx, p, own, d.size)
		}
	}
	if err != nil {
		d.close()
		return nil, err
	}
	return d, nil
}

// render draws an image of each sample's embedding. An image has the difficulty of its embedding, if that was drawn.
func (d *drawer) render(ids []sampleID) (batch *dataset.Dataset, missed int, err error) {
	var embeddings *dataset.Dataset
	if d.source != nil {
		embeddings, missed, err = d.source.draw(ids)
	} else {
		embeddings, err = d.givenEmbeddings(ids)
	}
	if err != nil {
		return nil, 0, err
	}
	attempts, units := make([]attempt, len(ids)), unitVectors(embeddings)
	for i, id := range ids {
		attempts[i] = attempt{sampleID: id, embedding: units.Vector(i)}
	}
	if err := d.sample(attempts); err != nil {
		return nil, 0, err
	}
	if batch, err = d.decode(attempts); err != nil {
		return nil, 0, err
	}
	if d.source != nil {
		batch.Extras = embeddings.Extras
	}
	return batch, missed, nil
}

func (d *drawer) givenEmbeddings(ids []sampleID) (*dataset.Dataset, error) {
	given, rows := d.opts.Embeddings, make([]int, len(ids))
	for i, id := range ids {
		rows[i] = d.plan.givenRow(id)
	}
	if !given.IsImages() {
		return given.Select(rows), nil
	}
	features, err := d.embed(given, rows)
	vectors := slices.Concat(features...)
	return &dataset.Dataset{Layout: dataset.Layout{Dim: len(vectors) / len(rows)}, Vectors: converted[float32](vectors)}, err
}
