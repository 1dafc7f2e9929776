package hsdiff

import (
	"errors"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hyperspherediff/hsdiff/cone"
	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
	"github.com/hyperspherediff/hsdiff/sphere"
)

const (
	// A class's radius is kept at the coverages whose normal scores run evenly between ∓coneScore.
	coneLevels, coneScore = 65, 4.0
	// A cone is measured on at most coneRows rows, and about coneValues values are held at once.
	coneRows, coneValues = 2000, 1 << 22
)

// classCones holds each class's axis, and quantiles of the angle between that and a new row.
type classCones struct {
	// Each list holds one class after another.
	Axes, Radii []float32
	// LeastP is the p-value of an angle beyond all those that were measured.
	LeastP []float32
}

func newClassCones(classes, dim int) classCones {
	return classCones{make([]float32, classes*dim), make([]float32, classes*coneLevels), make([]float32, classes)}
}

// fitCones measures the classes in groups, since package cone needs the rows in a table, and small classes borrow
// from the others in it.
func fitCones(data *dataset.Dataset, e encoding, members [][]int) classCones {
	limit, total := min(max(coneValues/data.Dim, 2*cone.MinRows), coneRows), 0
	for _, rows := range members {
		total += min(len(rows), limit)
	}
	classes := len(members)
	c := newClassCones(classes, data.Dim)
	groups := min(1+total/max(coneValues/data.Dim, 10*cone.MinRows), classes)
	table := cone.Rows{Dim: data.Dim}
	for group := range groups {
		var rows []int
		table.Classes = table.Classes[:0]
		for class := group; class < classes; class += groups {
			for _, row := range rowset.Evenly(members[class], limit) {
				rows, table.Classes = append(rows, row), append(table.Classes, int32(class/groups))
			}
		}
		table.Values = e.directions(table.Values, data, rows)
		cones, _ := cone.Fit(table, int(slices.Max(table.Classes))+1) // the data has been checked for all that this refuses
		for k := range cones.Len() {
			c.set(k*groups+group, cones, k)
		}
	}
	return c
}

func (c classCones) set(class int, cones *cone.Cones, k int) {
	axis := c.Axes[class*cones.Dim():]
	axis[0] = 1 // for a class of flat images, which have no direction
	convert(axis, cones.Axis(k))
	for level := range coneLevels {
		c.radii(class)[level] = float32(cones.Radius(k, distuv.UnitNormal.CDF(coneScore*(2*float64(level)/(coneLevels-1)-1))))
	}
	c.LeastP[class] = float32(cones.PValue(k, math.Inf(1)))
}

func (c classCones) radii(class int) []float32 { return c.Radii[class*coneLevels:][:coneLevels] }

func (c classCones) dim() int { return len(c.Axes) / len(c.LeastP) }

func (c classCones) axis(class int) []float64 {
	dim := c.dim()
	axis := converted[float64](c.Axes[class*dim:][:dim])
	sphere.Normalize(axis)
	return axis
}

// radius returns the angle within which the given share of a class lies.
func (c classCones) radius(class int, coverage float64) float64 {
	score := min(max(distuv.UnitNormal.Quantile(coverage), -coneScore), coneScore)
	place := (score/coneScore + 1) / 2 * (coneLevels - 1)
	below := min(int(place), coneLevels-2)
	radii := c.radii(class)[below:]
	return float64(radii[0]) + (place-float64(below))*float64(radii[1]-radii[0])
}

// pValue returns the share of a class that lies at least this far from its axis.
func (c classCones) pValue(class int, angle float64) float64 {
	return max(1-c.difficulty(class, angle), float64(c.LeastP[class]))
}

// difficulty is the inverse of radius.
func (c classCones) difficulty(class int, angle float64) float64 {
	const rounding = 1e-6 // of the stored axis, which must not push a class of equal rows out of its own cone
	radii, angle := c.radii(class), angle-rounding
	above := sort.Search(coneLevels, func(level int) bool { return float64(radii[level]) >= angle })
	switch above {
	case 0:
		return 0
	case coneLevels:
		return 1
	}
	place := float64(above) - (float64(radii[above])-angle)/float64(radii[above]-radii[above-1])
	return distuv.UnitNormal.CDF(coneScore * (2*place/(coneLevels-1) - 1))
}

// validate reports whether the cones read from a file fit the model.
func (c classCones) validate(classes, dim int) error {
	if len(c.Axes) != classes*dim || len(c.Radii) != classes*coneLevels || len(c.LeastP) != classes {
		return errors.New("the class cones do not fit the dimension and the classes")
	}
	for class, least := range c.LeastP {
		radii := c.radii(class)
		if !(least > 0 && least <= 1 && slices.IsSorted(radii) && radii[0] >= 0 && radii[coneLevels-1] <= math.Pi && floats.Norm(c.axis(class), 2) > 0) {
			return errors.New("a class's cone is out of range")
		}
	}
	return nil
}
