package dataset

import (
	"math"

	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

const radiansPerDegree = math.Pi / 180

// Place returns a data set of one point on the globe, given in degrees.
func Place(latitude, longitude float64) (*Dataset, error) {
	if !isPlace(latitude, longitude) {
		return nil, badinput.Errorf("latitude %.6g and longitude %.6g is no place: give degrees, the latitude first", latitude, longitude)
	}
	return &Dataset{Layout: Layout{Dim: 3, LatLon: true}, Vectors: placeVector(latitude, longitude)}, nil
}

func isPlace(latitude, longitude float64) bool {
	return math.Abs(latitude) <= 90 && math.Abs(longitude) <= 360
}

// placeVector has its z axis pointing north, and its x axis at longitude 0.
func placeVector(latitude, longitude float64) []float32 {
	z, across := math.Sincos(latitude * radiansPerDegree)
	y, x := math.Sincos(longitude * radiansPerDegree)
	return []float32{float32(across * x), float32(across * y), float32(z)}
}

// placeOnGlobe turns rows of latitude and longitude, in degrees, into unit vectors.
func (l *loader) placeOnGlobe(degrees []float32) (err error) {
	l.Dim, l.LatLon = 3, true
	if l.Vectors, err = allocate[float32](l.rows, l.Dim); err != nil {
		return err
	}
	parallelSpans(l.rows, l.Dim, func(from, to int) {
		for row := from; row < to; row++ {
			latitude, longitude := float64(degrees[2*row]), float64(degrees[2*row+1])
			if !isPlace(latitude, longitude) && !l.bad[row] {
				l.reject(row, "has latitude %.6g and longitude %.6g, which is no place in degrees", latitude, longitude)
			}
			copy(l.Vector(row), placeVector(latitude, longitude))
		}
	})
	return nil
}

// globeColumns returns the latitude and longitude of every row, in degrees.
func globeColumns(d *Dataset) []Extra {
	latitudes, longitudes := make([]float32, d.Len()), make([]float32, d.Len())
	for row := range latitudes {
		v := d.Vector(row)
		x, y, z := float64(v[0]), float64(v[1]), float64(v[2])
		latitudes[row] = float32(math.Atan2(z, math.Hypot(x, y)) / radiansPerDegree)
		longitudes[row] = float32(math.Atan2(y, x) / radiansPerDegree)
	}
	return []Extra{{Name: "latitude", Floats: latitudes}, {Name: "longitude", Floats: longitudes}}
}
