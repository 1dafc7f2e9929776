package mixture

import (
	"math"

	"github.com/hyperspherediff/hsdiff/vmf"
)

// The table has 2^tableBits evenly spaced nodes in each octave of 1 + κ, so the bits of that number index it.
const (
	tableBits, tableOctaves = 6, 46
	fractionBits            = 52 - tableBits
	bitsOfOne               = 1023 << 52
)

// besselTable interpolates log C(κ) + κ and A(κ), to a few parts in 100,000 of exp of the first and 1 less the second.
type besselTable []struct{ logPeak, meanCosine float64 }

func newBesselTable(dim int) besselTable {
	table := make(besselTable, tableOctaves<<tableBits+1)
	for i := range table {
		kappa := math.Float64frombits(bitsOfOne+uint64(i)<<fractionBits) - 1
		table[i].logPeak, table[i].meanCosine = vmf.LogNormalizer(dim, kappa)+kappa, vmf.MeanCosine(dim, kappa)
	}
	return table
}

// place returns the node below κ, or the last but one, and the share of the way to the next.
func (t besselTable) place(kappa float64) (int, float64) {
	bits := math.Float64bits(1+kappa) - bitsOfOne
	return int(min(bits>>fractionBits, tableOctaves<<tableBits-1)), float64(int64(bits&(1<<fractionBits-1))) / (1 << fractionBits)
}

func (t besselTable) logPeak(kappa float64) float64 {
	i, share := t.place(kappa)
	return t[i].logPeak + share*(t[i+1].logPeak-t[i].logPeak)
}

func (t besselTable) meanCosine(kappa float64) float64 {
	i, share := t.place(kappa)
	return t[i].meanCosine + share*(t[i+1].meanCosine-t[i].meanCosine)
}
