package vmf

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestConcentrationInvertsMeanCosine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, kappa := anyLaw(t)
		mean := MeanCosine(d, kappa)
		// The second term is what the rounding of the mean cosine does to κ.
		checkNear(t, "κ", Concentration(d, mean), kappa, 1e-12*kappa+4e-16*mean/MeanCosineDeriv(d, kappa))
	})
}

// I_{ν−1} − I_{ν+1} = 2ν I_ν / κ ties each dimension to the next but one, across both methods.
func TestMeanCosineRecurrence(t *testing.T) {
	for d := 2; d < 80; d++ {
		for kappa := 0.25; kappa < 100; kappa += 0.25 {
			want := 1 / (float64(d)/kappa + MeanCosine(d+2, kappa))
			checkNear(t, "the mean cosine", MeanCosine(d, kappa), want, 1e-14*want)
		}
	}
}

func TestEndsOfTheDomain(t *testing.T) {
	for _, d := range []int{2, 3, 512} {
		n := float64(d)
		checkNear(t, "A(0)", MeanCosine(d, 0), 0, 0)
		checkNear(t, "A(1e-300)", MeanCosine(d, 1e-300), 1e-300/n, 1e-315)
		checkNear(t, "A(1e300)", MeanCosine(d, 1e300), 1, 1e-15)
		checkNear(t, "A(+Inf)", MeanCosine(d, math.Inf(1)), 1, 0)
		checkNear(t, "A′(0)", MeanCosineDeriv(d, 0), 1/n, 1e-15)
		checkNear(t, "κ(0)", Concentration(d, 0), 0, 0)
		checkNear(t, "κ(1e-300)", Concentration(d, 1e-300), 1e-300*n, 1e-312)
		checkNear(t, "κ(1 − 2⁻⁵³)", Concentration(d, 1-0x1p-53), (n-1)*0x1p52, 1e4*n)
		checkNear(t, "κ(1)", Concentration(d, 1), math.Inf(1), 0)
	}
}

func TestOutsideTheDomainIsNaN(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for i, got := range []float64{
		LogNormalizer(1, 1), LogNormalizer(3, -1), LogNormalizer(3, nan), LogNormalizer(3, inf),
		MeanCosine(0, 1), MeanCosine(3, -1), MeanCosine(3, nan), MeanCosineDeriv(3, -inf), Entropy(3, nan),
		Concentration(1, 0.5), Concentration(3, -0.1), Concentration(3, 1.1), Concentration(3, nan),
		LogConeMass(3, 1, -1), LogConeMass(3, 1, nan), LogConeMass(3, inf, 1),
		ConeRadius(3, 1, 2), ConeRadius(3, nan, 0.5),
		CoverageConcentration(3, -1, 0.5), CoverageConcentration(3, 1, nan),
		TwoClassError(3, 1, 4), TwoClassError(3, -1, 1),
	} {
		if !math.IsNaN(got) {
			t.Errorf("case %d gives %v, want NaN", i, got)
		}
	}
}
