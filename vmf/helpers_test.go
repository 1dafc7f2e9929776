package vmf

import (
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// A fixed seed keeps the property tests repeatable; -rapid.seed still overrides it.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func seeded() rand.Source { return rand.NewPCG(1, 2) }

// direction returns the unit vector at the given angle from the first coordinate axis, toward the second.
func direction(d int, angle float64) []float64 {
	x := make([]float64, d)
	x[1], x[0] = math.Sincos(angle)
	return x
}

func mustNew(t *testing.T, mean []float64, kappa float64) *Dist {
	t.Helper()
	dist, err := New(mean, kappa, seeded())
	if err != nil {
		t.Fatal(err)
	}
	return dist
}

// newTilted returns a truncated distribution whose mean is at angle offset to its axis, direction(d, 1).
func newTilted(t *testing.T, d int, kappa, offset, radius float64) *Truncated {
	t.Helper()
	dist, err := NewTruncated(direction(d, 1+offset), kappa, direction(d, 1), radius, seeded())
	if err != nil {
		t.Fatal(err)
	}
	return dist
}

type reporter interface {
	Helper()
	Errorf(format string, args ...any)
}

func checkNear(t reporter, name string, got, want, tolerance float64) {
	t.Helper()
	if got != want && !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v ± %.1e", name, got, want, tolerance)
	}
}

// checkLaw compares the sample with a distribution function at 39 of its quantiles. The bound is the
// Kolmogorov-Smirnov one, which a sound sampler breaks less than once in 100,000 times.
func checkLaw(t *testing.T, sample []float64, cdf func(float64) float64) {
	t.Helper()
	slices.Sort(sample)
	for i := 1; i < 40; i++ {
		checkNear(t, "the mass below a quantile", cdf(sample[i*len(sample)/40]), float64(i)/40, 2.5/math.Sqrt(float64(len(sample))))
	}
}

func logUniform(t *rapid.T, name string, lo, hi float64) float64 {
	const steps = 1 << 20
	// Scrambling undoes rapid's preference for small numbers.
	share := float64(rapid.Uint64().Draw(t, name)*0x9e3779b97f4a7c15>>44) / steps
	return lo * math.Pow(hi/lo, share)
}

// anyLaw draws a dimension and a concentration from the whole tested domain.
func anyLaw(t *rapid.T) (d int, kappa float64) {
	return int(logUniform(t, "d", 2, 50_000)), logUniform(t, "kappa", 1e-8, 1e9)
}
