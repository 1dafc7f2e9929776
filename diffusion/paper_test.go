package diffusion_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hyperspherediff/hsdiff/diffusion"
	"github.com/hyperspherediff/hsdiff/sphere"
	"github.com/hyperspherediff/hsdiff/vmf"
)

// These tests hold the statements of the paper against the processes, and run its algorithms as they are printed.

const draws = 4000

func firstAxis(dim int) []float64 {
	x := make([]float64, dim)
	x[0] = 1
	return x
}

// corrupted returns a measure of each of many noisy versions of the clean row, sorted.
func corrupted(process diffusion.Process, clean []float64, sigma float64, measure func(diffusion.Observation) float64) []float64 {
	values, point, stream := make([]float64, draws), make([]float64, len(clean)), newStream(1)
	for i := range values {
		values[i] = measure(process.Corrupt(point, clean, sigma, stream))
	}
	slices.Sort(values)
	return values
}

func firstCosine(o diffusion.Observation) float64 { return o.Point[0] / floats.Norm(o.Point, 2) }

func typicalKappa(dim int, sigma float64) float64 {
	return math.Sqrt(1+float64(dim)*sigma*sigma) / (sigma * sigma)
}

// distance is that of Kolmogorov and Smirnov between sorted values and a law. For 4,000 draws from the law it is
// below 0.026 99 times in 100.
func distance(sorted []float64, cdf func(float64) float64) (largest float64) {
	for i, value := range sorted {
		largest = max(largest, math.Abs(cdf(value)-(float64(i)+0.5)/float64(len(sorted))))
	}
	return largest
}

func TestTheorem31GaussianNoiseLeavesTheSphere(t *testing.T) {
	radius := func(o diffusion.Observation) float64 { return floats.Norm(o.Point, 2) }
	for _, dim := range oracleDims {
		d := float64(dim)
		radii := corrupted(diffusion.Gaussian{}, make([]float64, dim), 1, radius)
		near(t, "(a) the distance to the law r^(d−1) exp(−r²/2)", distance(radii, distuv.Chi{K: d}.CDF), 0, 0.026)
		near(t, "(b) the mean of ‖z‖ / √d", stat.Mean(radii, nil)/math.Sqrt(d), 1, 0.3/d+0.002)
		near(t, "(b) its spread times √d", stat.StdDev(radii, nil), distuv.Chi{K: min(d, 128)}.StdDev(), 0.025)
		near(t, "(c) the mean cosine at σ = 100", stat.Mean(corrupted(diffusion.Gaussian{}, firstAxis(dim), 100, firstCosine), nil), 0, 0.03)
	}
}

func TestLemmaA1GaussianNoiseDistortsAngles(t *testing.T) {
	const sigma, cosine = 0.1, 0.8
	for _, dim := range oracleDims {
		other, stream := firstAxis(dim), newStream(2)
		other[0], other[1] = cosine, 0.6
		cosines := corrupted(diffusion.Gaussian{}, firstAxis(dim), sigma, func(o diffusion.Observation) float64 {
			second := diffusion.Gaussian{}.Corrupt(make([]float64, dim), other, sigma, stream).Point
			return floats.Dot(o.Point, second) / floats.Norm(o.Point, 2) / floats.Norm(second, 2)
		})
		near(t, "the cosine between two noisy rows", stat.Mean(cosines, nil), cosine/(1+float64(dim-1)*sigma*sigma), 0.005)
	}
}

func TestTheoremF1LengthAndDirectionDiffuseApart(t *testing.T) {
	const dim, sigma = 16, 0.2
	kappas, stream, want := []float64{200, 40, 90}, newStream(3), 1.0
	for _, kappa := range kappas {
		want *= vmf.MeanCosine(dim, kappa)
	}
	var chained, cosines, lengths []float64
	for range draws {
		z := firstAxis(dim)
		for _, kappa := range kappas {
			z = vmf.Rand(nil, z, kappa, stream)
		}
		point := diffusion.Hybrid{}.Corrupt(make([]float64, dim+1), append(firstAxis(dim), 0.5), sigma, stream).Point
		sphere.Normalize(point[:dim])
		chained, cosines, lengths = append(chained, z[0]), append(cosines, point[0]), append(lengths, point[dim])
	}
	near(t, "the mean cosine of a chain", stat.Mean(chained, nil), want, 0.005)
	near(t, "the mean length", stat.Mean(lengths, nil), 0.5, 0.01)
	near(t, "the spread of the length", stat.StdDev(lengths, nil), sigma, 0.01)
	near(t, "the correlation of length and cosine", stat.Correlation(lengths, cosines, nil), 0, 0.05)
}

