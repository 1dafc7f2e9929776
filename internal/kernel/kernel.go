// Package kernel holds the float32 GEMM, convolution and vector primitives under the CPU backend and the metrics.
//
// Gemm works on any processor and on any slices. The rest needs an ISA, runs on the calling goroutine, and may read,
// but never uses or writes, up to Slack values past the end of an input.
package kernel

import "unsafe"

//go:generate go run ./gen

// ISA is an instruction set that the kernels were generated for. Its value is the number of lanes in a vector.
type ISA int

// The instruction sets. AVX2 includes FMA.
const (
	AVX2   ISA = 8
	AVX512 ISA = 16
)

// Slack is how many readable values must follow an input.
const Slack = 16

// Lanes is the number of values in a vector.
func (isa ISA) Lanes() int { return int(isa) }

func (isa ISA) String() string {
	if isa == AVX512 {
		return "AVX-512"
	}
	return "AVX2"
}

// laneMasks is a vector of ones and a vector of zeros; a window on it selects the first lanes of a vector.
//
//nolint:unused // read by the assembly
var laneMasks = [32]int32{-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1}

// Aligned returns n zeros that start on a cache line and are followed by Slack.
func Aligned(n int) []float32 {
	s := make([]float32, n+15+Slack)
	skip := -uintptr(unsafe.Pointer(&s[0])) % 64 / 4
	return s[skip:][:n]
}

// Scratch is working memory for one goroutine. It grows to the most that was asked of it.
type Scratch struct {
	values    []float32
	tiles     []tile
	addresses []uintptr
	wanted    [][2]uintptr // ranges of memory, the most urgent last
}

// Want asks the products and convolutions that use s to fetch an array while they compute, so that the work after
// them does not wait for memory. The latest request comes first.
func (s *Scratch) Want(values []float32) {
	start := uintptr(unsafe.Pointer(unsafe.SliceData(values)))
	s.wanted = append(s.wanted, [2]uintptr{start, start + uintptr(4*len(values))})
}

// wantPart asks for a part of values.
func (s *Scratch) wantPart(values []float32, part Part) {
	if part.Index < part.Of {
		lo, hi := part.Range(len(values), 1)
		s.Want(values[lo:hi])
	}
}

// Forget drops the requests of Want.
func (s *Scratch) Forget() { s.wanted = s.wanted[:0] }

// floats returns n values, with no promise about their contents. They last until the next call.
func (s *Scratch) floats(n int) []float32 {
	if len(s.values) < n {
		s.values = Aligned(n)
	}
	return s.values[:n]
}

// Part names one of several near-equal shares of a job.
type Part struct{ Index, Of int }

// Whole is the only part of an undivided job.
var Whole = Part{0, 1}

// Range returns the part's share of n items, cut at multiples of unit.
func (p Part) Range(n, unit int) (lo, hi int) {
	units := ceilDiv(n, unit)
	return min(n, units*p.Index/p.Of*unit), min(n, units*(p.Index+1)/p.Of*unit)
}

func ceilDiv(n, d int) int { return (n + d - 1) / d }
func roundUp(n, d int) int { return ceilDiv(n, d) * d }

// routine names a function in assembly.
type routine int

const (
	panelRoutine routine = iota
	transposeRoutine
	machineRoutine
	handlersRoutine
	inputTransform
	outputTransform
	outputGradientTransform
	filterTransform
	filterGradientTransform
)
