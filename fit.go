package hsdiff

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/gaussian"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
)

// The sides of the images that the U-Net takes.
const minImageSide, maxImageSide = 8, 128

// checkLayout refuses rows that no network takes.
func checkLayout(layout dataset.Layout) error {
	if err := layout.Validate(); err != nil {
		return err
	}
	if layout.Dim < 2 {
		return badinput.Errorf("a model needs at least 2 values in a row, not %d", layout.Dim)
	}
	if layout.IsImages() && (min(layout.Height, layout.Width) < minImageSide || max(layout.Height, layout.Width) > maxImageSide) {
		return badinput.Errorf("the images are %d×%d, and a model takes sides of %d to %d pixels: give --size",
			layout.Width, layout.Height, minImageSide, maxImageSide)
	}
	return nil
}

// checkTrainable refuses data that no model can be fitted to.
func checkTrainable(data *dataset.Dataset) error {
	if err := cmp.Or(checkLayout(data.Layout), data.Validate()); err != nil {
		return err
	}
	if data.Len() < 2 {
		return badinput.Errorf("training needs at least 2 rows, and the data has %d", data.Len())
	}
	if empty := slices.Index(data.Counts(), 0); empty >= 0 {
		return badinput.Errorf("class %q has no rows: take it out of the list of classes", data.Classes[empty])
	}
	return nil
}

// newModel splits the data and fits all but the network.
func newModel(data *dataset.Dataset, opts TrainOptions) *Model {
	sums := rowset.Sums(data)
	m := fitModel(data, sums, rowset.HeldOut(data, sums, opts.Seed), opts)
	if opts.byEmbedding() {
		m.record.Embeddings = &embeddingModel{Given: opts.Embeddings != nil, Unfit: true}
	}
	return m
}

// fitModel is newModel for a given split. The sums are those of the rows.
func fitModel(data *dataset.Dataset, sums []uint32, heldOut []int, opts TrainOptions) *Model {
	m := &Model{heldOut: heldOut}
	members := rowset.ByClass(data, rowset.Others(m.heldOut, data.Len()))
	settings, encoding := newSettings(data, opts), newEncoding(data, members)
	logs := encoding.logLengths(data, members)
	all := slices.Concat(logs...)
	if settings.Process == "" {
		settings.Process = processHybrid
		if !data.IsImages() && stat.PopStdDev(all, nil) < sameLengthSpread {
			settings.Process = processVMF
		}
	}
	lengths := processes[settings.Process].lengths
	if lengths == rawLength {
		encoding.fitUnit(all)
	}
	m.gaussian = gaussian.Fit(gaussian.Rows{
		Dim: data.Dim, Members: members,
		Read: func(dst []float64, row int) { encoding.point(dst, data, row) },
	}, basisRank(data.Layout, data.Len()-len(m.heldOut)))
	m.cones = fitCones(data, encoding, members)
	if lengths == logLength {
		encoding.fitLogLengths(logs, all, math.Sqrt(m.gaussian.Variance()))
	} else {
		encoding.fitMeanLengths(logs, all)
	}
	m.record = record{Layout: cloneLayout(data.Layout), Data: describeData(data, sums), Settings: settings, Encoding: encoding}
	m.fitMixture(data, opts)
	return m
}