// Under Brownian motion on S², the mean of the Legendre polynomial P_l of the cosine is exp(−l (l + 1) τ).
func TestLemmaE1SmallStepsBecomeBrownianMotion(t *testing.T) {
	const sigma = 1
	decay := vmf.MeanCosine(3, typicalKappa(3, sigma)) // exp(−2τ)
	legendre2 := func(cos float64) float64 { return (3*cos*cos - 1) / 2 }
	// That of one vMF step is 1 − 3 A(κ) / κ, and those of a chain multiply.
	chainError := func(steps float64) float64 {
		mean := math.Pow(decay, 1/steps)
		return math.Pow(1-3*mean/vmf.Concentration(3, mean), steps) - decay*decay*decay
	}
	for _, steps := range []float64{16, 256} {
		near(t, "the error of a chain", chainError(steps), 0, math.Abs(chainError(1))/steps)
	}
	var first, second float64
	const count = 10 * draws
	point, stream := make([]float64, 3), newStream(4)
	for range count {
		cos := firstCosine(diffusion.Brownian{}.Corrupt(point, firstAxis(3), sigma, stream))
		first, second = first+cos/count, second+legendre2(cos)/count
	}
	near(t, "the process's mean of P₁", first, decay, 0.008)
	near(t, "the process's mean of P₂", second, decay*decay*decay, 0.01)
}

// A score s of the law of z is the true one if E[s·∇f] = −E[Δf] for every f. Here f is the cosine c and then c².
func TestBrownianTargetGivesTheHeatKernelScore(t *testing.T) {
	for _, dim := range []int{2, 3, 8, 31} {
		for _, sigma := range []float64{0.1, 0.4, 1} {
			d, kappa := float64(dim), typicalKappa(dim, sigma)
			var sides [2][2]float64
			point, stream := make([]float64, dim), newStream(5)
			for range 10 * draws {
				target := firstAxis(dim)
				noisy := diffusion.Brownian{}.Corrupt(point, target, sigma, stream)
				diffusion.Brownian{}.Retarget(target, noisy)
				sphere.Normalize(point)
				c, slope := point[0], kappa*sphere.Tangent(target, point, target)[0]
				floats.Add(sides[0][:], []float64{slope, c * slope})
				floats.Add(sides[1][:], []float64{(d - 1) * c, d*c*c - 1})
			}
			near(t, "E[s·∇c] / −E[Δc]", sides[0][0]/sides[1][0], 1, 0.03)
			near(t, "E[s·∇c²] / −E[Δc²]", sides[0][1]/sides[1][1], 1, 0.03)
		}
	}
}

func TestVMFProcessIsVMFGivenItsConcentration(t *testing.T) {
	for _, dim := range []int{3, 128} {
		levels := corrupted(diffusion.VMF{}, firstAxis(dim), 0.3, func(o diffusion.Observation) float64 {
			return math.Exp(vmf.LogConeMass(dim, floats.Norm(o.Point, 2)/o.Variance, math.Acos(firstCosine(o))))
		})
		near(t, "the distance of the cone masses from uniform", distance(levels, distuv.UnitUniform.CDF), 0, 0.026)
	}
}

// Lemma D.1 equates angular and vMF noise. With A(κ) = cos θ, their mean cosines agree as the dimension grows.
func TestAngularNoiseNearsVMFInHighDimensions(t *testing.T) {
	for dim, tolerance := range map[int]float64{diffusion.MinAngularDim: 0.01, 512: 0.001} {
		sigma := 1 / math.Sqrt(float64(dim))
		cosines := corrupted(diffusion.Angular{}, firstAxis(dim), sigma, firstCosine)
		near(t, "the mean cosine", stat.Mean(cosines, nil), vmf.MeanCosine(dim, typicalKappa(dim, sigma)), tolerance)
	}
}

