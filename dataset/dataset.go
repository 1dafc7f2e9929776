// Package dataset reads and writes labelled vectors and images.
package dataset

// Layout says what the rows of a data set are, without holding any.
type Layout struct {
	// Dim is the number of values in a row: Height × Width × Channels for images.
	Dim int `json:"dim"`
	// Height, Width and Channels (1 or 3) are zero for vectors.
	Height   int `json:"height,omitempty"`
	Width    int `json:"width,omitempty"`
	Channels int `json:"channels,omitempty"`
	// Classes holds the labels as text, in the order that Dataset.Labels indexes. It is empty for unlabelled data.
	Classes []string `json:"classes,omitempty"`
	// IntegerLabels says that every label was an integer, and is written back as one.
	IntegerLabels bool `json:"integer_labels,omitempty"`
	// LatLon says that the rows are points on the globe, read and written as degrees.
	LatLon bool `json:"lat_lon,omitempty"`
}

// IsImages reports whether the rows are images.
func (l Layout) IsImages() bool { return l.Channels > 0 }

// Dataset is a table of vectors or of images of one size, with a label for every row or for none.
type Dataset struct {
	Layout
	// Vectors holds the rows one after another. It is nil for images.
	Vectors []float32
	// Pixels holds the images one after another, each as [Height, Width, Channels]. It is nil for vectors.
	Pixels []uint8
	// Labels holds each row's index into Classes. It is nil for unlabelled data.
	Labels []int32
	// Extras holds further values for every row, which are no part of its vector or image.
	Extras []Extra
	// Source says how Load understood the file.
	Source Source
}

// Extra is a named column of numbers, truth values or text: only one of Floats, Bools and Texts is set.
type Extra struct {
	Name   string
	Floats []float32
	Bools  []bool
	Texts  []string
}

func (e Extra) selected(rows []int) Extra {
	return Extra{e.Name, gather(e.Floats, 1, rows), gather(e.Bools, 1, rows), gather(e.Texts, 1, rows)}
}

// The extra columns that Load reads back. It leaves out those of other names.
const (
	Difficulty = "difficulty"
	Synthetic  = "synthetic"
)

// Len returns the number of rows.
func (d *Dataset) Len() int {
	if d.Dim == 0 {
		return 0
	}
	return (len(d.Vectors) + len(d.Pixels)) / d.Dim
}

// Vector returns row i of a set of vectors, without copying.
func (d *Dataset) Vector(i int) []float32 { return d.Vectors[i*d.Dim : (i+1)*d.Dim] }

// Image returns row i of a set of images, without copying.
func (d *Dataset) Image(i int) []uint8 { return d.Pixels[i*d.Dim : (i+1)*d.Dim] }

// Class returns the index of row i's class. Unlabelled rows all belong to class 0.
func (d *Dataset) Class(i int) int {
	if d.Labels == nil {
		return 0
	}
	return int(d.Labels[i])
}

// Counts returns the number of rows in each class.
func (d *Dataset) Counts() []int {
	counts := make([]int, len(d.Classes))
	for _, class := range d.Labels {
		counts[class]++
	}
	return counts
}

// Select returns a copy of the given rows, in that order, with the same classes.
func (d *Dataset) Select(rows []int) *Dataset {
	var extras []Extra
	for _, e := range d.Extras {
		extras = append(extras, e.selected(rows))
	}
	return &Dataset{
		Layout:  d.Layout,
		Vectors: gather(d.Vectors, d.Dim, rows),
		Pixels:  gather(d.Pixels, d.Dim, rows),
		Labels:  gather(d.Labels, 1, rows),
		Extras:  extras,
	}
}

func gather[T any](table []T, width int, rows []int) []T {
	if table == nil {
		return nil
	}
	out := make([]T, 0, len(rows)*width)
	for _, row := range rows {
		out = append(out, table[row*width:(row+1)*width]...)
	}
	return out
}
