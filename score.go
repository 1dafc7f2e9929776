package hsdiff

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/diffusion"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/parallel"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
	"github.com/hyperspherediff/hsdiff/internal/seeded"
	"github.com/hyperspherediff/hsdiff/sphere"
)

// ScoreOptions are the choices of Score. The zero value works.
type ScoreOptions struct {
	// Seed and a row's values decide its score, whatever else is scored with it.
	Seed uint64
	// CheckLabels asks for Scores.LabelGain, at twice the cost.
	CheckLabels bool
	// Progress, if set, is called after each batch.
	Progress func(done, total int)
}

// Scores say how likely each row of a data set is under a model.
type Scores struct {
	// NLL is minus the mean of LogDensity, in nats.
	NLL float64 `json:"nll"`
	// PerArea says that the density is that of a row's direction, per unit area of the unit sphere.
	// Otherwise it is that of the row, per unit volume in the data's own units.
	PerArea bool `json:"per_area"`
	// Bound says that the values are the variational bound, which lies below the log density on average.
	Bound bool `json:"bound"`
	// Exact says that the values are no random estimate.
	Exact bool `json:"exact"`

	// LogDensity is given each row's class, or over all classes if the data has no labels.
	LogDensity []float64 `json:"-"`
	// LabelGain, if asked for, is LogDensity less that over all classes. Below 0, the row is likelier without its label.
	LabelGain []float64 `json:"-"`
	// PValue is the share of a class's real rows that lie further from its axis, which for images is 1 less their
	// difficulty in the model's features. The class is the one in Classes,
	// which indexes the model's: the row's own, or without labels the one that gives the highest value.
	PValue  []float64 `json:"-"`
	Classes []int     `json:"-"`
}

// Score returns the log density of each row, with the p-value of its angle to its class's axis. Low values of either
// mark outliers and wrong labels. A model of the Brownian process gives the paper's variational bound, and any other
// the density of its flow.
func (m *Model) Score(ctx context.Context, data *dataset.Dataset, opts ScoreOptions) (*Scores, error) {
	classes, err := m.classesOf(data)
	if err != nil {
		return nil, err
	}
	if opts.CheckLabels && (data.Labels == nil || m.classes() == 1 || m.record.Embeddings != nil) {
		return nil, badinput.Errorf("--check-labels needs labelled rows, and a model that is told two or more classes: leave it out")
	}
	e, err := m.newEngine(ctx, data.Len())
	if err != nil {
		return nil, err
	}
	defer e.close()
	p, sums, all := m.process(), rowset.Sums(data), rowset.All(data.Len())
	s := &Scores{PerArea: p.lengths == classLength, Bound: p.bounded, Exact: !p.bounded && len(m.newRow()) <= diffusion.MaxExactDim}
	for done := 0; done < data.Len(); done += e.size {
		batch := classes[done:min(done+e.size, data.Len())]
		rows, jacobians := make([][]float64, len(batch)), make([]float64, len(batch))
		for i := range batch {
			rows[i] = m.newRow()
			jacobians[i] = m.record.Encoding.logJacobian(m.record.Encoding.encode(rows[i], data, done+i), data.Dim)
		}
		// With and without its label a row gets the same probes, so much of their noise cancels in the gain.
		logDensities := func(classes []int) ([]float64, error) {
			streams := make([]*rand.Rand, len(rows))
			for i := range streams {
				streams[i] = seeded.Stream(opts.Seed, forScoring, int(sums[done+i]), 0)
			}
			logs, err := e.logDensities(rows, classes, streams)
			if bad := slices.IndexFunc(logs, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }); bad >= 0 {
				return nil, badinput.Errorf("row %d (from 0) is too far from the training data to have a density: check its units", done+bad)
			}
			return logs, err
		}
		logs, err := logDensities(batch)
		if err != nil {
			return nil, err
		}
		s.LogDensity = append(s.LogDensity, floats.AddTo(jacobians, jacobians, logs)...)
		if opts.CheckLabels {
			unlabelled, err := logDensities(slices.Repeat([]int{m.classes()}, len(batch)))
			if err != nil {
				return nil, err
			}
			s.LabelGain = append(s.LabelGain, floats.SubTo(logs, logs, unlabelled)...)
		}
		if data.IsImages() {
			if rows, err = e.embed(data, all[done:done+len(batch)]); err != nil {
				return nil, err
			}
		}
		s.addPValues(m, rows, batch)
		if opts.Progress != nil {
			opts.Progress(done+len(batch), data.Len())
		}
	}
	s.NLL = -stat.Mean(s.LogDensity, nil)
	return s, nil
}

// classesOf returns the model's index of each row's class, or classes() where that is not known.
func (m *Model) classesOf(data *dataset.Dataset) ([]int, error) {
	layout := m.record.Layout
	if err := m.checkRows(data); err != nil {
		return nil, err
	}
	switch {
	case data.Len() == 0:
		return nil, badinput.Errorf("the data has no rows to score")
	case len(layout.Classes) == 0 || (data.Labels == nil && m.classes() == 1):
		return make([]int, data.Len()), nil
	case data.Labels == nil:
		return slices.Repeat([]int{m.classes()}, data.Len()), nil
	}
	classes, found := make([]int, data.Len()), map[int]int{}
	for row := range classes {
		own := data.Class(row)
		if _, ok := found[own]; !ok {
			class, err := m.findClasses(data.Classes[own : own+1])
			if err != nil {
				return nil, fmt.Errorf("row %d (from 0): %w. Give --labels none to score against all classes", row, err)
			}
			found[own] = class[0]
		}
		classes[row] = found[own]
	}
	return classes, nil
}

func (e *engine) logDensities(rows [][]float64, classes []int, streams []*rand.Rand) ([]float64, error) {
	if e.isMixture() {
		logs := make([]float64, len(rows))
		parallel.For(parallel.Workers(), len(rows), func(_, i int) { logs[i] = e.mixture.LogDensity(rows[i], classes[i]) })
		return logs, e.ctx.Err()
	}
	job := e.job(classes, streams)
	if !e.process().bounded {
		job.Steps = e.flowSteps(diffusion.DensitySteps)
		return diffusion.LogDensity(job, rows)
	}
	cones := make([]diffusion.Cone, len(rows))
	for i, class := range classes {
		cones[i] = diffusion.Cone{Axis: rows[i], Radius: math.Pi}
		if class < e.classes() {
			cones[i] = diffusion.Cone{Axis: e.cones.axis(class), Radius: e.cones.radius(class, 1)}
		}
	}
	job.Steps = e.process().chainSteps
	return diffusion.Bound(job, rows, cones)
}

// addPValues appends those of a batch of features. Where the class is not known, a tie goes to the nearer axis.
func (s *Scores) addPValues(m *Model, rows [][]float64, classes []int) {
	pValues, angles, chosen := make([]float64, len(rows)), make([]float64, len(rows)), slices.Clone(classes)
	cones := m.featureCones()
	for _, row := range rows {
		sphere.Normalize(row[:cones.dim()])
	}
	unknown := slices.Contains(classes, m.classes())
	for class := range m.classes() {
		if !unknown && !slices.Contains(classes, class) {
			continue
		}
		axis := cones.axis(class)
		for i, row := range rows {
			if !unknown && classes[i] != class {
				continue
			}
			angle := sphere.Angle(row[:len(axis)], axis)
			if p := cones.pValue(class, angle); p > pValues[i] || (p == pValues[i] && angle < angles[i]) {
				pValues[i], angles[i], chosen[i] = p, angle, class
			}
		}
	}
	s.PValue, s.Classes = append(s.PValue, pValues...), append(s.Classes, chosen...)
}
