// Package synthetic makes small labelled data sets for tests. Classes are named c0, c1 and so on.
package synthetic

import (
	"math/rand/v2"
	"strconv"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/sphere"
)

// Vectors returns unit vectors with the given count in each class. A class lies around a coordinate axis, in two
// clumps on either side of it along the last coordinate, which no Gaussian fits.
func Vectors(random *rand.Rand, dim int, counts ...int) *dataset.Dataset {
	data := labelled(dataset.Layout{Dim: dim}, counts)
	row := make([]float64, dim)
	for _, class := range data.Labels {
		for i := range row {
			row[i] = 0.05 * random.NormFloat64()
		}
		row[int(class)%(dim-1)]++
		row[dim-1] += float64(random.IntN(2)) - 0.5
		sphere.Normalize(row)
		for _, value := range row {
			data.Vectors = append(data.Vectors, float32(value))
		}
	}
	return data
}

// Images returns dark images with the given count in each class. A class has one bright band of rows.
func Images(random *rand.Rand, height, width, channels int, counts ...int) *dataset.Dataset {
	data := labelled(dataset.Layout{Dim: height * width * channels, Height: height, Width: width, Channels: channels}, counts)
	for _, class := range data.Labels {
		brightness := 120 + random.IntN(100)
		for i := range data.Dim {
			value := 10 + random.IntN(20)
			if i*len(counts)/data.Dim == int(class) {
				value += brightness
			}
			data.Pixels = append(data.Pixels, uint8(value))
		}
	}
	return data
}

func labelled(layout dataset.Layout, counts []int) *dataset.Dataset {
	data := &dataset.Dataset{Layout: layout}
	for class, count := range counts {
		data.Classes = append(data.Classes, "c"+strconv.Itoa(class))
		for range count {
			data.Labels = append(data.Labels, int32(class))
		}
	}
	return data
}
