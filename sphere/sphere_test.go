package sphere

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func checkNear(t *testing.T, name string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v ± %.1e", name, got, want, tolerance)
	}
}

// eachPair calls check with pairs of points at known angles, from equal to opposite, in several dimensions.
func eachPair(check func(x, y []float64, angle float64)) {
	src := rand.NewPCG(1, 2)
	for _, d := range []int{2, 3, 7, 16, 33, 500} {
		for _, angle := range []float64{0, 1e-15, 1e-9, 0.3, math.Pi / 2, 3, math.Pi - 1e-9, math.Pi - 3e-14, math.Pi} {
			for range 10 {
				x := make([]float64, d)
				Rand(x, src)
				check(x, RandRing(nil, x, math.Cos(angle), math.Sin(angle), src), angle)
			}
		}
	}
}

func TestNormalize(t *testing.T) {
	for _, scale := range []float64{0x1p-1070, 1e-200, 1, 1e200} {
		x := []float64{3 * scale, -4 * scale}
		checkNear(t, "the length", Normalize(x)/scale, 5, 1e-14)
		checkNear(t, "the distance to (0.6, −0.8)", floats.Distance(x, []float64{0.6, -0.8}, 2), 0, 1e-15)
	}
}

func TestNormalizeLeavesVectorsWithNoDirection(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for _, c := range []struct {
		x      []float64
		length float64
	}{{nil, 0}, {[]float64{0, 0}, 0}, {[]float64{2, nan}, nan}, {[]float64{nan, 2}, nan}, {[]float64{2, -inf}, inf}} {
		x := slices.Clone(c.x)
		if length := Normalize(x); !floats.Same([]float64{length}, []float64{c.length}) || !floats.Same(x, c.x) {
			t.Errorf("%v became %v, with length %v", c.x, x, length)
		}
	}
}

func TestAngle(t *testing.T) {
	eachPair(func(x, y []float64, angle float64) {
		checkNear(t, "the angle", Angle(x, y), angle, 2e-15)
		checkNear(t, "the squared chord", SquaredChord(x, y), 2-2*math.Cos(angle), 1e-14)
	})
	checkNear(t, "a tiny angle", Angle([]float64{1, 0}, []float64{1, 1e-100}), 1e-100, 1e-115)
}

func TestLogArea(t *testing.T) {
	for d, area := range map[int]float64{1: 2, 2: 2 * math.Pi, 3: 4 * math.Pi, 4: 2 * math.Pi * math.Pi} {
		checkNear(t, "the log area", LogArea(d), math.Log(area), 1e-15)
	}
}

func TestExpInvertsLog(t *testing.T) {
	eachPair(func(x, y []float64, angle float64) {
		v := Log(nil, x, y)
		checkNear(t, "the length of the tangent", floats.Norm(v, 2), angle, 1e-14)
		checkNear(t, "its part along x", floats.Dot(v, x), 0, 1e-14)
		checkNear(t, "the distance from y", Angle(Exp(nil, x, v), y), 0, 1e-14)
	})
}

func TestTangent(t *testing.T) {
	got := Tangent(nil, []float64{0.6, 0.8, 0}, []float64{5, 0, 2})
	checkNear(t, "the distance from the projection", floats.Distance(got, []float64{3.2, -2.4, 2}, 2), 0, 1e-15)
}

func TestSlerpMovesAtConstantSpeed(t *testing.T) {
	eachPair(func(x, y []float64, angle float64) {
		for _, share := range []float64{0, 0.25, 0.5, 1} {
			z := Slerp(nil, x, y, share)
			checkNear(t, "the length", floats.Norm(z, 2), 1, 1e-14)
			checkNear(t, "the angle from x", Angle(x, z), share*angle, 1e-14)
			checkNear(t, "the angle to y", Angle(z, y), (1-share)*angle, 1e-14)
		}
	})
}

func TestDstMayBeAnArgument(t *testing.T) {
	slerp := func(dst, x, y []float64) []float64 { return Slerp(dst, x, y, 0.3) }
	eachPair(func(x, y []float64, _ float64) {
		for i, f := range []func(dst, x, y []float64) []float64{Tangent, Exp, Log, slerp} {
			want, overX, overY := f(nil, x, y), slices.Clone(x), slices.Clone(y)
			if !floats.EqualApprox(f(overX, overX, y), want, 1e-15) || !floats.EqualApprox(f(overY, x, overY), want, 1e-15) {
				t.Errorf("function %d changes its result when it works in place", i)
			}
		}
	})
}

func TestMisusePanics(t *testing.T) {
	x, longer := []float64{1, 0}, []float64{1, 0, 0}
	for name, call := range map[string]func(){
		"Angle of unequal lengths": func() { Angle(x, longer) },
		"Exp into a longer dst":    func() { Exp(longer, x, x) },
		"RandRing over its axis":   func() { RandRing(x, x, 0, 1, nil) },
		"RandRing on a line":       func() { RandRing(nil, x[:1], 0, 1, nil) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			call()
		})
	}
}
