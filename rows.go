package hsdiff

import (
	"fmt"
	"slices"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
)

// sameShape reports whether two layouts have rows of one kind and size.
func sameShape(a, b dataset.Layout) bool {
	return a.Dim == b.Dim && a.Height == b.Height && a.Channels == b.Channels
}

func rowShape(layout dataset.Layout) string {
	if layout.IsImages() {
		return fmt.Sprintf("%d×%d×%d images", layout.Height, layout.Width, layout.Channels)
	}
	return fmt.Sprintf("vectors of %d values", layout.Dim)
}

func cloneLayout(layout dataset.Layout) dataset.Layout {
	layout.Classes = slices.Clone(layout.Classes)
	return layout
}

// appendRows adds the rows and labels of part to data, which has the same layout.
func appendRows(data, part *dataset.Dataset) {
	data.Vectors, data.Pixels = append(data.Vectors, part.Vectors...), append(data.Pixels, part.Pixels...)
	data.Labels = append(data.Labels, part.Labels...)
}

// concat returns the rows of the parts, which have the given layout.
func concat(layout dataset.Layout, parts []dataset.Dataset) *dataset.Dataset {
	all := &dataset.Dataset{Layout: cloneLayout(layout)}
	for _, part := range parts {
		appendRows(all, &part)
	}
	return all
}

// unitVectors returns a copy of the vectors at unit length, without labels.
func unitVectors(data *dataset.Dataset) *dataset.Dataset {
	return &dataset.Dataset{Layout: dataset.Layout{Dim: data.Dim}, Vectors: encoding{}.directions(nil, data, rowset.All(data.Len()))}
}
