package onnx

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/hyperspherediff/hsdiff/internal/network"
)

// slide lists where the windows start along one axis, by the formulas of the ONNX specification.
func slide(size, kernel, stride, before, after int, autoPad string, ceil bool) (starts []int, padBefore, padAfter int) {
	count := (size+before+after-kernel)/stride + 1
	switch {
	case autoPad == "SAME_UPPER" || autoPad == "SAME_LOWER":
		count = (size + stride - 1) / stride
		total := max((count-1)*stride+kernel-size, 0)
		if before = total / 2; autoPad == "SAME_LOWER" {
			before = total - total/2
		}
		after = total - before
	case ceil:
		if count = (size+before+after-kernel+stride-1)/stride + 1; (count-1)*stride >= size+before {
			count--
		}
	}
	for i := range count {
		starts = append(starts, i*stride-before)
	}
	return starts, before, after
}

func TestWindowsFollowTheSpecification(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		kind := rapid.SampledFrom([]string{"Conv", "MaxPool", "AveragePool"}).Draw(t, "op")
		autoPad := rapid.SampledFrom([]string{"NOTSET", "NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"}).Draw(t, "auto_pad")
		ceil := kind != "Conv" && autoPad == "NOTSET" && rapid.Bool().Draw(t, "ceil_mode")
		countPads := kind == "AveragePool" && rapid.Bool().Draw(t, "count_include_pad")
		var size, kernel, stride, before, after [2]int
		var starts [2][]int
		for i := range 2 {
			size[i], kernel[i], stride[i] = rapid.IntRange(7, 11).Draw(t, "size"), rapid.IntRange(1, 4).Draw(t, "kernel"), rapid.IntRange(1, 3).Draw(t, "stride")
			if autoPad == "NOTSET" {
				before[i], after[i] = rapid.IntRange(0, kernel[i]-1).Draw(t, "before"), rapid.IntRange(0, kernel[i]-1).Draw(t, "after")
			}
		}
		attrs := attributes{"strides": stride[:], "auto_pad": autoPad}
		if autoPad == "NOTSET" {
			attrs["pads"] = append(before[:], after[:]...)
		}
		for name, set := range map[string]bool{"ceil_mode": ceil, "count_include_pad": countPads} {
			if set {
				attrs[name] = 1
			}
		}
		inputs := in("x", "filter")
		if kind != "Conv" {
			inputs, attrs["kernel_shape"] = in("x"), kernel[:]
		}
		image, filter := network.NewArray(1, size[0], size[1], 1), network.NewArray(kernel[0], kernel[1])
		for _, values := range [][]float32{image.Values, filter.Values} {
			for i := range values {
				values[i] = float32(math.Sin(float64(i*i))) - 0.5
			}
		}

		for i := range 2 {
			starts[i], before[i], after[i] = slide(size[i], kernel[i], stride[i], before[i], after[i], autoPad, ceil)
		}
		var want []float32
		for _, top := range starts[0] {
			for _, left := range starts[1] {
				sum, product, count, largest := float32(0), float32(0), float32(0), float32(math.Inf(-1))
				for tap, weight := range filter.Values {
					y, x := top+tap/kernel[1], left+tap%kernel[1]
					if y >= 0 && x >= 0 && y < size[0] && x < size[1] {
						value := image.Values[y*size[1]+x]
						sum, product, count, largest = sum+value, product+weight*value, count+1, max(largest, value)
					} else if countPads && y < size[0]+after[0] && x < size[1]+after[1] {
						count++
					}
				}
				want = append(want, map[string]float32{"Conv": product, "MaxPool": largest, "AveragePool": sum / count}[kind])
			}
		}

		model := newModel([]int{-1, 1, -1, -1}, []*node{op(kind, inputs, "h", attrs), op("Flatten", in("h"), "y", nil)},
			named("filter", floatTensor(filter.Values, 1, 1, int64(kernel[0]), int64(kernel[1]))))
		got, err := runIn(folder, model, "", image)
		expect(t, got, err, want...)
	})
}
