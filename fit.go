package hsdiff

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/gaussian"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
)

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
		encoding.fitLogLengths(logs, all, m.scale())
	} else {
		encoding.fitMeanLengths(logs, all)
	}
	m.record = record{Layout: cloneLayout(data.Layout), Data: describeData(data, sums), Settings: settings, Encoding: encoding}
	m.fitMixture(data, opts)
	return m
}