func TestAblatedSchedules(t *testing.T) {
	const dim = 128
	kappa := func(schedule diffusion.Schedule, time float64) float64 {
		return typicalKappa(dim, schedule(dim, 0.05, time))
	}
	near(t, "cot at 30°", kappa(diffusion.Cot, 1.0/3), math.Sqrt(3), 1e-9)
	ratio := func(time float64) float64 {
		return vmf.MeanCosine(dim, kappa(diffusion.Constant, time+0.1)) / vmf.MeanCosine(dim, kappa(diffusion.Constant, time))
	}
	near(t, "the mean cosine of a late constant step", ratio(0.9), ratio(0.1), 1e-9)
}

// printedChain runs z ← vMF(Π(z + η score), noise) from a uniform start, with the oracle's score at concentration κ.
// It returns the mean cosine of the results to the nearest mean.
func (o oracle) printedChain(steps int, step func(i int) (kappa, eta, noise float64)) float64 {
	rows, m, mean := make([][]float64, 100), make([]float64, o.dim), make([]float64, o.dim)
	for r := range rows {
		z, stream := make([]float64, o.dim), newStream(r)
		sphere.Rand(z, stream)
		for i := range steps {
			kappa, eta, noise := step(i)
			o.denoise(m, diffusion.Observation{Point: z, Variance: 1 / kappa})
			sphere.Normalize(floats.AddScaledTo(mean, z, eta*kappa, sphere.Tangent(m, z, m)))
			vmf.Rand(z, mean, noise, stream)
		}
		rows[r] = z
	}
	return stat.Mean(o.summarise(rows).cosines, nil)
}

// The data has mean cosine 0.8, which the samplers return.
func TestPrintedAlgorithmsMissTheLaw(t *testing.T) {
	const dim, steps = 512, 100
	o := newOracle(dim)
	calibrated := func(i, steps int) float64 {
		return typicalKappa(dim, diffusion.Calibrated(dim, o.scale, 1-float64(i)/float64(steps)))
	}
	near(t, "Algorithm 2 with κ = cot θ", o.printedChain(steps, func(i int) (kappa, eta, noise float64) {
		kappa = math.Tan((float64(i) + 0.5) / steps * math.Pi / 2)
		return kappa, 1 / kappa, kappa
	}), 0.14, 0.02)

	// A step whose noise is the marginal's keeps only A(κ) of what the steps before it built.
	const halfway = steps / 2
	stalled := o.printedChain(halfway, func(i int) (kappa, eta, noise float64) {
		kappa, next := calibrated(i, steps), calibrated(i+1, steps)
		return kappa, (next - kappa) / (kappa * kappa), next
	})
	if want := 0.8 * vmf.MeanCosine(dim, calibrated(halfway, steps)); !(stalled < want/4) {
		t.Errorf("with the marginal's κ as the noise, the cosine halfway is %.3f; the marginal has %.3f", stalled, want)
	}

	reverseSDE := func(drift float64) float64 {
		return o.printedChain(diffusion.BrownianSteps-1, func(i int) (kappa, eta, noise float64) {
			kappa = calibrated(i, diffusion.BrownianSteps)
			ratio := vmf.MeanCosine(dim, kappa) / vmf.MeanCosine(dim, calibrated(i+1, diffusion.BrownianSteps))
			return kappa, -drift * math.Log(ratio) / (dim - 1), vmf.Concentration(dim, ratio)
		})
	}
	near(t, "App. E's drift of σ² s", reverseSDE(1), 0.56, 0.03)
	near(t, "a drift of 2σ² s", reverseSDE(2), 0.8, 0.01)
}

// Lemma D.2 holds for a score that points at the mean, under ever less noise. That is collapse, not sampling.
func TestLemmaD2IsCollapse(t *testing.T) {
	o := newOracle(128)
	near(t, "the mean cosine", o.printedChain(200, func(i int) (kappa, eta, noise float64) {
		t := float64(i + 1)
		return o.kappa, 1 / (o.kappa * math.Sqrt(t)), o.kappa * t * t
	}), 1, 0.001)
}
