package vmf

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"
)

// On the ordinary sphere the mass is (1 − exp(−κ (1 − cos r))) / (1 − exp(−2κ)).
func TestConeMassInThreeDimensions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kappa, radius := logUniform(t, "kappa", 1e-8, 1e9), logUniform(t, "radius", 1e-12, 3)
		gap := 2 * math.Pow(math.Sin(radius/2), 2)
		want := math.Log(math.Expm1(-kappa*gap) / math.Expm1(-2*kappa))
		checkNear(t, "the log mass", LogConeMass(3, kappa, radius), want, 1e-12)
	})
}

func TestConeMassInverses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, kappa := anyLaw(t)
		logMass := -logUniform(t, "minus log mass", 1e-6, 100)
		radius := ConeRadius(d, kappa, math.Exp(logMass))
		checkNear(t, "the log mass at that radius", LogConeMass(d, kappa, radius), logMass, -1e-8*logMass)
		least := CoverageConcentration(d, radius, math.Exp(logMass))
		checkNear(t, "the log mass at the least κ", LogConeMass(d, least, radius), logMass, -1e-8*logMass)
	})
}

func TestConeMassAtTheEnds(t *testing.T) {
	inf := math.Inf(1)
	checkNear(t, "no cone", LogConeMass(5, 3, 0), -inf, 0)
	checkNear(t, "the whole sphere", LogConeMass(5, 3, 4), 0, 0)
	checkNear(t, "a needle", LogConeMass(2, 0, 1e-200), math.Log(1e-200/math.Pi), 1e-12)
	checkNear(t, "a hemisphere", LogConeMass(50_000, 0, math.Pi/2), -math.Ln2, 1e-9)
	checkNear(t, "the radius of no mass", ConeRadius(5, 3, 0), 0, 0)
	checkNear(t, "the radius of all mass", ConeRadius(5, 3, 1), math.Pi, 0)
	checkNear(t, "κ where uniform is enough", CoverageConcentration(5, 2, 0.5), 0, 0)
	checkNear(t, "κ for no mass", CoverageConcentration(5, 0, 0), 0, 0)
	checkNear(t, "κ for all mass", CoverageConcentration(5, 0.1, 1), inf, 0)
	checkNear(t, "κ for no cone", CoverageConcentration(5, 0, 0.5), inf, 0)
}

func TestTwoClassErrorMatchesAClassifier(t *testing.T) {
	const draws = 40_000
	for _, c := range []struct {
		d            int
		kappa, angle float64
	}{{2, 2, 1}, {3, 20, math.Pi / 4}, {3, 1, math.Pi}, {64, 20, 0.5}} {
		dist, other := mustNew(t, direction(c.d, 0), c.kappa), direction(c.d, c.angle)
		x, wrong := make([]float64, c.d), 0.0
		for range draws {
			if floats.Dot(dist.Rand(x), other) > x[0] {
				wrong++
			}
		}
		want := wrong / draws
		checkNear(t, "the error rate", TwoClassError(c.d, c.kappa, c.angle), want, 4*math.Sqrt(want/draws))
	}
}

func TestTwoClassErrorAtTheEnds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, kappa := anyLaw(t)
		checkNear(t, "the error of equal classes", TwoClassError(d, kappa, 0), 0.5, 1e-9)
		checkNear(t, "the error of uniform classes", TwoClassError(d, 0, 1), 0.5, 1e-9)
		outside := -math.Expm1(LogConeMass(d, kappa, math.Pi/2))
		checkNear(t, "the error of opposite classes", TwoClassError(d, kappa, math.Pi), outside, 1e-8*outside+1e-300)
	})
}
