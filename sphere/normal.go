package sphere

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"sync"
)

// RandNormal fills dst with independent standard normal draws, none of them exactly zero.
//
// It takes two values from src, whatever the length of dst, and expands them with a generator that stays in
// registers. That is faster than a call to src for each draw, but is not fit for cryptography.
// A nil src means the global source of math/rand/v2.
func RandNormal(dst []float64, src rand.Source) {
	state, z := newStream(src), ziggurat()
	for i := range dst {
		var word uint64
		state, word = state.next()
		x, inside := z.propose(word)
		if !inside {
			state, x = z.resolve(state, word)
		}
		dst[i] = x
	}
}

// stream is the state of Blackman and Vigna's xoroshiro128++ generator.
type stream struct{ a, b uint64 }

func newStream(src rand.Source) stream {
	// The odd bit rules out the zero state, which the generator never leaves.
	if src == nil {
		return stream{rand.Uint64(), rand.Uint64() | 1}
	}
	return stream{src.Uint64(), src.Uint64() | 1}
}

func (s stream) next() (stream, uint64) {
	mixed := s.a ^ s.b
	return stream{bits.RotateLeft64(s.a, 49) ^ mixed ^ mixed<<21, bits.RotateLeft64(mixed, 28)},
		bits.RotateLeft64(s.a+s.b, 17) + s.a
}

// uniform returns a draw from (0, 1].
func (s stream) uniform() (stream, float64) {
	s, word := s.next()
	return s, float64(word>>11+1) * 0x1p-53
}

const (
	layers = 1024
	// tailStart is where the lowest layer must end for 1024 layers of equal area to close at the peak.
	tailStart = 4.0388498461095045
	// maxTries bounds the rejection loops. Each try succeeds nine times in ten or more.
	maxTries = 64
)

// layerTable covers exp(−x²/2) with rectangles of equal area: Marsaglia and Tsang's ziggurat. Layer i spans
// |x| < edge[i] and the heights from height[i] to height[i+1]. Layer 0 stands in for the tails too.
type layerTable struct {
	edge, height [layers + 1]float64
}

var ziggurat = sync.OnceValue(func() *layerTable {
	var z layerTable
	z.edge[1], z.height[1] = tailStart, math.Exp(-tailStart*tailStart/2)
	area := tailStart*z.height[1] + math.Sqrt(math.Pi/2)*math.Erfc(tailStart/math.Sqrt2)
	z.edge[0] = area / z.height[1]
	for i := 2; i < layers; i++ {
		z.height[i] = z.height[i-1] + area/z.edge[i-1]
		z.edge[i] = math.Sqrt(-2 * math.Log(z.height[i]))
	}
	z.height[layers] = 1
	return &z
})

// propose picks a layer with the low bits of word and a place in it with the high bits.
// It reports whether the layer lies wholly under the curve there.
func (z *layerTable) propose(word uint64) (x float64, inside bool) {
	layer := word % layers
	x = float64(int64(word)>>10|1) * 0x1p-53 * z.edge[layer]
	return x, x*x < z.edge[layer+1]*z.edge[layer+1]
}

// resolve finishes a draw whose proposal fell at the end of its layer.
func (z *layerTable) resolve(state stream, word uint64) (stream, float64) {
	x, inside := z.propose(word)
	for try := 0; !inside && try < maxTries; try++ {
		layer := word % layers
		if layer == 0 {
			return normalTail(state, x)
		}
		var u float64
		state, u = state.uniform()
		if z.height[layer]+u*(z.height[layer+1]-z.height[layer]) < math.Exp(-x*x/2) {
			break
		}
		state, word = state.next()
		x, inside = z.propose(word)
	}
	return state, x
}

// normalTail draws from beyond tailStart, on the side of sign, by rejection from an exponential law.
func normalTail(state stream, sign float64) (stream, float64) {
	var excess, u, v float64
	for range maxTries {
		state, u = state.uniform()
		state, v = state.uniform()
		excess = -math.Log(u) / tailStart
		if excess*excess < -2*math.Log(v) {
			break
		}
	}
	return state, math.Copysign(tailStart+excess, sign)
}
