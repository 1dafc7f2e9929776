package vmf

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/hyperspherediff/hsdiff/sphere"
)

var (
	_ distmv.RandLogProber = (*Dist)(nil)
	_ distmv.RandLogProber = (*Truncated)(nil)
)

// drawAngles checks that draws have unit length, and returns their angles to axis and their mean.
func drawAngles(t *testing.T, axis []float64, draw func(dst []float64) []float64) (angles, mean []float64) {
	t.Helper()
	d := len(axis)
	angles, mean = make([]float64, min(20_000, 1_000_000/d+200)), make([]float64, d)
	x := make([]float64, d)
	for i := range angles {
		draw(x)
		if square := floats.Dot(x, x); !(math.Abs(square-1) < 1e-13) {
			t.Fatalf("a draw has squared length %v", square)
		}
		angles[i] = sphere.Angle(x, axis)
		floats.AddScaled(mean, 1/float64(len(angles)), x)
	}
	return angles, mean
}

func checkDraws(t *testing.T, mean []float64, kappa float64) {
	t.Helper()
	d, dist := len(mean), mustNew(t, mean, kappa)
	angles, sampleMean := drawAngles(t, mean, dist.Rand)
	checkLaw(t, angles, func(angle float64) float64 { return math.Exp(LogConeMass(d, kappa, angle)) })
	noise := math.Sqrt(2 * cosineMoments(d, kappa).gap / float64(len(angles)))
	checkNear(t, "the distance to the true mean", floats.Distance(sampleMean, dist.Mean(nil), 2), 0, 4*noise)
}

func TestRandHasTheRightLaw(t *testing.T) {
	for _, d := range []int{2, 3, 4, 5, 128, 50_000} {
		mean := make([]float64, d)
		sphere.Rand(mean, seeded())
		for _, kappa := range []float64{0, 1e-8, 1e-4, 1, float64(3 * d), 1e9} {
			t.Run(fmt.Sprintf("d=%d κ=%v", d, kappa), func(t *testing.T) { checkDraws(t, mean, kappa) })
		}
	}
}

func TestRandOnTheGlobeHasAUniformBearing(t *testing.T) {
	dist, turns := mustNew(t, []float64{-0.6, 0.8, 0}, 2), make([]float64, 50_000)
	for i := range turns {
		x := dist.Rand(nil)
		turns[i] = 0.5 + math.Atan2(x[2], 0.8*x[0]+0.6*x[1])/(2*math.Pi)
	}
	checkLaw(t, turns, func(turn float64) float64 { return turn })
}

// Samplers that reflect the first axis onto the mean divide by zero here.
func TestRandAroundTheFirstAxis(t *testing.T) {
	for _, d := range []int{2, 3, 16} {
		for _, angle := range []float64{0, 1e-8, 1e-160} {
			mean := direction(d, angle)
			checkDraws(t, mean, 50)
			floats.Scale(-1, mean)
			checkDraws(t, mean, 50)
		}
	}
}

func TestOneShotRandMatchesDist(t *testing.T) {
	for _, d := range []int{2, 3, 40} {
		mean := direction(d, 0)
		if got, want := Rand(nil, mean, 7, seeded()), mustNew(t, mean, 7).Rand(nil); !floats.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		checkNear(t, "the angle at κ = +Inf", sphere.Angle(Rand(nil, mean, math.Inf(1), nil), mean), 0, 1e-100)
	}
}

func TestRandRowsMatchesRand(t *testing.T) {
	const rows = 150
	for _, d := range []int{2, 3, 40} {
		// A view into a wider table has gaps between its rows.
		x := mat.NewDense(rows, d+2, nil).Slice(0, rows, 1, d+1).(*mat.Dense)
		mustNew(t, direction(d, 2), 7).RandRows(x)
		dist := mustNew(t, direction(d, 2), 7)
		for i := range rows {
			checkNear(t, "the distance between the draws", floats.Distance(x.RawRowView(i), dist.Rand(nil), 2), 0, 1e-15)
		}
	}
}

