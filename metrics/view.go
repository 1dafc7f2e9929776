package metrics

import (
	"cmp"
	"slices"

	"github.com/hyperspherediff/hsdiff/dataset"
)

// A view is some rows of a data set, in an order in which every prefix is a fair sample.
type view struct {
	data *dataset.Dataset
	rows []int
}

// Each set has a shuffle of its own: with the same one, two files sorted by class would pair up and bias KID.
const (
	realShuffle = iota << 32
	sampleShuffle
	holdoutShuffle
)

// shuffled views all the rows in the order of their SplitMix64 hashes, which any language can reproduce.
func shuffled(data *dataset.Dataset, shuffle uint64) view {
	return view{data, hashOrder(data.Len(), shuffle)}
}

func hashOrder(count int, shuffle uint64) []int {
	rows := make([]int, count)
	for i := range rows {
		rows[i] = i
	}
	slices.SortFunc(rows, func(a, b int) int { return cmp.Compare(splitMix(shuffle+uint64(a)), splitMix(shuffle+uint64(b))) })
	return rows
}

func splitMix(i uint64) uint64 {
	z := (i + 1) * 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

func (v view) len() int { return len(v.rows) }

func (v view) vector(i int) []float32 { return v.data.Vector(v.rows[i]) }

func (v view) slice(from, to int) view { return view{v.data, v.rows[from:to]} }

// byClass splits the view into one for each class.
func (v view) byClass() []view {
	views := make([]view, len(v.data.Classes))
	for class := range views {
		views[class].data = v.data
	}
	for _, row := range v.rows {
		class := v.data.Class(row)
		views[class].rows = append(views[class].rows, row)
	}
	return views
}

// take keeps the first counts[c] rows of each class c, and the first few of the others.
func (v view) take(counts []int, others int) view {
	left, kept := slices.Clone(counts), view{data: v.data}
	for _, row := range v.rows {
		if class := v.data.Class(row); left[class] > 0 {
			left[class]--
		} else if others--; others < 0 {
			continue
		}
		kept.rows = append(kept.rows, row)
	}
	return kept
}

func (v view) mean() []float64 {
	mean := make([]float64, v.data.Dim)
	for i := range v.rows {
		for j, value := range v.vector(i) {
			mean[j] += float64(value)
		}
	}
	for j := range mean {
		mean[j] /= float64(v.len())
	}
	return mean
}

func widen(dst []float64, x []float32) {
	for j, value := range x {
		dst[j] = float64(value)
	}
}
