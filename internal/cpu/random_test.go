package cpu

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/gomlx/core/autodiff"
	gr "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
)

// sketch builds a random graph. The same seed gives the same graph and inputs on any backend.
type sketch struct {
	*rand.Rand
	graph      *gr.Graph
	parameters []*gr.Node
	inputs     []*tensors.Tensor
	made       []*gr.Node
	extra      []*gr.Node // outputs that are not differentiated
}

func newSketch(backend compute.Backend, seed uint64) *sketch {
	return &sketch{Rand: rand.New(rand.NewPCG(seed, 0)), graph: gr.NewGraph(backend, "random")}
}

func (s *sketch) choice(values ...int) int { return values[s.IntN(len(values))] }

func (s *sketch) size() int { return s.choice(1, 2, 3, 4, 5, 7, 8, 12, 16, 17, 32, 48) }

func (s *sketch) normal(dims ...int) *tensors.Tensor {
	values := make([]float32, product(dims))
	for i := range values {
		values[i] = float32(s.NormFloat64())
	}
	return tensors.FromFlatDataAndDimensions(values, dims...)
}

func (s *sketch) parameter(value *tensors.Tensor) *gr.Node {
	p := gr.Parameter(s.graph, string(rune('A'+len(s.inputs))), value.Shape())
	s.parameters, s.inputs = append(s.parameters, p), append(s.inputs, value)
	return p
}

// leaf is a parameter or a constant.
func (s *sketch) leaf(dims ...int) *gr.Node {
	if s.IntN(4) == 0 {
		return gr.ConstTensor(s.graph, s.normal(dims...))
	}
	return s.parameter(s.normal(dims...))
}

// partner is an earlier value of x's size, or a new one that broadcasts to x.
func (s *sketch) partner(x *gr.Node) *gr.Node {
	dims := slices.Clone(x.Shape().Dimensions)
	for _, i := range s.Perm(len(s.made)) {
		if other := s.made[i]; other.Shape().Size() == x.Shape().Size() && s.IntN(2) == 0 {
			return gr.Reshape(other, dims...)
		}
	}
	for _, i := range s.axes(x) {
		dims[i] = 1
	}
	return s.leaf(dims...)
}

func (s *sketch) axes(x *gr.Node) []int {
	return slices.Sorted(slices.Values(s.Perm(x.Rank())[:s.IntN(x.Rank()+1)]))
}

func (s *sketch) unary(x *gr.Node) *gr.Node {
	positive := func(f func(*gr.Node) *gr.Node) func(*gr.Node) *gr.Node {
		return func(x *gr.Node) *gr.Node { return f(gr.OnePlus(gr.Square(x))) }
	}
	functions := []func(*gr.Node) *gr.Node{
		gr.Neg, gr.Logistic, gr.Tanh, gr.Sin, gr.Cos, gr.Erf, positive(gr.Sqrt), positive(gr.Rsqrt), positive(gr.Log),
		func(x *gr.Node) *gr.Node { return gr.Exp(gr.Neg(gr.Square(x))) },
		func(x *gr.Node) *gr.Node { return gr.Mul(x, gr.Logistic(x)) },
	}
	return functions[s.IntN(len(functions))](x)
}

// binary has kinks only where new inputs put them, since rounding could move any other kink across a value.
func (s *sketch) binary(x *gr.Node) *gr.Node {
	y := s.partner(x)
	fresh := func() *gr.Node { return s.leaf(x.Shape().Dimensions...) }
	switch s.IntN(7) {
	case 0:
		return gr.Sub(y, x)
	case 1:
		return gr.Mul(x, gr.Tanh(y))
	case 2:
		return gr.Div(x, gr.OnePlus(gr.Square(y)))
	case 3:
		return gr.Where(gr.LogicalOr(gr.LessThan(fresh(), fresh()), gr.IsNaN(x)), x, gr.Add(x, y))
	case 4:
		return gr.Add(x, gr.Max(gr.Min(fresh(), fresh()), gr.Abs(fresh())))
	}
	return gr.Add(x, y)
}

func (s *sketch) move(x *gr.Node) *gr.Node {
	dims, i := slices.Clone(x.Shape().Dimensions), s.IntN(x.Rank())
	switch s.IntN(7) {
	case 0:
		return gr.TransposeAllAxes(x, s.Perm(x.Rank())...)
	case 1:
		first := largestDivisor(product(dims), s.size())
		last := largestDivisor(product(dims)/first, s.size())
		return gr.Reshape(x, first, -1, last)
	case 2:
		return gr.Reverse(x, i)
	case 3:
		start := s.IntN(dims[i])
		return gr.SliceAxis(x, i, gr.AxisRange(start, start+1+s.IntN(dims[i]-start)).Stride(s.choice(1, 1, 2)))
	case 4:
		padding := make([]compute.PadAxis, x.Rank())
		padding[i] = compute.PadAxis{Start: s.IntN(3), End: s.IntN(3), Interior: s.choice(0, 0, 1)}
		return gr.Pad(x, gr.Scalar(s.graph, dtypes.Float32, 0.5), padding...)
	case 5:
		dims[i] = s.choice(1, 3, 8)
		return gr.Concatenate([]*gr.Node{s.unary(x), s.leaf(dims...), x}, i)
	}
	return gr.BroadcastToDims(gr.InsertAxes(x, i), slices.Insert(dims, i, s.choice(2, 3))...)
}

