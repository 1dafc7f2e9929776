package diffusion_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hyperspherediff/hsdiff/diffusion"
	"github.com/hyperspherediff/hsdiff/vmf"
)

func (o oracle) logDensity(row []float64) float64 {
	var terms [2]float64
	for k, weight := range oracleWeights {
		terms[k] = math.Log(weight) + vmf.LogNormalizer(o.dim, o.kappa) + o.kappa*row[k]
		if len(row) > o.dim {
			terms[k] += distuv.Normal{Mu: o.scale * oracleLengths[k], Sigma: o.scale * oracleLengthSpread}.LogProb(row[o.dim])
		}
	}
	return floats.LogSumExp(terms[:])
}

// excess returns each value less the exact log density of its row.
func (o oracle) excess(values []float64, rows [][]float64) []float64 {
	for r, row := range rows {
		values[r] -= o.logDensity(row)
	}
	return values
}

func (o oracle) flowDensity(t *testing.T, process diffusion.Process, rows [][]float64) []float64 {
	t.Helper()
	logs, err := diffusion.LogDensity(o.job(process, diffusion.DensitySteps, 0, len(rows)), rows)
	if err != nil {
		t.Fatal(err)
	}
	return logs
}

func TestLogDensityMatchesTheOracle(t *testing.T) {
	for _, c := range []struct {
		oracle  oracle
		process diffusion.Process
		rows    int
		// The error of one row is that of the solver, and in high dimensions that of Hutchinson's estimate.
		tolerance, noise float64
	}{
		{newOracle(3), diffusion.VMF{}, 200, 0.02, 0.1},
		{newOracle(3).withLength(), diffusion.Hybrid{}, 200, 0.02, 0.1},
		{newOracle(128), diffusion.VMF{}, 400, 0.1, 1},
		{newOracle(128).withLength(), diffusion.Hybrid{}, 400, 0.1, 1},
	} {
		t.Run(fmt.Sprintf("%T/d=%d", c.process, c.oracle.dim), func(t *testing.T) {
			t.Parallel()
			rows := c.oracle.draw(c.rows, nil)
			mean, spread := stat.MeanStdDev(c.oracle.excess(c.oracle.flowDensity(t, c.process, rows), rows), nil)
			near(t, "the mean error", mean, 0, c.tolerance)
			near(t, "the spread of the error", spread, 0, c.noise)
		})
	}
}

func TestDensitySumsToOne(t *testing.T) {
	t.Parallel()
	// The mixture is the same above and below the equator, and its modes are 0.1 wide.
	const latitudes, longitudes = 12, 60
	nodes, weights := make([]float64, latitudes), make([]float64, latitudes)
	quad.Legendre{}.FixedLocations(nodes, weights, 0, math.Pi/2)
	var rows [][]float64
	var areas []float64
	for i, latitude := range nodes {
		for j := range longitudes {
			sin, cos := math.Sincos(2 * math.Pi * float64(j) / longitudes)
			rows = append(rows, []float64{cos * math.Cos(latitude), sin * math.Cos(latitude), math.Sin(latitude)})
			areas = append(areas, 2*weights[i]*math.Cos(latitude)*2*math.Pi/longitudes)
		}
	}
	var mass float64
	for r, value := range newOracle(3).flowDensity(t, diffusion.VMF{}, rows) {
		mass += areas[r] * math.Exp(value)
	}
	near(t, "the total mass", mass, 1, 0.01)
}

// Between the modes the flow is stiff, and a fixed grid makes outliers look many nats more likely than they are.
func TestLogDensityIsRightBetweenTheModes(t *testing.T) {
	o := newOracle(3)
	var rows [][]float64
	for angle := 0.3; angle < 1; angle += 0.1 {
		rows = append(rows, []float64{math.Cos(angle), math.Sin(angle), 0})
	}
	near(t, "the largest error", floats.Norm(o.excess(o.flowDensity(t, diffusion.VMF{}, rows), rows), math.Inf(1)), 0, 0.15)
}

