package extractor

import (
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/hyperspherediff/hsdiff/internal/network"
)

// maxSide is far above any image model's input, and keeps a slip or a damaged file from taking all memory.
const maxSide = 2048

// luma holds the shares of red, green and blue in grey (ITU-R BT.601).
var luma = []float32{0.299, 0.587, 0.114}

// Input says what a network expects of its images.
type Input struct {
	Height   int `json:"height"`
	Width    int `json:"width"`
	Channels int `json:"channels"`
	// BGR puts blue first.
	BGR bool `json:"bgr,omitempty"`
	// The network sees (pixel − Mean) / Spread, for pixels from 0 to 255, with an entry for each of its channels.
	Mean   []float32 `json:"mean"`
	Spread []float32 `json:"spread"`
}

// prepare turns [batch, height, width, channels] pixels of any shape into what the network expects.
func (in Input) prepare(x *network.Node) *network.Node {
	perChannel := func(values []float32) *network.Node {
		return network.Array{Dims: []int{1, 1, 1, len(values)}, Values: values}.Constant(x.Graph())
	}
	if x.Shape().Dim(3) > in.Channels {
		x = graph.ReduceAndKeep(graph.Mul(x, perChannel(luma)), graph.ReduceSum, 3)
	}
	x = resample(resample(x, 1, in.Height), 2, in.Width)
	if in.BGR {
		x = graph.Reverse(x, 3)
	}
	return graph.Div(graph.Sub(x, perChannel(in.Mean)), perChannel(in.Spread)) // which also spreads grey over colours
}

// resample stretches one axis to the given size, with a triangle filter that widens when it shrinks. This is
// bilinear interpolation with antialiasing and pixel centres at halves, as Pillow and PyTorch define it.
func resample(x *network.Node, axis, size int) *network.Node {
	old := x.Shape().Dim(axis)
	if old == size {
		return x
	}
	step := float64(old) / float64(size)
	weights := network.NewArray(size, old)
	for i := range size {
		row, total := weights.Row(i), float32(0)
		for j := range row {
			row[j] = float32(max(1-math.Abs(float64(j)+0.5-(float64(i)+0.5)*step)/max(step, 1), 0))
			total += row[j]
		}
		for j := range row {
			row[j] /= total
		}
	}
	stretched := graph.DotGeneral(graph.Transpose(x, axis, 3), []int{3}, nil, weights.Constant(x.Graph()), []int{1}, nil)
	return graph.Transpose(stretched, axis, 3)
}

func (in Input) validate() error {
	usable := func(values []float32) bool {
		return len(values) == in.Channels && !slices.ContainsFunc(values, func(x float32) bool { return x-x != 0 })
	}
	switch {
	case min(in.Height, in.Width) < 1 || max(in.Height, in.Width) > maxSide:
		return fmt.Errorf("its images would be %d×%d, and sides run from 1 to %d", in.Width, in.Height, maxSide)
	case in.Channels != 1 && in.Channels != 3:
		return fmt.Errorf("it takes images of %d channels, not 1 or 3", in.Channels)
	case !usable(in.Mean) || !usable(in.Spread) || slices.Min(in.Spread) <= 0:
		return fmt.Errorf("mean %v and standard deviation %v do not fit its %d channel(s); give one finite number or one for each, the deviation above 0",
			in.Mean, in.Spread, in.Channels)
	}
	return nil
}
