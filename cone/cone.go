// Package cone describes each class of labelled vectors as a cone on the unit sphere: an axis, and the spread of
// the class's angles to it. From these come a radius for any coverage, a difficulty and a p-value. No form is
// assumed for the spread.
//
// A row lies too close to an axis that it helped to make, so [Fit] measures it against the axis of the other
// rows of its class. Angles are in radians. A class index out of range causes a panic.
package cone

import (
	"fmt"
	"math"

	"github.com/hyperspherediff/hsdiff/sphere"
)

// Cones holds a cone for each class. It never changes, and is safe for concurrent use.
type Cones struct {
	dim          int
	axes         []axis
	angles       []float64
	difficulties []float64
	spreads      []spread
}

// axis is the sum of the directions of a class's rows.
type axis struct {
	direction []float64
	length    float64
	rows      int
}

// cancelled is the length below which a sum of unit vectors points wherever rounding took it.
const cancelled = 1e-7

// Fit returns the cones of the given number of classes; 0 counts as 1, for rows without labels. A class's axis is
// the mean of its rows' directions, normalised. Where those cancel out, it is the direction of the first row.
// The result does not depend on the number of cores.
func Fit(rows Rows, classes int) (*Cones, error) {
	classes = max(classes, 1)
	lengths, err := rows.lengths(classes)
	if err != nil {
		return nil, err
	}
	return measure(sumAxes(rows, lengths, classes), rows, lengths, true), nil
}

// Calibrate returns cones with the axes of c, whose spreads are the angles of other, held-out rows to those axes.
// Use it when the rows given to [Fit] are tighter than new ones, as a feature extractor's own training rows are.
func (c *Cones) Calibrate(heldOut Rows) (*Cones, error) {
	if heldOut.Dim != c.dim {
		return nil, fmt.Errorf("cone: the held-out rows have %d coordinates and the axes have %d", heldOut.Dim, c.dim)
	}
	lengths, err := heldOut.lengths(c.Len())
	if err != nil {
		return nil, err
	}
	return measure(c.axes, heldOut, lengths, false), nil
}

func sumAxes(rows Rows, lengths []float64, classes int) []axis {
	axes, first := make([]axis, classes), make([]int, classes)
	class := labels(rows.Classes)
	for i, length := range lengths {
		if length == 0 {
			continue
		}
		a := &axes[class.of(i)]
		if a.rows++; a.rows == 1 {
			a.direction, first[class.of(i)] = make([]float64, rows.Dim), i
		}
	}
	// Workers share out the columns, not the rows, so each sum is added in one order. A block of columns fills
	// whole cache lines.
	const block = 32
	rows.split((rows.Dim+block-1)/block, func(from, to int) {
		from, to = from*block, min(to*block, rows.Dim)
		for i, length := range lengths {
			if length > 0 {
				addScaled(axes[class.of(i)].direction[from:to], 1/length, rows.row(i)[from:to])
			}
		}
	})
	for k := range axes {
		a := &axes[k]
		if a.length = sphere.Normalize(a.direction); a.rows > 0 && a.length < cancelled {
			clear(a.direction)
			addScaled(a.direction, 1/lengths[first[k]], rows.row(first[k]))
		}
	}
	return axes
}

func addScaled(sum []float64, scale float64, x []float32) {
	for i, v := range x[:len(sum)] {
		sum[i] += scale * float64(v)
	}
}

// measure takes the rows' angles to the axes. inAxes says that the axes were made from these rows.
func measure(axes []axis, rows Rows, lengths []float64, inAxes bool) *Cones {
	c := &Cones{dim: rows.Dim, axes: axes, angles: make([]float64, len(lengths))}
	rows.split(len(lengths), func(from, to int) {
		for i := from; i < to; i++ {
			switch a := &axes[labels(rows.Classes).of(i)]; {
			case lengths[i] == 0 || a.rows == 0 || inAxes && a.rows == 1:
				c.angles[i] = math.NaN()
			case inAxes:
				c.angles[i] = a.angleToOthers(a.cosine(rows.row(i), lengths[i]))
			default:
				c.angles[i] = math.Acos(a.cosine(rows.row(i), lengths[i]))
			}
		}
	})
	c.rank(rows.Classes, inAxes)
	return c
}

func (a *axis) cosine(x []float32, length float64) float64 {
	return min(max(dot(x, a.direction)/length, -1), 1)
}

// angleToOthers returns the angle between one of the rows, at the given cosine to the axis, and the sum of the rest.
func (a *axis) angleToOthers(cos float64) float64 {
	along, across := a.length*cos-1, a.length*math.Sqrt((1-cos)*(1+cos))
	if along*along+across*across < cancelled*cancelled {
		return math.Pi / 2
	}
	return math.Atan2(across, along)
}

// Len returns the number of classes.
func (c *Cones) Len() int { return len(c.axes) }

// Dim returns the number of coordinates.
func (c *Cones) Dim() int { return c.dim }

// Count returns the number of rows that made the class's axis.
func (c *Cones) Count(class int) int { return c.axes[class].rows }

// Axis returns the class's unit axis, or nil if the class is empty. The slice must not be changed.
func (c *Cones) Axis(class int) []float64 { return c.axes[class].direction }

// Angles returns the angle of each row given to [Fit] or [Cones.Calibrate] to an axis that it had no part in.
// It is NaN for a row of zeros, and where the class has no such axis. The slice must not be changed.
func (c *Cones) Angles() []float64 { return c.angles }

// Difficulties returns the quantile of each of [Cones.Angles] within its class, from 0 on the axis to 1 at the
// rim, and ½ for an angle that is NaN. The slice must not be changed.
func (c *Cones) Difficulties() []float64 { return c.difficulties }

// Angle returns the angle between a new vector, of any length, and the class's axis.
// It is π/2 for a vector of zeros, and NaN for an empty class.
func (c *Cones) Angle(class int, x []float32) float64 {
	if len(x) != c.dim {
		panic("cone: the vector and the axes differ in dimension")
	}
	a, length := &c.axes[class], norm(x)
	switch {
	case a.rows == 0:
		return math.NaN()
	case length == 0:
		return math.Pi / 2
	}
	return math.Acos(a.cosine(x, length))
}

// Radius returns the angle within which a new row of the class falls with probability coverage, or NaN if that is
// outside [0, 1]. The k-th of n angles has coverage k / (n + 1), as in NumPy's "weibull" quantile.
func (c *Cones) Radius(class int, coverage float64) float64 {
	if !(coverage >= 0 && coverage <= 1) {
		return math.NaN()
	}
	return c.spreads[class].quantile(coverage)
}

// MaxAngle returns the class's largest angle. A few rows understate it, so for a class that borrows its spread it
// is at least the radius at 95% coverage.
func (c *Cones) MaxAngle(class int) float64 { return c.spreads[class].largest }

// Difficulty returns the quantile of a new vector's [Cones.Angle] within the class. It is the inverse of
// [Cones.Radius], 0 below all the real angles and 1 beyond them.
func (c *Cones) Difficulty(class int, angle float64) float64 {
	s := &c.spreads[class]
	return rankOf(s.sorted, s.score(angle))
}

// PValue returns the probability that a row of the class lies at least this far from the axis. For n real angles
// it is (1 + those at least as large) / (n + 1), so it is never 0. A small value marks an outlier or a wrong label.
func (c *Cones) PValue(class int, angle float64) float64 {
	if math.IsNaN(angle) {
		return angle
	}
	s := &c.spreads[class]
	return float64(1+len(s.sorted)-countBelow(s.sorted, s.score(angle))) / float64(1+len(s.sorted))
}
