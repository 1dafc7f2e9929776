package metrics

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/cone"
	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/metrics/internal/dense"
)

// leastPeerRows is the size of class from which leaving a row out hardly moves the axis.
const leastPeerRows = 10

// placeInCones fits the real classes' cones and places every row in its own.
func (c *comparison) placeInCones(unseen []int) error {
	reals := c.reals.data
	cones, measured, err := fitCones(reals, unseen)
	if err != nil {
		return err
	}
	axes := dense.New(len(reals.Classes), reals.Dim)
	for i, rows := range classCounts(reals) {
		class := Class{Label: reals.Classes[i], RealRows: rows, Axis: cones.Axis(i)}
		if class.Axis != nil {
			for m := range SubCones - 1 {
				class.Edges[m] = cones.Radius(i, float64(m+1)/SubCones)
			}
			class.Edges[SubCones-1], class.Edge95 = cones.MaxAngle(i), cones.Radius(i, 0.95)
			copy(axes.Row(i), class.Axis)
		}
		c.Classes = append(c.Classes, class)
	}

	peers := make([]Row, len(measured))
	for i, angle := range cones.Angles() {
		row, class := measured[i], reals.Class(measured[i])
		if cones.Count(class) < leastPeerRows {
			angle = math.NaN()
		}
		peers[i] = c.peers[row]
		c.place(&peers[i], class, angle, reals.Vector(row))
	}
	c.peers = peers
	for _, set := range []*scored{c.generated, c.holdout} {
		data := set.all.data
		const batch = 96
		each((data.Len()+batch-1)/batch, func(b int) {
			from, to := b*batch, min((b+1)*batch, data.Len())
			for i := from; i < to; i++ {
				c.place(&set.rows[i], data.Class(i), cones.Angle(data.Class(i), data.Vector(i)), data.Vector(i))
			}
			if c.Labelled && (c.Invented == nil || set == c.holdout) {
				c.classify(set.rows[from:to], data.Vectors[from*data.Dim:to*data.Dim], axes)
			}
		})
	}
	return nil
}

// fitCones also returns the rows that the cones' angles belong to.
func fitCones(reals *dataset.Dataset, unseen []int) (cones *cone.Cones, measured []int, err error) {
	rowsOf := func(data *dataset.Dataset) cone.Rows {
		return cone.Rows{Dim: data.Dim, Values: data.Vectors, Classes: data.Labels}
	}
	left, isMeasured := classCounts(reals), make([]bool, reals.Len())
	for _, row := range unseen {
		if class := reals.Class(row); left[class] > 1 && !isMeasured[row] { // every class needs a row for its axis
			left[class]--
			isMeasured[row] = true
		}
	}
	var others []int
	for row, is := range isMeasured {
		if is {
			measured = append(measured, row)
		} else {
			others = append(others, row)
		}
	}
	if measured == nil {
		cones, err = cone.Fit(rowsOf(reals), len(reals.Classes))
		return cones, others, err
	}
	if cones, err = cone.Fit(rowsOf(reals.Select(others)), len(reals.Classes)); err != nil {
		return nil, nil, err
	}
	cones, err = cones.Calibrate(rowsOf(reals.Select(measured)))
	return cones, measured, err
}

func (c *comparison) place(row *Row, class int, angle float64, vector []float32) {
	row.Class, row.Cosine, row.correct = class, math.Cos(angle), math.NaN()
	row.SubCone, _ = slices.BinarySearch(c.Classes[class].Edges[:], angle)
	row.beyond95 = angle > c.Classes[class].Edge95
	squares := 0.0
	for _, value := range vector {
		squares += float64(value) * float64(value)
	}
	row.length = math.Sqrt(squares)
}

// classify marks the rows whose nearest axis is their own.
func (c *comparison) classify(rows []Row, vectors []float32, axes dense.Matrix) {
	wide := dense.New(len(rows), axes.Cols)
	widen(wide.Data, vectors)
	dots := dense.Product(wide, axes)
	for i := range rows {
		if math.IsNaN(rows[i].Cosine) {
			continue
		}
		for class := range c.Classes {
			if c.Classes[class].Axis == nil {
				dots.Row(i)[class] = math.Inf(-1)
			}
		}
		rows[i].correct = indicator(floats.MaxIdx(dots.Row(i)) == rows[i].Class)
	}
}
