package vmf

import (
	"fmt"
	"testing"
)

// BenchmarkPerStep times the calls that a diffusion sampler makes for each sample at each step.
func BenchmarkPerStep(b *testing.B) {
	for _, d := range []int{3, 128, 512} {
		kappa, src := Concentration(d, 0.95), seeded()
		x, mean, axis := make([]float64, d), direction(d, 0.5), direction(d, 0)
		for _, c := range []struct {
			name string
			call func()
		}{
			{"LogNormalizer", func() { LogNormalizer(d, kappa) }},
			{"MeanCosine", func() { MeanCosine(d, kappa) }},
			{"Concentration", func() { Concentration(d, 0.95) }},
			{"LogConeMass", func() { LogConeMass(d, kappa, 0.35) }},
			{"Rand", func() { Rand(x, mean, kappa, src) }},
			{"RandTruncated/wide", func() { RandTruncated(x, mean, kappa, axis, 2, src) }},
			{"RandTruncated/narrow", func() { RandTruncated(x, mean, kappa, axis, 0.1, src) }},
		} {
			b.Run(fmt.Sprintf("%s/d=%d", c.name, d), func(b *testing.B) {
				for b.Loop() {
					c.call()
				}
			})
		}
	}
}
