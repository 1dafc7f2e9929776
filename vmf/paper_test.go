package vmf

import (
	"math"
	"testing"
)

// These tests hold the printed formulas of Dosi et al., "Harmonizing Geometry and Uncertainty: Diffusion with
// Hyperspheres" (2025), against the exact values. Those with many digits are from mpmath.

const degrees45 = math.Pi / 4

// Lemma D.1 equates κ = cot θ with angular noise of angle θ.
func TestPaperCotangentRuleMissesTheAngle(t *testing.T) {
	checkNear(t, "the mean cosine at κ = cot θ", MeanCosine(512, 1/math.Tan(degrees45)), 0.002, 1e-4)
	checkNear(t, "the κ with mean cosine cos θ", Concentration(512, math.Cos(degrees45)), 723, 0.5)
}

// Lemma 3.2 says that κ = log(1/ε) / (1 − cos θ) puts 1 − ε of the mass within θ.
func TestPaperCoverageHoldsOnlyInLowDimensions(t *testing.T) {
	printed := math.Log(1/0.01) / (1 - math.Cos(degrees45))
	for d, coverage := range map[int]float64{3: 0.99, 16: 0.286854747276, 128: 0} {
		checkNear(t, "the printed κ's coverage", math.Exp(LogConeMass(d, printed, degrees45)), coverage, 1e-10)
		exact := CoverageConcentration(d, degrees45, 0.99)
		checkNear(t, "the exact κ's coverage", math.Exp(LogConeMass(d, exact, degrees45)), 0.99, 1e-10)
	}
}

// Lemma B.1 bounds the error between two classes by exp(−κ (1 − cos θ)).
func TestPaperErrorBoundIsNoBound(t *testing.T) {
	const kappa = 20
	exact, bound := TwoClassError(3, kappa, degrees45), math.Exp(-kappa*(1-math.Cos(degrees45)))
	checkNear(t, "the exact error", exact, 0.043581229032, 1e-10)
	if !(exact > 10*bound) {
		t.Errorf("the error %v is not ten times the printed bound %v", exact, bound)
	}
}

// The closed form of the truncated normaliser needs the mean on the axis, where Algorithm 3 does not keep it.
func TestPaperTruncatedNormalizerHoldsOnlyOnTheAxis(t *testing.T) {
	const kappa = 20
	closed := math.Log(kappa / (2 * math.Pi * (math.Exp(kappa) - math.Exp(kappa*math.Cos(degrees45)))))
	checkNear(t, "the normaliser on the axis", newTilted(t, 3, kappa, 0, degrees45).LogNormalizer(), closed, 1e-12)
	if onRim := newTilted(t, 3, kappa, degrees45, degrees45).LogNormalizer(); !(onRim > closed+math.Ln2) {
		t.Errorf("with the mean on the rim the log normaliser is %v, want over twice the closed form's %v", onRim, closed)
	}
}