func (s *sketch) reduce(x *gr.Node) *gr.Node {
	axes := s.axes(x)
	if s.IntN(3) == 0 {
		return gr.Add(x, gr.ReduceAndKeep(s.leaf(x.Shape().Dimensions...), gr.ReduceMax, axes...))
	}
	if s.IntN(2) == 0 || len(axes) == 0 || len(axes) == x.Rank() {
		return gr.Sub(x, gr.ReduceAndKeep(x, gr.ReduceMean, axes...))
	}
	return gr.ReduceMean(x, axes...)
}

func (s *sketch) dot(x *gr.Node) *gr.Node {
	axes := s.Perm(x.Rank())
	inner := axes[:1+s.IntN(min(2, x.Rank()))]
	slices.Sort(inner)
	batch := axes[len(inner):][:s.IntN(min(2, x.Rank()-len(inner)+1))]
	dims := append(pick(x.Shape().Dimensions, slices.Concat(inner, batch)), s.choice(1, 5, 16, 70, 150))
	order := s.Perm(len(dims))
	if len(inner) == 2 && slices.Index(order, 0) > slices.Index(order, 1) { // GoMLX differentiates only rising inner axes
		slices.Reverse(order)
	}
	at := func(from, to int) (places []int) {
		for i := from; i < to; i++ {
			places = append(places, slices.Index(order, i))
		}
		return places
	}
	y := gr.DotGeneral(x, inner, batch, s.leaf(pick(dims, order)...), at(0, len(inner)), at(len(inner), len(dims)-1))
	return gr.DivScalar(y, math.Sqrt(float64(product(dims[:len(inner)]))))
}

func (s *sketch) convolve(x *gr.Node) *gr.Node {
	if x.Rank() != 3 && x.Rank() != 4 {
		return s.move(x)
	}
	last, dims := x.Rank()-1, x.Shape().Dimensions
	axes := compute.ConvolveAxesConfig{InputChannels: last, InputSpatial: inOrder(last)[1:], KernelSpatial: inOrder(last - 1)}
	axes.KernelInputChannels, axes.KernelOutputChannels = last-1, last
	if s.IntN(2) == 0 { // as in ONNX
		spatial := inOrder(last + 1)[2:]
		axes = compute.ConvolveAxesConfig{InputChannels: 1, InputSpatial: spatial, KernelSpatial: spatial, KernelInputChannels: 1}
	}
	axes.OutputChannels, axes.OutputSpatial = axes.InputChannels, axes.InputSpatial
	filter, plain := make([]int, x.Rank()), s.IntN(2) == 0
	filter[axes.KernelInputChannels], filter[axes.KernelOutputChannels] = dims[axes.InputChannels], s.choice(1, 3, 16, 20)
	var strides, dilations []int
	var paddings [][2]int
	for i, at := range axes.KernelSpatial {
		size, stride, dilation := 3, 1, 1
		if !plain {
			size, stride, dilation = s.choice(1, 2, 3, 5), s.choice(1, 2), s.choice(1, 1, 2)
		}
		reach := (size - 1) * dilation
		before := s.IntN(reach&^1 + 1) // GoMLX cannot differentiate more
		after := max(s.IntN(reach+1), reach+1-before-dims[axes.InputSpatial[i]])
		filter[at], strides, dilations = size, append(strides, stride), append(dilations, dilation)
		paddings = append(paddings, [2]int{before, after})
	}
	if groups := dims[axes.InputChannels]; s.IntN(4) == 0 { // depthwise, whose gradient is the stock backend's
		filter[axes.KernelInputChannels], filter[axes.KernelOutputChannels] = 1, groups
		y := gr.ConvGeneral(x, gr.ConstTensor(s.graph, s.normal(filter...)), axes, strides, paddings, nil, dilations, groups, 1)
		s.extra = append(s.extra, y)
		return x
	}
	y := gr.ConvGeneral(x, s.leaf(filter...), axes, strides, paddings, nil, dilations, 1, 1)
	return gr.DivScalar(y, math.Sqrt(float64(product(filter)/filter[axes.KernelOutputChannels])))
}

func (s *sketch) pool(x *gr.Node) *gr.Node {
	if x.Rank() != 4 || min(x.Shape().Dim(1), x.Shape().Dim(2)) < 3 {
		return s.binary(x)
	}
	window, stride := s.choice(2, 3), s.choice(1, 2)
	configure := func(pool *gr.PoolBuilder) *gr.Node {
		if pool = pool.Window(window).Strides(stride); window == 3 {
			pool = pool.PadSame()
		}
		return pool.Done()
	}
	return gr.Add(configure(gr.SumPool(x)), configure(gr.MaxPool(s.leaf(x.Shape().Dimensions...))))
}

