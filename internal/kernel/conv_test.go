package kernel

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"
)

// convolveByDefinition returns the convolution of x with w, and the gradient of w for the output gradient dy.
func convolveByDefinition(c *Conv, images int, x, w, dy []float32) (y, dw []float32) {
	y, dw = make([]float32, len(dy)), make([]float32, len(w))
	for pixel := range images * c.Out[0] * c.Out[1] {
		for tap := range c.Filter[0] * c.Filter[1] {
			row := pixel/c.Out[1]%c.Out[0]*c.Stride[0] + tap/c.Filter[1]*c.Dilation[0] - c.Pad[0]
			column := pixel%c.Out[1]*c.Stride[1] + tap%c.Filter[1]*c.Dilation[1] - c.Pad[1]
			if row < 0 || row >= c.In[0] || column < 0 || column >= c.In[1] {
				continue
			}
			for i, value := range x[pixel/c.Out[1]/c.Out[0]*c.inSize()+(row*c.In[1]+column)*c.Inputs:][:c.Inputs] {
				for o := range c.Outputs {
					y[pixel*c.Outputs+o] += value * w[(tap*c.Inputs+i)*c.Outputs+o]
					dw[(tap*c.Inputs+i)*c.Outputs+o] += value * dy[pixel*c.Outputs+o]
				}
			}
		}
	}
	return y, dw
}

func TestConvolutionsMatchTheDefinition(t *testing.T) {
	eachISA(t, func(t *testing.T, isa ISA) {
		rapid.Check(t, func(t *rapid.T) {
			draw := func(lo, hi int) int { return rapid.IntRange(lo, hi).Draw(t, "size") }
			c := &Conv{Inputs: draw(1, 80), Outputs: draw(1, 80)}
			images, parts, winograd := draw(1, 3), draw(1, 3), rapid.Bool().Draw(t, "winograd")
			for i := range 2 {
				c.Out[i], c.Filter[i], c.Stride[i], c.Dilation[i] = draw(1, 15), 3, 1, 1
				if winograd {
					c.Pad[i] = draw(0, 2)
					c.In[i] = max(1, c.Out[i]+2-c.Pad[i]-draw(0, 2))
				} else {
					c.Filter[i], c.Stride[i], c.Dilation[i] = draw(1, 4), draw(1, 2), draw(1, 2-i)
					c.In[i] = (c.Out[i]-1)*c.Stride[i] + (c.Filter[i]-1)*c.Dilation[i] + draw(1, 2)
				}
			}
			x, w, dy := normal(1, images*c.inSize()), normal(2, c.FilterSize()), normal(3, images*c.outSize())
			y, dw := normal(4, len(dy)), normal(5, len(w))
			matrix, s := Product{K: len(w) / c.Outputs, N: c.Outputs}, new(Scratch)
			filter := Aligned(max(isa.WinogradFilterSize(c), isa.PackedSize(matrix.K, matrix.N)))
			for i := range parts {
				if winograd {
					isa.WinogradFilter(c, Part{i, parts}, w, filter, s)
					isa.WinogradGradient(c, images, Part{i, parts}, x, dy, dw, s)
				} else {
					isa.Pack(matrix, Part{i, parts}, w, filter)
					isa.DirectGradient(c, images, Part{i, parts}, x, dy, dw, s)
				}
			}
			for i := range parts {
				if winograd {
					isa.Winograd(c, images, Part{i, parts}, x, filter, y, s)
				} else {
					isa.Direct(c, images, Part{i, parts}, x, filter, y, s)
				}
			}
			wantY, wantDW := convolveByDefinition(c, images, x, w, dy)
			requireClose(t, y, wantY, 2e-3)
			requireClose(t, dw, wantDW, 2e-3)
		})
	})
}

// BenchmarkWinograd runs on one core, and counts the operations that a direct convolution would need.
func BenchmarkWinograd(b *testing.B) {
	for _, isa := range supported {
		for _, size := range [][3]int{{1, 32, 32}, {8, 14, 48}, {4, 16, 64}, {16, 7, 96}, {4, 14, 256}} {
			images, side := size[0], [2]int{size[1], size[1]}
			c := &Conv{In: side, Out: side, Filter: [2]int{3, 3}, Pad: [2]int{1, 1}, Inputs: size[2], Outputs: size[2]}
			x, y, w := normal(1, images*c.inSize()), normal(2, images*c.outSize()), normal(3, c.FilterSize())
			filter, s := Aligned(isa.WinogradFilterSize(c)), new(Scratch)
			isa.WinogradFilter(c, Whole, w, filter, s)
			for _, gradient := range []bool{false, true} {
				b.Run(fmt.Sprint(isa, size, gradient), func(b *testing.B) {
					for b.Loop() {
						if gradient {
							isa.WinogradGradient(c, images, Whole, x, y, w, s)
						} else {
							isa.Winograd(c, images, Whole, x, filter, y, s)
						}
					}
					b.ReportMetric(2*float64(len(w)*images*side[0]*side[1]*b.N)/float64(b.Elapsed()), "GFLOP/s")
				})
			}
		}
	}
}
