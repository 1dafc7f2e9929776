package report

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/metrics"
	"github.com/hyperspherediff/hsdiff/sphere"
)

// A scene is what sphere.js and map.js draw.
//
// Three-dimensional rows are shown where they are. A linear projection of longer ones would carry points across the
// edges of their cones, so each is put at its true angle to its class's axis, times one Scale for the whole scene.
// Its bearing around the axis comes from the class's two main directions.
type scene struct {
	Exact bool        `json:"exact"`
	Earth bool        `json:"earth"`
	Scale float64     `json:"-"`
	Cones []sceneCone `json:"cones"`
}

type sceneCone struct {
	Label   string     `json:"label"`
	Axis    [3]float64 `json:"axis"`
	Radius  float64    `json:"radius"`
	AtFault bool       `json:"atFault"`
	// Generated and HeldOut hold x, y and z of each point, in ten-thousandths.
	Generated []int `json:"generated"`
	HeldOut   []int `json:"heldOut"`
}

func (e *Evaluation) scene(shown []shownClass) scene {
	s := scene{Exact: e.SampleFeatures.Dim == 3 && !e.Real.IsImages(), Earth: e.Real.LatLon, Scale: 1}
	if len(shown) == 0 {
		return s
	}
	const fewestPoints = 500
	mostPoints := 6000
	var axes []r3.Vec
	if !s.Exact {
		mostPoints, axes, s.Scale = 2400, arrangeAxes(shown), angleScale(shown)
	}
	for i, class := range shown {
		var axis r3.Vec
		var place func(x []float64, cosine float64) r3.Vec
		if s.Exact {
			axis, place = vec(class.Axis), func(x []float64, _ float64) r3.Vec { return vec(x) }
		} else {
			axis, place = axes[i], e.projector(class, axes[i], s.Scale)
		}
		// Equally many points of each set are easier to compare, unless that leaves too few to see.
		limit := min(mostPoints/len(shown), max(fewestPoints/len(shown), min(len(class.samples), len(class.heldOut))))
		points := func(features *dataset.Dataset, placed []metrics.Row, rows []int) []int {
			xyz := []int{}
			for _, row := range evenly(rows, limit) {
				p := r3.Scale(1e4, place(direction(features.Vector(row)), placed[row].Cosine))
				xyz = append(xyz, int(math.Round(p.X)), int(math.Round(p.Y)), int(math.Round(p.Z)))
			}
			return xyz
		}
		s.Cones = append(s.Cones, sceneCone{
			Label: class.Label, AtFault: class.AtFault, Axis: [3]float64{axis.X, axis.Y, axis.Z}, Radius: class.Edge95 * s.Scale,
			Generated: points(e.SampleFeatures, e.GeneratedRows, class.samples),
			HeldOut:   points(e.HoldoutFeatures, e.HoldoutRows, class.heldOut),
		})
	}
	return s
}

func vec(x []float64) r3.Vec { return r3.Vec{X: x[0], Y: x[1], Z: x[2]} }

func direction(vector []float32) []float64 {
	x := make([]float64, len(vector))
	for j, value := range vector {
		x[j] = float64(value)
	}
	sphere.Normalize(x)
	return x
}

// angleScale makes the widest cone fit its share of the sphere.
func angleScale(shown []shownClass) float64 {
	widest := 1e-6
	for _, class := range shown {
		widest = max(widest, class.Edge95)
	}
	return min(0.8, 1.6/math.Sqrt(float64(len(shown)))) / widest
}

// mainDirections centres the rows, and returns the n directions in which they extend most: zeros if those run out.
func mainDirections(rows [][]float64, n int) [][]float64 {
	mean := make([]float64, len(rows[0]))
	for _, row := range rows {
		floats.AddScaled(mean, 1/float64(len(rows)), row)
	}
	for _, row := range rows {
		floats.Sub(row, mean)
	}
	var svd mat.SVD
	var v mat.Dense
	if svd.Factorize(mat.NewDense(len(rows), len(rows[0]), slices.Concat(rows...)), mat.SVDThinV) {
		svd.VTo(&v)
	}
	directions := make([][]float64, n)
	for i := range directions {
		directions[i] = make([]float64, len(rows[0]))
		if _, found := v.Dims(); i < found {
			mat.Col(directions[i], i, &v)
		}
	}
	return directions
}

// arrangeAxes starts from the axes' principal components, which keep like classes together, and pushes them apart.
func arrangeAxes(shown []shownClass) []r3.Vec {
	centred := make([][]float64, len(shown))
	for i, class := range shown {
		centred[i] = slices.Clone(class.Axis)
	}
	main, axes := mainDirections(centred, 3), make([]r3.Vec, len(shown))
	for i, x := range centred {
		// The nudge parts equal axes, and lifts a flat arrangement off its plane.
		nudge := r3.Vec{X: math.Cos(float64(i)), Y: math.Sin(float64(i)), Z: math.Cos(2.4 * float64(i))}
		axes[i] = r3.Unit(r3.Add(r3.Vec{X: floats.Dot(x, main[0]), Y: floats.Dot(x, main[1]), Z: floats.Dot(x, main[2])}, r3.Scale(1e-3, nudge)))
	}
	for range 400 {
		for i := range axes {
			push := r3.Vec{}
			for _, other := range axes {
				away := r3.Sub(axes[i], other)
				push = r3.Add(push, r3.Scale(0.03/(math.Pow(r3.Norm(away), 3)+0.01), away))
			}
			axes[i] = r3.Unit(r3.Add(axes[i], push))
		}
	}
	return axes
}

// projector returns the map from a class's unit vectors to points around the given axis.
func (e *Evaluation) projector(class shownClass, axis r3.Vec, scale float64) func(x []float64, cosine float64) r3.Vec {
	const enough = 40 // rows to find the main directions by
	features, rows := e.HoldoutFeatures, class.heldOut
	if len(rows) < enough && len(rows) < len(class.samples) {
		features, rows = e.SampleFeatures, class.samples
	}
	var tangents [][]float64
	for _, row := range evenly(rows, enough) {
		tangents = append(tangents, sphere.Tangent(nil, class.Axis, direction(features.Vector(row))))
	}
	main := mainDirections(tangents, 2)
	across := r3.Unit(r3.Cross(axis, r3.Vec{X: 0.48, Y: 0.6, Z: 0.64}))
	return func(x []float64, cosine float64) r3.Vec {
		bearing := math.Atan2(floats.Dot(x, main[1]), floats.Dot(x, main[0]))
		sin, cos := math.Sincos(min(math.Pi, scale*math.Acos(cosine)))
		return r3.Add(r3.Scale(cos, axis), r3.Scale(sin, r3.Rotate(across, bearing, axis)))
	}
}