// randomGraph returns some values of a chain of operations, and the gradients of its end.
func randomGraph(backend compute.Backend, seed uint64) [][]float32 {
	const limit = 20_000 // the stock backend is slow
	s := newSketch(backend, seed)
	dims := []int{s.size()}
	for range s.choice(0, 1, 2, 3, 3, 3) {
		dims = append(dims, min(s.size(), limit/2/product(dims)))
	}
	x := s.parameter(s.normal(dims...))
	operations := []func(*gr.Node) *gr.Node{s.unary, s.binary, s.binary, s.move, s.move, s.reduce, s.dot, s.convolve, s.pool}
	for range 1 + s.IntN(10) {
		if s.made = append(s.made, x); x.Shape().Size() > limit || x.Rank() > 5 {
			break
		}
		x = operations[s.IntN(len(operations))](x)
	}
	loss := gr.ReduceAllSum(gr.Mul(x, gr.ConstTensor(s.graph, s.normal(x.Shape().Dimensions...))))
	return s.run(slices.Concat(autodiff.Gradient(loss, s.parameters...), s.extra, []*gr.Node{x, s.made[s.IntN(len(s.made))]})...)
}

// run donates the inputs, so that outputs may overwrite them.
func (s *sketch) run(outputs ...*gr.Node) (results [][]float32) {
	defer s.graph.Finalize()
	if err := s.graph.Compile(outputs...); err != nil {
		panic(err)
	}
	var buffers []compute.Buffer
	for _, input := range s.inputs {
		buffer, err := input.DonateBuffer(s.graph.Backend(), 0)
		if err != nil {
			panic(err)
		}
		buffers = append(buffers, buffer)
	}
	for _, result := range s.graph.RunWithBuffers(buffers, slices.Repeat([]bool{true}, len(buffers)), 0) {
		results = append(results, tensors.MustCopyFlatData[float32](result))
	}
	return results
}

// compare allows each output an error relative to its largest value.
func compare(got, want [][]float32, tolerance float64) error {
	for i := range want {
		scale := max(1, float64(slices.Max(want[i])), -float64(slices.Min(want[i])))
		for j := range want[i] {
			if !(math.Abs(float64(got[i][j]-want[i][j])) <= tolerance*scale) {
				return fmt.Errorf("output %d has %g at %d of %d, want %g", i, got[i][j], j, len(want[i]), want[i][j])
			}
		}
	}
	return nil
}

func withThreads[T any](threads int, f func() T) T {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
	return f()
}

var graphs = flag.Uint64("graphs", 200, "how many random graphs to try")

func TestRandomGraphsMatchTheStockBackend(t *testing.T) {
	want := make([][][]float32, *graphs)
	for seed := range *graphs {
		want[seed] = randomGraph(gobackend.GetBackend(), seed)
	}
	eachBackend(t, func(t *testing.T, b *Backend) {
		for seed := range *graphs {
			run := func() [][]float32 { return randomGraph(b, seed) }
			got := withThreads(1, run)
			if err := cmp.Or(compare(got, want[seed], 2e-4), compare(withThreads(5, run), got, 0)); err != nil {
				t.Errorf("graph %d: %v", seed, err)
			}
		}
		if fallbacks := b.Fallbacks(); len(fallbacks) > 0 {
			t.Errorf("the stock backend was compared with itself on %v", fallbacks)
		}
	})
}

// Large batches are summed in partitions and have activations computed twice; the random graphs are too small for that.
func TestLargeBatchesMatchTheStockBackend(t *testing.T) {
	run := func(backend compute.Backend, images int) [][]float32 {
		s := newSketch(backend, 1)
		x := s.parameter(s.normal(images, 14, 16, 8))
		h := gr.Convolve(x, s.parameter(s.normal(3, 3, 8, 16))).PadSame().Done()
		h = gr.Add(gr.DivScalar(h, 8), s.parameter(s.normal(1, 1, 1, 16)))
		h = gr.Convolve(gr.Mul(h, gr.Logistic(h)), s.parameter(s.normal(2, 2, 16, 4))).Done()
		h = gr.DotProduct(gr.Reshape(h, -1, 4), s.parameter(s.normal(4, 5)))
		loss := gr.ReduceAllMean(gr.Square(h))
		return s.run(append(autodiff.Gradient(loss, s.parameters...), loss)...)
	}
	for _, images := range []int{13, 160} {
		want := run(gobackend.GetBackend(), images)
		eachBackend(t, func(t *testing.T, b *Backend) {
			if err := compare(run(b, images), want, 2e-4); err != nil {
				t.Errorf("%d images: %v", images, err)
			}
		})
	}
}