func TestOneShotDrawsDoNotAllocate(t *testing.T) {
	x, mean, axis, src := make([]float64, 16), direction(16, 2), direction(16, 0), seeded()
	if n := testing.AllocsPerRun(20, func() {
		Rand(x, mean, 30, src)
		RandTruncated(x, mean, 30, axis, 0.3, src)
	}); n != 0 {
		t.Errorf("%v allocations, want none", n)
	}
}

// stuck is a source that always gives the same value, and so may be rejected for ever.
type stuck uint64

func (s stuck) Uint64() uint64 { return uint64(s) }

func TestDrawsEndWithAStuckSource(t *testing.T) {
	for _, src := range []stuck{0, 1 << 63, 1<<63 | 1<<31, math.MaxUint64} {
		for _, d := range []int{2, 3, 16} {
			x := Rand(nil, direction(d, 1), 100, src)
			checkNear(t, "the length", floats.Norm(x, 2), 1, 1e-12)
			RandTruncated(x, direction(d, 1), 100, direction(d, 0), 0.2, src)
			checkNear(t, "the truncated draw's angle", sphere.Angle(x, direction(d, 0)), 0, 0.2+rimTolerance)
		}
	}
}

func TestLogProb(t *testing.T) {
	const kappa = 2.5
	want := kappa / (4 * math.Pi * math.Sinh(kappa)) * math.Exp(kappa*math.Cos(0.7))
	checkNear(t, "the density", mustNew(t, []float64{5, 0, 0}, kappa).Prob(direction(3, 0.7)), want, 1e-15)

	// Here μ·x rounds to 1, and yet the log density has fallen by κ θ² / 2.
	sharp := mustNew(t, direction(3, 0), 1e9)
	checkNear(t, "the fall", sharp.LogProb(direction(3, 0))-sharp.LogProb(direction(3, 1e-8)), 5e-8, 1e-14)
}

func TestEntropyAndDivergenceMatchDraws(t *testing.T) {
	const draws = 20_000
	p, q := mustNew(t, direction(10, 0), 12), mustNew(t, direction(10, 0.8), 5)
	surprise, logRatio := make([]float64, draws), make([]float64, draws)
	for i := range draws {
		x := p.Rand(nil)
		surprise[i], logRatio[i] = -p.LogProb(x), p.LogProb(x)-q.LogProb(x)
	}
	mean, spread := stat.MeanStdDev(surprise, nil)
	checkNear(t, "the entropy", p.Entropy(), mean, 4*stat.StdErr(spread, draws))
	mean, spread = stat.MeanStdDev(logRatio, nil)
	checkNear(t, "the divergence", KullbackLeibler(p, q), mean, 4*stat.StdErr(spread, draws))
}

// For a small change δ in κ the divergence is A′ δ² / 2, far below the rounding of the normalisers.
func TestDivergenceOfCloseDistributions(t *testing.T) {
	const d, kappa, change = 3072, 1000, 0x1p-20
	got := KullbackLeibler(mustNew(t, direction(d, 0), kappa), mustNew(t, direction(d, 0), kappa+change))
	want := MeanCosineDeriv(d, kappa) * change * change / 2
	checkNear(t, "the divergence", got, want, 1e-8*want)
}

func TestConstructorsRefuseBadInput(t *testing.T) {
	good, nan := direction(3, 0), math.NaN()
	for _, c := range []struct {
		mean, axis    []float64
		kappa, radius float64
	}{
		{nil, good, 1, 1}, {[]float64{1}, []float64{1}, 1, 1},
		{[]float64{0, 0, 0}, good, 1, 1}, {[]float64{1, nan, 0}, good, 1, 1}, {[]float64{1, math.Inf(1), 0}, good, 1, 1},
		{good, good, -1, 1}, {good, good, nan, 1}, {good, good, math.Inf(1), 1},
		{good, direction(4, 0), 1, 1}, {good, []float64{0, 0, 0}, 1, 1}, {good, good, 1, 0}, {good, good, 1, nan},
	} {
		if _, err := NewTruncated(c.mean, c.kappa, c.axis, c.radius, nil); err == nil {
			t.Errorf("%v was accepted", c)
		}
	}
}
