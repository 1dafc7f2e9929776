package dataset

import "math"

const radiansPerDegree = math.Pi / 180

// placeOnGlobe turns rows of latitude and longitude, in degrees, into unit vectors. The z axis points north,
// and the x axis at longitude 0.
func (l *loader) placeOnGlobe(degrees []float32) (err error) {
	l.Dim, l.LatLon = 3, true
	if l.Vectors, err = allocate[float32](l.rows, l.Dim); err != nil {
		return err
	}
	parallelSpans(l.rows, l.Dim, func(from, to int) {
		for row := from; row < to; row++ {
			latitude, longitude := float64(degrees[2*row]), float64(degrees[2*row+1])
			if (math.Abs(latitude) > 90 || math.Abs(longitude) > 360) && !l.bad[row] {
				l.reject(row, "has latitude %.6g and longitude %.6g, which is no place in degrees", latitude, longitude)
			}
			z, across := math.Sincos(latitude * radiansPerDegree)
			y, x := math.Sincos(longitude * radiansPerDegree)
			copy(l.Vector(row), []float32{float32(across * x), float32(across * y), float32(z)})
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
