package mixture

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hyperspherediff/hsdiff/internal/parallel"
)

// A part is kept if it has this share for each of its components, or this share in all.
const leastShareEach, leastShare = 1e-4, 0.03

// multiples are those of its κ at which each layer is offered to the blend, which gives heavy tails and sharp peaks.
var multiples = []float64{4, 1, 0.25}

// blend is a weighted sum of layers (stacking; Smyth and Wolpert 1999). Its first part is all but uniform, and is
// never dropped, so that no place has a density of nearly zero.
type blend struct {
	heldOut []Row
	parts   []part
	shares  []float64
}

// part is a layer, with its density at each held-out row.
type part struct {
	layer
	densities []float64
}

func newBlend(data Data) blend {
	axis := make([]float64, len(data.HeldOut[0].Direction))
	axis[0] = 1
	b := blend{heldOut: data.HeldOut, shares: []float64{1}}
	b.parts = []part{b.measure(layer{[][]float64{axis}, []float64{minKappa}, slices.Repeat([][]float64{{1}}, data.Classes+1)})}
	return b
}

func (b blend) measure(l layer) part {
	peaks, densities := l.peaks(1), make([]float64, len(b.heldOut))
	parallel.For(parallel.Workers(), len(densities), func(_, i int) {
		row := b.heldOut[i]
		for k, kappa := range l.kappas {
			if exponent := kappa * (dot(l.centres[k], row.Direction) - 1); exponent > -2*negligible {
				densities[i] += l.weights[row.Class][k] * peaks[k] * math.Exp(exponent)
			}
		}
	})
	return part{l, densities}
}

// with returns the best blend of b's parts and the layer at each of the multiples, less the parts that hardly count.
func (b blend) with(l layer) blend {
	b.parts = slices.Clone(b.parts)
	for _, multiple := range multiples {
		b.parts = append(b.parts, b.measure(l.rescaled(func(kappa float64) float64 { return multiple * kappa })))
	}
	b.weigh()
	kept := b.parts[:1]
	for i, p := range b.parts[1:] {
		if b.shares[i+1] > min(leastShareEach*float64(len(p.kappas)), leastShare) {
			kept = append(kept, p)
		}
	}
	b.parts = kept
	b.weigh()
	return b
}

func (l layer) rescaled(change func(kappa float64) float64) layer {
	l.kappas = slices.Clone(l.kappas)
	for k, kappa := range l.kappas {
		l.kappas[k] = min(max(change(kappa), minKappa), maxKappa)
	}
	return l
}

// weigh finds the shares by expectation maximisation, with one imagined row for the uniform part.
func (b *blend) weigh() {
	const steps = 100
	b.shares = slices.Repeat([]float64{1 / float64(len(b.parts))}, len(b.parts))
	for range steps {
		inverses := b.densities()
		for i, density := range inverses {
			inverses[i] = 1 / density
		}
		for i, p := range b.parts {
			b.shares[i] *= floats.Dot(p.densities, inverses)
		}
		b.shares[0]++
		floats.Scale(1/floats.Sum(b.shares), b.shares)
	}
}

func (b blend) densities() []float64 {
	sums := make([]float64, len(b.heldOut))
	for i, p := range b.parts {
		floats.AddScaled(sums, b.shares[i], p.densities)
	}
	return sums
}

// beats reports whether b's mean log density on the held-out rows is above the other's both by so many nats and by so
// many standard errors.
func (b blend) beats(other blend, nats, standardErrors float64) bool {
	gains := b.densities()
	for i, density := range other.densities() {
		gains[i] = math.Log(gains[i] / density)
	}
	gain, spread := stat.MeanStdDev(gains, nil)
	return gain > max(nats, standardErrors*stat.StdErr(spread, float64(len(gains))))
}

// blurred returns the blend with noise σ added to its rows, which adds σ² to each 1 / κ.
func (b blend) blurred(sigma float64) blend {
	b.parts = slices.Clone(b.parts)
	for i, p := range b.parts {
		b.parts[i] = b.measure(p.rescaled(func(kappa float64) float64 { return 1 / (1/kappa + sigma*sigma) }))
	}
	return b
}

func (b blend) parameters() (p Parameters) {
	for _, part := range b.parts {
		p.Centres, p.Kappas = appendScaled(p.Centres, 1, slices.Concat(part.centres...)), appendScaled(p.Kappas, 1, part.kappas)
	}
	for class := range b.parts[0].weights {
		for i, part := range b.parts {
			p.Weights = appendScaled(p.Weights, b.shares[i], part.weights[class])
		}
	}
	return p
}

func appendScaled(dst []float32, scale float64, values []float64) []float32 {
	for _, value := range values {
		dst = append(dst, float32(scale*value))
	}
	return dst
}
