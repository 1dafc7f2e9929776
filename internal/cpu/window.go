package cpu

import (
	"github.com/gomlx/compute"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

// window is the shape of a pooling window along one axis.
type window struct {
	size, stride, dilation int
	padding                compute.PadAxis
}

// maxWindow is the largest window along one axis that is worth unrolling.
const maxWindow = 64

func newWindows(rank int, sizes, strides, inputDilations, dilations []int, paddings [][2]int) []window {
	windows := make([]window, rank)
	for i := range windows {
		size := entry(sizes, i, 1)
		windows[i] = window{size, entry(strides, i, size), entry(dilations, i, 1), padAxis(paddings, inputDilations, i)}
	}
	return windows
}

func padAxis(paddings [][2]int, inputDilations []int, i int) compute.PadAxis {
	edges := entry(paddings, i, [2]int{})
	return compute.PadAxis{Start: edges[0], End: edges[1], Interior: entry(inputDilations, i, 1) - 1}
}

func (g *graph) padForWindows(t *tensor, fill float32, windows []window) *tensor {
	padding := make([]compute.PadAxis, len(windows))
	for i, w := range windows {
		padding[i] = w.padding
	}
	return g.pad(t, g.splat(fill, 1), padding)
}

// pool reduces each window, one axis after the other, as a combination of shifted slices.
func (g *graph) pool(r reduction, t *tensor, windows []window, dims []int) *tensor {
	t = g.padForWindows(t, r.identity, windows)
	for i, w := range windows {
		pooled := g.slice(t, i, 0, dims[i], w.stride)
		for tap := 1; tap < w.size; tap++ {
			pooled = pooled.with(g.apply(r.op, pooled.node, g.slice(t, i, tap*w.dilation, dims[i], w.stride).node))
		}
		t = pooled
	}
	return t
}

// unpool sends each value of source to the first place in its window of t that holds the window's extreme.
func (g *graph) unpool(r reduction, t, source *tensor, windows []window) *tensor {
	padded := g.padForWindows(t, r.identity, windows)
	extreme, left := g.pool(r, t, windows, source.dims()).node, g.arranged(source, t.order)
	size, taps, tiled := padded.shape.Size(), 1, true
	for i, w := range windows {
		taps *= w.size
		tiled = tiled && w.size == w.stride && w.size*source.dims()[i] == padded.dims()[i]
	}
	inputs, pieces, op := []*node{g.splat(0, size)}, []piece{{kernel.Store, flat(size)}}, kernel.AddInto
	if tiled {
		inputs, pieces, op = nil, nil, kernel.Store
	}
	for tap := range taps {
		axes, offset := placed(padded.dims(), t.order), 0
		for i := len(windows) - 1; i >= 0; i-- {
			offset, tap = offset+tap%windows[i].size*axes[i].stride, tap/windows[i].size
			axes[i] = axis{source.dims()[i], windows[i].stride * axes[i].stride}
		}
		places := newLayout(offset, pick(axes, t.order)...)
		sent := g.apply(kernel.And, left, g.apply(kernel.Equal, g.view(g.dense(padded.node), places), extreme))
		left = g.apply(kernel.Xor, left, sent)
		inputs, pieces = append(inputs, sent), append(pieces, piece{op, places})
	}
	result := padded.with(g.scatter(size, inputs, pieces))
	for i, w := range windows {
		result = g.slice(result, i, w.padding.Start, t.dims()[i], 1)
	}
	return result
}