// With Gaussian rows the baseline's density is known too.
func TestGaussianDensityIsPerUnitVolume(t *testing.T) {
	law := distuv.Normal{Sigma: 0.2}
	job := oracle{scale: 0.3, centre: make([]float64, 2)}.job(diffusion.Gaussian{}, diffusion.DensitySteps, 0, 1)
	job.Denoiser = denoiserFunc(func(dst [][]float64, noisy []diffusion.Observation) error {
		floats.ScaleTo(dst[0], law.Variance()/(law.Variance()+noisy[0].Variance), noisy[0].Point)
		return nil
	})
	logs, err := diffusion.LogDensity(job, [][]float64{{0.1, -0.3}})
	if err != nil {
		t.Fatal(err)
	}
	near(t, "the log density", logs[0], law.LogProb(0.1)+law.LogProb(-0.3), 0.005)
}

// A denoiser that lengthens all its estimates a little moves the flow's radii, and hardly moves its directions.
func TestDensityFollowsAShiftOfTheRadius(t *testing.T) {
	for _, dim := range []int{3, 16} {
		o := newOracle(dim)
		rows := o.draw(8, nil)
		job := o.job(diffusion.VMF{}, diffusion.DensitySteps, 0, len(rows))
		job.Denoiser = denoiserFunc(func(dst [][]float64, noisy []diffusion.Observation) error {
			err := o.Denoise(dst, noisy)
			for _, row := range dst {
				floats.Scale(1+0.015*o.scale, row) // one and a half times the least σ
			}
			return err
		})
		shifted, err := diffusion.LogDensity(job, rows)
		if err != nil {
			t.Fatal(err)
		}
		near(t, "the mean log density", stat.Mean(shifted, nil), stat.Mean(o.flowDensity(t, diffusion.VMF{}, rows), nil), 0.05)
	}
}

func (o oracle) bound(t *testing.T, rows [][]float64, cone diffusion.Cone) []float64 {
	t.Helper()
	job := o.job(diffusion.Brownian{}, diffusion.BrownianSteps, 0, len(rows))
	bounds, err := diffusion.Bound(job, rows, slices.Repeat([]diffusion.Cone{cone}, len(rows)))
	if err != nil {
		t.Fatal(err)
	}
	return bounds
}

// The paper's eq. 13 has the wrong sign, and no prior: either would carry the bound far from the likelihood.
func TestBoundHoldsAndIsClose(t *testing.T) {
	for dim, slack := range map[int]float64{3: 0.2, 128: 2} {
		t.Run(fmt.Sprintf("d=%d", dim), func(t *testing.T) {
			t.Parallel()
			o := newOracle(dim)
			rows := o.draw(1500, nil)
			mean, spread := stat.MeanStdDev(o.excess(o.bound(t, rows, diffusion.Cone(o.truncation(1).Heads.(knownCone))), rows), nil)
			t.Logf("the bound less the log likelihood is %.4f ± %.4f", mean, stat.StdErr(spread, float64(len(rows))))
			if !(mean < 0 && mean > -slack) {
				t.Errorf("the bound less the log likelihood is %.4f, want from %v to 0", mean, -slack)
			}
		})
	}
}

func TestBoundIsTruncatedToTheCone(t *testing.T) {
	o := newOracle(3)
	axis, rows := []float64{1, 0, 0}, slices.Repeat([][]float64{{math.Cos(0.1), math.Sin(0.1), 0}}, 200)
	gain := func(radius float64) float64 {
		whole := o.bound(t, rows, diffusion.Cone{Axis: axis, Radius: math.Pi})
		return stat.Mean(floats.SubTo(whole, o.bound(t, rows, diffusion.Cone{Axis: axis, Radius: radius}), whole), nil)
	}
	// On the rim, the mass that is kept is uniform from 0 to 1, and the mean of −log of that is 1.
	near(t, "the gain on the rim", gain(0.1+1e-9), 1, 0.2)
	near(t, "the gain outside", gain(0.05), math.Log(1e-3), 1e-9)
}
