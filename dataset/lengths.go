package dataset

import "math"

// Lengths sums up the Euclidean lengths of vectors.
type Lengths struct {
	Min  float64 `json:"min"`
	Mean float64 `json:"mean"`
	Max  float64 `json:"max"`
}

// Lengths returns the range of the vectors' lengths, or nil if there are no vectors.
func (d *Dataset) Lengths() *Lengths {
	if len(d.Vectors) == 0 {
		return nil
	}
	lengths := &Lengths{Min: math.Inf(1)}
	for row := range d.Len() {
		square := 0.0
		for _, value := range d.Vector(row) {
			square += float64(value) * float64(value)
		}
		length := math.Sqrt(square)
		lengths.Min, lengths.Max = min(lengths.Min, length), max(lengths.Max, length)
		lengths.Mean += length / float64(d.Len())
	}
	return lengths
}
