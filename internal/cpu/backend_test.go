package cpu

import (
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/compute/support/backendtest"
	gr "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
	"github.com/hyperspherediff/hsdiff/internal/network"
)

// eachBackend runs a test on a new backend for each instruction set of this processor.
func eachBackend(t *testing.T, test func(*testing.T, *Backend)) {
	if len(kernel.Supported()) == 0 {
		t.Skip("this processor has no kernels")
	}
	for _, isa := range kernel.Supported() {
		t.Run(isa.String(), func(t *testing.T) { test(t, New(isa)) })
	}
}

func TestConformance(t *testing.T) {
	eachBackend(t, func(t *testing.T, b *Backend) {
		backendtest.RunAll(t, b, nil)
		backendtest.TestFinalize(t, func() (compute.Backend, error) { return New(b.isa), nil })
	})
}

func TestFunctionsAtEveryMagnitude(t *testing.T) {
	inputs := []float32{0, float32(math.Inf(1)), float32(math.Inf(-1)), float32(math.NaN()), 1e30, -1e30, 0.5, 1.5, -2.5}
	for x := 1e-6; x < 200; x *= 1.01 {
		inputs = append(inputs, float32(x), float32(-x))
	}
	logistic := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	eachBackend(t, func(t *testing.T, b *Backend) {
		for name, f := range map[string]struct {
			got  func(*gr.Node) *gr.Node
			want func(float64) float64
		}{
			"exp":      {gr.Exp, math.Exp},
			"logistic": {gr.Logistic, logistic},
			"rsqrt":    {gr.Rsqrt, func(x float64) float64 { return 1 / math.Sqrt(x) }},
			"round":    {gr.Round, math.RoundToEven},
			"relu":     {func(x *gr.Node) *gr.Node { return gr.MaxScalar(x, 0) }, func(x float64) float64 { return max(x, 0) }},
			"cap":      {func(x *gr.Node) *gr.Node { return gr.Min(gr.OnesLike(x), x) }, func(x float64) float64 { return min(1, x) }},
			"guard": {
				func(x *gr.Node) *gr.Node { return gr.Where(gr.IsFinite(x), x, gr.OnesLike(x)) },
				func(x float64) float64 { return map[bool]float64{true: 1, false: x}[math.IsNaN(x) || math.IsInf(x, 0)] },
			},
		} {
			s := newSketch(b, 0)
			for i, got := range s.run(f.got(s.parameter(tensors.FromValue(inputs))))[0] {
				want := float32(f.want(float64(inputs[i])))
				same := got == want || math.IsNaN(float64(got)) && math.IsNaN(float64(want))
				const denormal = 1.2e-38
				if tolerance := 3e-7*math.Abs(float64(want)) + denormal; !same && !(math.Abs(float64(got-want)) < tolerance) {
					t.Errorf("%s(%g) = %g, want %g", name, inputs[i], got, want)
				}
			}
		}
	})
}

// compile returns the executable of a function of two arrays of the given dims.
func compile(b *Backend, build func(f compute.Function, x, y value) []value, dims ...int) *executable {
	builder, shape := b.Builder("test"), shapes.Make(dtypes.Float32, dims...)
	f := builder.Main()
	x, y := network.Must(f.Parameter("x", shape, nil)), network.Must(f.Parameter("y", shape, nil))
	network.Must(0, f.Return(build(f, x, y), nil))
	return network.Must(builder.Compile()).(*executable)
}

func sumAndDifference(f compute.Function, x, y value) []value {
	return []value{network.Must(f.Add(x, y)), network.Must(f.Sub(x, y))}
}

func upload(b *Backend, values ...float32) compute.Buffer {
	return network.Must(b.BufferFromFlatData(0, values, shapes.Make(dtypes.Float32, len(values))))
}

func valuesOf(b compute.Buffer) []float32 { return network.Must(b.Data()).([]float32) }

