package vmf

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/hyperspherediff/hsdiff/sphere"
)

type tilted struct {
	d                     int
	kappa, offset, radius float64
}

// samplers returns both ways to draw from the case.
func (c tilted) samplers(t *testing.T) map[string]func([]float64) []float64 {
	t.Helper()
	dist, src := newTilted(t, c.d, c.kappa, c.offset, c.radius), seeded()
	return map[string]func([]float64) []float64{
		fmt.Sprint("Truncated ", c): dist.Rand,
		fmt.Sprint("one-shot ", c): func(x []float64) []float64 {
			return RandTruncated(x, dist.whole.direction, c.kappa, dist.axis, c.radius, src)
		},
	}
}

func TestTruncatedAngleToTheAxis(t *testing.T) {
	for _, c := range []tilted{
		{2, 5, 0, 1}, {2, 5, 0.3, 1}, {2, 400, 2, 0.5}, {2, 3, 2.8, 4}, {3, 0, 1, 0.1}, {3, 1e9, 1, 0.5}, {3, 30, 1e-8, 0.3},
		{4, 10, math.Pi, 2}, {16, 1e-8, 1, 1e-6}, {128, 300, 0.4, 0.8}, {512, 723, 1.2, 0.5}, {512, 1e6, 0.5, 0.5},
	} {
		for name, draw := range c.samplers(t) {
			t.Run(name, func(t *testing.T) {
				angles, _ := drawAngles(t, direction(c.d, 1), draw)
				checkNear(t, "the largest angle", slices.Max(angles), 0, c.radius+rimTolerance)
				law := newPolarLaw(c.d, c.kappa, c.offset)
				checkLaw(t, angles, func(angle float64) float64 {
					return math.Exp(law.logMassWithin(angle) - law.logMassWithin(c.radius))
				})
			})
		}
	}
}

// Plain rejection is slow but plainly right, so it checks the directions around the axis too.
func TestTruncatedMatchesRejection(t *testing.T) {
	const draws = 8000
	for _, c := range []tilted{{2, 1.5, 1, 0.8}, {3, 4, 1, 0.7}, {4, 6, 0.9, 0.8}, {5, 3, 2, 1.6}, {24, 40, 0.5, 0.8}} {
		whole, axis := mustNew(t, direction(c.d, 1+c.offset), c.kappa), direction(c.d, 1)
		coordinates := func(draw func([]float64) []float64) [][]float64 {
			columns, x := make([][]float64, min(c.d, 4)), make([]float64, c.d)
			for range draws {
				draw(x)
				for j := range columns {
					columns[j] = append(columns[j], x[j])
				}
			}
			for _, column := range columns {
				slices.Sort(column)
			}
			return columns
		}
		want := coordinates(func(x []float64) []float64 {
			for sphere.Angle(whole.Rand(x), axis) > c.radius {
				continue
			}
			return x
		})
		for name, draw := range c.samplers(t) {
			for j, got := range coordinates(draw) {
				distance := stat.KolmogorovSmirnov(got, nil, want[j], nil)
				checkNear(t, fmt.Sprint(name, ": the distance in coordinate ", j), distance, 0, 2.5*math.Sqrt(2.0/draws))
			}
		}
	}
}

func TestTruncatedDensitySumsToOne(t *testing.T) {
	const rings, spokes = 400, 64
	const radius = 0.9
	dist, err := NewTruncated(direction(3, 1.3), 6, direction(3, 0), radius, nil)
	if err != nil {
		t.Fatal(err)
	}
	var sum float64
	// The rings run to twice the radius, so they also check that there is no mass outside.
	for i := range 2 * rings {
		sin, cos := math.Sincos((float64(i) + 0.5) * radius / rings)
		for j := range spokes {
			y, z := math.Sincos(2 * math.Pi * float64(j) / spokes)
			sum += math.Exp(dist.LogProb([]float64{cos, sin * y, sin * z})) * sin
		}
	}
	checkNear(t, "the total mass", sum*radius/rings*2*math.Pi/spokes, 1, 1e-5)
}

// A cone and the cone on the opposite axis that completes it hold all the mass between them.
func TestOppositeConesShareTheMass(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, kappa := anyLaw(t)
		s := staircase{law: newPolarLaw(d, kappa, rapid.Float64Range(0, math.Pi).Draw(t, "offset"))}
		peak, width := s.law.peak(0, math.Pi)
		radius := min(max(peak, width/2), math.Pi-width/2)
		opposite := staircase{law: newPolarLaw(d, kappa, math.Pi-s.law.offset)}
		s.cover(0, radius)
		opposite.cover(0, math.Pi-radius)
		checkNear(t, "the total mass", math.Exp(s.logMass())+math.Exp(opposite.logMass()), 1, 1e-9)
	})
}

// The staircase must lie above the density for draws to be exact, and not far above for them to be quick.
func TestStaircaseIsATightEnvelope(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, kappa := anyLaw(t)
		s := staircase{law: newPolarLaw(d, kappa, logUniform(t, "offset", 1e-3, math.Pi))}
		s.cover(0, logUniform(t, "radius", 1e-3, math.Pi))
		var area float64
		for _, st := range s.steps[:s.count] {
			area += st.area()
			for _, share := range []float64{0.01, 0.5, 0.99} {
				if got := math.Exp(s.law.logShape(st.from+share*(st.to-st.from)) - s.logTop); !(got <= st.height*(1+1e-6)) {
					t.Errorf("the density reaches %v in the step %v", got, st)
				}
			}
		}
		checkNear(t, "the acceptance rate", math.Exp(s.logMass()-s.law.logScale()-s.logTop)/area, 1, 0.6)
	})
}

func TestRandTruncatedStaysInItsCone(t *testing.T) {
	src := seeded()
	for _, d := range []int{2, 3, 4, 100} {
		axis := make([]float64, d)
		sphere.Rand(axis, src)
		for _, kappa := range []float64{0, 1e-8, 10, 1e9, 1e30, math.Inf(1)} {
			for _, offset := range []float64{0, 1e-16, 1e-11, 1e-8, 1, math.Pi - 1e-8, math.Pi} {
				for _, radius := range []float64{0, 1e-300, 1e-9, 0.5, math.Pi - 1e-9, math.Pi, 7} {
					mean := sphere.RandRing(nil, axis, math.Cos(offset), math.Sin(offset), src)
					x := RandTruncated(nil, mean, kappa, axis, radius, src)
					name := fmt.Sprint(tilted{d, kappa, offset, radius})
					checkNear(t, name+": the length", floats.Norm(x, 2), 1, 1e-13)
					checkNear(t, name+": the angle", sphere.Angle(x, axis), 0, radius+rimTolerance)
					if kappa >= 1e9 {
						checkNear(t, name+": the angle to the mean", sphere.Angle(x, mean), max(offset-radius, 0), 1e-3)
					}
				}
			}
		}
	}
}
