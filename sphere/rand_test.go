package sphere

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// checkUniform runs a chi-squared test on values that should be uniform in [0, 1].
func checkUniform(t *testing.T, name string, values []float64, bins int) {
	t.Helper()
	got, want := make([]float64, bins), make([]float64, bins)
	floats.AddConst(float64(len(values))/float64(bins), want)
	for _, v := range values {
		got[min(int(v*float64(bins)), bins-1)]++
	}
	if p := (distuv.ChiSquared{K: float64(bins - 1)}).Survival(stat.ChiSquare(got, want)); !(p > 1e-5) {
		t.Errorf("%s is not uniform: p = %v", name, p)
	}
}

func TestRandNormal(t *testing.T) {
	x := make([]float64, 4_000_000)
	RandNormal(x, rand.NewPCG(1, 2))
	noise := 4 / math.Sqrt(float64(len(x)))
	checkNear(t, "the correlation of neighbours", stat.Correlation(x[1:], x[:len(x)-1], nil), 0, noise)

	tailMass := 2 * distuv.UnitNormal.Survival(tailStart)
	var tail []float64
	for i, v := range x {
		if math.Abs(v) > tailStart {
			tail = append(tail, 0.5+math.Copysign(distuv.UnitNormal.Survival(math.Abs(v))/tailMass, v))
		}
		x[i] = distuv.UnitNormal.CDF(v)
	}
	checkUniform(t, "the distribution function", x, 200)
	checkUniform(t, "the distribution function of the tails", tail, 10)
	checkNear(t, "the mass of the tails", float64(len(tail))/float64(len(x)), tailMass, noise*math.Sqrt(tailMass))
}

func TestZigguratClosesAtThePeak(t *testing.T) {
	z := ziggurat()
	const top = layers - 1
	checkNear(t, "the top layer's area", z.edge[top]*(1-z.height[top]), z.edge[0]*z.height[1], 1e-13)
}

// By Archimedes' theorem, the shadow of the ordinary sphere on any line is uniform.
func TestRandIsUniform(t *testing.T) {
	src, x, shadow := rand.NewPCG(1, 2), make([]float64, 3), make([]float64, 50_000)
	for _, line := range [][]float64{{1, 0, 0}, {0, 0.6, -0.8}} {
		for i := range shadow {
			Rand(x, src)
			shadow[i] = (1 + floats.Dot(x, line)) / 2
		}
		checkUniform(t, "the shadow", shadow, 50)
	}
}

// A ring in four dimensions is an ordinary sphere.
func TestRandRingIsUniform(t *testing.T) {
	src, x, shadow := rand.NewPCG(1, 2), make([]float64, 4), make([]float64, 20_000)
	for _, axis := range [][]float64{{1, 0, 0, 0}, {-1, 1e-8, 0, 0}, {0, 1, 0, 0}, {-0.5, 0.5, 0.5, 0.5}} {
		line := Tangent(nil, axis, []float64{1, 2, 3, 4})
		Normalize(line)
		for i := range shadow {
			shadow[i] = (1 + floats.Dot(RandRing(x, axis, 0.6, 0.8, src), line)/0.8) / 2
		}
		checkUniform(t, "the shadow", shadow, 50)
	}
}