func TestOnlyDonatedBuffersAreOverwritten(t *testing.T) {
	eachBackend(t, func(t *testing.T, b *Backend) {
		e := compile(b, sumAndDifference, 2)
		for _, donate := range []bool{false, true} {
			x, y := upload(b, 5, 7), upload(b, 1, 2)
			before := valuesOf(x)
			out := network.Must(e.Execute([]compute.Buffer{x, y}, []bool{donate, false}, 0))
			if got := slices.Concat(valuesOf(out[0]), valuesOf(out[1]), valuesOf(y)); !slices.Equal(got, []float32{6, 9, 4, 5, 1, 2}) {
				t.Errorf("the sum, the difference and y are %v", got)
			}
			if inPlace := &valuesOf(out[1])[0] == &before[0]; inPlace != donate {
				t.Errorf("with donation %t, the update was in place: %t", donate, inPlace)
			}
		}
	})
}

func TestConcurrentRuns(t *testing.T) {
	eachBackend(t, func(t *testing.T, b *Backend) {
		const size = 100_000
		executables := []*executable{compile(b, sumAndDifference, size), compile(b, sumAndDifference, size)}
		var group sync.WaitGroup
		for i := range 8 {
			group.Go(func() {
				x := upload(b, slices.Repeat([]float32{float32(i)}, size)...)
				for range 10 {
					sums := valuesOf(network.Must(executables[i%2].Execute([]compute.Buffer{x, x}, nil, 0))[0])
					if slices.Min(sums) != float32(2*i) || slices.Max(sums) != float32(2*i) {
						t.Errorf("run %d saw the values of another", i)
					}
				}
			})
		}
		group.Wait()
	})
}

func TestSharedWorkspaceOutlivesItsFirstUser(t *testing.T) {
	const size = 4 * hugeSize
	eachBackend(t, func(t *testing.T, b *Backend) {
		reversedSum := func(f compute.Function, x, y value) []value {
			return []value{network.Must(f.Reverse(network.Must(f.Add(x, y)), 0))}
		}
		first, second := compile(b, reversedSum, size), compile(b, reversedSum, size)
		defer second.Finalize()
		if first.plan.space != second.plan.space {
			t.Error("two large plans each have their own memory")
		}
		first.Finalize()
		x := upload(b, slices.Repeat([]float32{1, 2}, size/2)...)
		got := valuesOf(network.Must(second.Execute([]compute.Buffer{x, x}, nil, 0))[0])
		if !slices.Equal(got, slices.Repeat([]float32{4, 2}, size/2)) {
			t.Errorf("got %v…", got[:4])
		}
	})
}

func TestFallbacksAreListed(t *testing.T) {
	eachBackend(t, func(t *testing.T, b *Backend) {
		compile(b, func(f compute.Function, x, y value) []value { return []value{network.Must(f.Rem(x, y))} }, 2)
		if got := b.Fallbacks(); !slices.Equal(got, []string{"Rem"}) {
			t.Errorf("got %v", got)
		}
	})
}

func TestChannelsFirstIsTransposedOnlyAtTheEnds(t *testing.T) {
	axes := compute.ConvolveAxesConfig{
		InputChannels: 1, InputSpatial: []int{2, 3}, KernelInputChannels: 1, KernelSpatial: []int{2, 3},
		OutputChannels: 1, OutputSpatial: []int{2, 3},
	}
	eachBackend(t, func(t *testing.T, b *Backend) {
		e := compile(b, func(f compute.Function, x, _ value) []value {
			filter := network.Must(f.Constant(make([]float32, 16*16*9), 16, 16, 3, 3))
			slope := network.Must(f.Constant(make([]float32, 16), 1, 16, 1, 1))
			for range 3 {
				x = network.Must(f.ConvGeneral(x, filter, axes, nil, [][2]int{{1, 1}, {1, 1}}, nil, nil, 1, 1))
				x = network.Must(f.Max(x, network.Must(f.Mul(slope, x))))
				x = network.Must(f.ReduceWindow(x, compute.ReduceOpMax, []int{1, 1, 2, 2}, []int{1, 1, 1, 1}, nil, nil, nil))
				x = network.Must(f.Concatenate(2, x, x))
			}
			return []value{x}
		}, 2, 16, 12, 12)
		transposes := map[*step]bool{}
		for _, phase := range e.plan.phases {
			for _, task := range phase.tasks {
				for _, s := range task.wave.steps {
					if s.name == "transpose" {
						transposes[s] = true
					}
				}
			}
		}
		if len(transposes) != 2 {
			t.Errorf("%d transpositions, want one of the input and one of the output", len(transposes))
		}
	})
}
