package kernel

// Conv is the shape of a convolution of NHWC images with an HWIO filter. Pairs are height, then width.
type Conv struct {
	In, Out, Filter  [2]int
	Stride, Dilation [2]int
	Pad              [2]int // zeros before the image, for Winograd only; those after it follow from Out
	Inputs, Outputs  int    // channels
}

func (c *Conv) inSize() int  { return c.In[0] * c.In[1] * c.Inputs }
func (c *Conv) outSize() int { return c.Out[0] * c.Out[1] * c.Outputs }

// FilterSize is the number of weights.
func (c *Conv) FilterSize() int { return c.Filter[0] * c.Filter[1] * c.Inputs * c.Outputs }

// Direct computes a part of the convolution y of the images x with a filter that was packed as a matrix of Outputs columns.
// Dilation must be 1 across the width.
func (isa ISA) Direct(c *Conv, images int, part Part, x, filter, y []float32, s *Scratch) {
	_, _ = x[images*c.inSize()-1], y[images*c.outSize()-1]
	run, line := c.Filter[1]*c.Inputs, c.In[1]*c.Inputs
	args := panelArgs{
		aRow: 4 * c.Stride[1] * c.Inputs, aStep: 4, aSkip: 4 * (c.Dilation[0]*line - run),
		cRow: 4 * c.Outputs, rows: c.Out[1], k: run, runs: c.Filter[0],
	}
	lo, hi := part.Range(images*c.Out[0], 1)
	for j := 0; j < c.Outputs; j += isa.PanelWidth() {
		columns, stride := isa.panel(j, c.Outputs)
		args.setWidth(isa, columns)
		args.b, args.bStep = &filter[j*run*c.Filter[0]], 4*stride
		args.prefetchNext()
		args.aheadStep = 0
		for i := lo; i < hi; i++ {
			args.a = &x[i/c.Out[0]*c.inSize()+i%c.Out[0]*c.Stride[0]*line]
			args.c = &y[i*c.Out[1]*c.Outputs+j]
			args.run(isa, s)
		}
	}
}

// DirectGradient computes a part of the gradient dw of the filter, from the images x and the gradient dy of their convolution.
func (isa ISA) DirectGradient(c *Conv, images int, part Part, x, dy, dw []float32, s *Scratch) {
	_, _, _ = x[images*c.inSize()-1], dy[images*c.outSize()-1], dw[c.FilterSize()-1]
	line, step := c.In[1]*c.Inputs, c.Stride[1]*c.Inputs
	together := 1 // taps whose inputs are contiguous
	if c.Dilation[1] == 1 {
		together = c.Filter[1]
	}
	args := panelArgs{
		aRow: 4, aStep: 4 * step, aSkip: 4 * (c.Stride[0]*line - c.Out[1]*step),
		bStep: 4 * c.Outputs, cRow: 4 * c.Outputs, rows: together * c.Inputs, k: c.Out[1], runs: c.Out[0],
	}
	lo, hi := part.Range(c.Filter[0]*c.Filter[1], together)
	for image := range images {
		args.add = min(image, 1)
		for tap := lo; tap < hi; tap += together {
			args.a = &x[image*c.inSize()+tap/c.Filter[1]*c.Dilation[0]*line+tap%c.Filter[1]*c.Dilation[1]*c.Inputs]
			for j := 0; j < c.Outputs; j += isa.PanelWidth() {
				columns, _ := isa.panel(j, c.Outputs)
				args.setWidth(isa, columns)
				args.b, args.c = &dy[image*c.outSize()+j], &dw[tap*c.Inputs*c.Outputs+j]
				args.prefetchNext()
				args.aheadStep = 0
				args.run(isa, s)
			}
		}
	}
}
