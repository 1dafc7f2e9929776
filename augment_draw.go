package hsdiff

import (
	"slices"
	"time"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/fewshot"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
	"github.com/hyperspherediff/hsdiff/metrics"
)

const (
	// A class is given up once it has drawn so many samples for each that it kept, and so many more.
	drawsPerKept, spareDraws = 20, 200
	// Of a class that gets no samples, this many rows are enough to screen the others' by.
	screeningRows = 2000
)

// harvest holds the samples of each class that were kept, and for images their features.
type harvest struct {
	classes        []AugmentedClass
	rows, features []dataset.Dataset
	// late says that the time ran out, and placed that real rows shaped some samples directly.
	late, placed bool
}

func (a *augmenter) newHarvest() *harvest {
	h := &harvest{rows: make([]dataset.Dataset, len(a.counts)), features: make([]dataset.Dataset, len(a.counts))}
	for class, count := range a.counts {
		h.classes = append(h.classes, AugmentedClass{Label: a.data.Classes[class], Real: count, Short: max(a.target-count, 0)})
	}
	return h
}

func (c AugmentedClass) drawn() int { return c.Added + c.Copies + c.InOtherClass + c.OutOfBand }

func (c AugmentedClass) wantsMore() bool {
	return c.Short > 0 && c.drawn() < drawsPerKept*c.Added+spareDraws
}

func (h *harvest) lacking() (rows int) {
	for _, c := range h.classes {
		rows += c.Short
	}
	return rows
}

// next returns up to size samples to draw, from the classes in turn and starting with those that have drawn least.
// Each class's numbers follow on, so what it keeps does not depend on the size.
func (h *harvest) next(size int) (ids []sampleID) {
	open := slices.DeleteFunc(rowset.All(len(h.classes)), func(class int) bool { return !h.classes[class].wantsMore() })
	slices.SortStableFunc(open, func(a, b int) int { return h.classes[a].drawn() - h.classes[b].drawn() })
	for i := 0; i < size && len(open) > 0; i++ {
		class := open[i%len(open)]
		ids = append(ids, sampleID{class: class, number: h.classes[class].drawn() + i/len(open)})
	}
	return ids
}

// take counts one sample, unless its class is done.
func (h *harvest) take(samples, features *dataset.Dataset, row int, fault metrics.Fault, inBand bool) {
	class := samples.Class(row)
	switch c := &h.classes[class]; {
	case !c.wantsMore():
	case fault == metrics.Copied:
		c.Copies++
	case fault == metrics.Mislabelled:
		c.InOtherClass++
	case !inBand:
		c.OutOfBand++
	default:
		c.Added, c.Short = c.Added+1, c.Short-1
		rows, kept := &h.rows[class], &h.features[class]
		if rows.Labels = append(rows.Labels, int32(class)); !samples.IsImages() {
			rows.Vectors = append(rows.Vectors, samples.Vector(row)...)
			*kept = *rows
			return
		}
		rows.Pixels = append(rows.Pixels, samples.Image(row)...)
		kept.Vectors, kept.Labels = append(kept.Vectors, features.Vector(row)...), rows.Labels
	}
}

// fill draws until every class has what it lacks. Of the real rows, it uses only the given ones.
func (a *augmenter) fill(stage string, reals []int) (*harvest, error) {
	h, members := a.newHarvest(), rowset.ByClass(a.data, reals)
	screen, err := a.newScreen(members)
	if err != nil {
		return nil, err
	}
	opts, total := SampleOptions{Difficulty: a.opts.Difficulty, Seed: a.opts.Seed}, h.lacking()
	plan, err := a.model.plan(opts)
	if err != nil {
		return nil, err
	}
	if opts.Difficulty == (Band{}) {
		plan.tries = 1 // the screen decides what is drawn again
	}
	const leastBatch = 32
	d, err := a.model.newDrawer(a.ctx, plan, opts, max(total, leastBatch))
	if err != nil {
		return nil, err
	}
	defer d.close()
	few := a.newFewShot(members)
	h.placed = few != nil
	for !h.late {
		ids, began := h.next(min(d.window(), max(h.lacking(), d.size))), time.Now()
		if len(ids) == 0 {
			break
		}
		samples, features, err := a.draw(d, ids, few)
		if err != nil {
			return nil, err
		}
		faults, err := screen.Faults(a.ctx, features)
		if err != nil {
			return nil, err
		}
		band := Band{float64(float32(plan.band.Lo)), float64(float32(plan.band.Hi))} // as difficulties are rounded
		for row, fault := range faults {
			h.take(samples, features, row, fault, band.miss(float64(samples.Extras[0].Floats[row])) == 0)
		}
		a.progress(stage, "samples", total-h.lacking(), total)
		if a.overruns(drawingShare, time.Since(began)*time.Duration(h.lacking()/len(ids))) {
			d.opts.Steps = plan.sampler.steps / 2 // rougher samples are better than too few
		}
		h.late = a.overruns(drawingShare, 0)
	}
	return h, nil
}

func (a *augmenter) newScreen(members [][]int) (*metrics.Screen, error) {
	var rows, unseen []int
	for class, own := range members {
		if a.counts[class] >= a.target {
			own = rowset.Evenly(own, screeningRows)
		}
		rows = append(rows, own...)
	}
	for place, row := range rows {
		// The model's extractor has drawn all other images toward their axes.
		if _, held := slices.BinarySearch(a.heldOut, row); held && a.data.IsImages() {
			unseen = append(unseen, place)
		}
	}
	return metrics.NewScreen(a.ctx, a.features.Select(rows), unseen)
}

// draw returns samples with the data's classes, and their features.
func (a *augmenter) draw(d *drawer, ids []sampleID, few *fewShot) (samples, features *dataset.Dataset, err error) {
	inModel := slices.Clone(ids)
	for i, id := range ids {
		if inModel[i].class = a.modelClass[id.class]; few.moves(id.class) {
			inModel[i].number = fewshot.Draw(id.number)
		}
	}
	if samples, _, err = d.draw(inModel); err != nil {
		return nil, nil, err
	}
	samples.Layout = a.data.Layout
	for row, id := range ids {
		if samples.Labels[row] = int32(id.class); few.moves(id.class) {
			few.place(samples.Vector(row), id)
		}
	}
	if !samples.IsImages() {
		return samples, samples, nil
	}
	features = &dataset.Dataset{Layout: a.features.Layout, Labels: samples.Labels}
	for rows := range slices.Chunk(rowset.All(len(ids)), d.size) {
		embedded, err := d.embed(samples, rows)
		if err != nil {
			return nil, nil, err
		}
		for _, vector := range embedded {
			features.Vectors = append(features.Vectors, converted[float32](vector)...)
		}
	}
	return samples, features, nil
}
