package diffusion

import (
	"math"

	"github.com/hyperspherediff/hsdiff/vmf"
)

// maxSigma is the noise at which sampling starts: four times a row's length, which leaves nothing of the row.
const maxSigma = 4

// Schedule returns the noise level σ at a time above 0, where there is no noise, and up to 1, where there is nothing
// else. The rows have directions of dim coordinates, and the given Job.Scale.
type Schedule func(dim int, scale, time float64) (sigma float64)

// Calibrated spaces φ = atan(σ / s) almost evenly, so that the steps fall where the rows' own detail is decided.
func Calibrated(_ int, scale, time float64) float64 { return scale * math.Tan(angleAt(scale, 1-time)) }

// Cot is the paper's printed rule, κ = cot θ with θ running evenly to π/2. It is an ablation: in high dimensions all
// but the last of its levels are close to pure noise.
func Cot(dim int, _, time float64) float64 {
	const minKappa = 1e-3 // κ = 0 has no finite σ
	return math.Sqrt(noiseVariance(dim, max(1/math.Tan(time*math.Pi/2), minKappa)))
}

// Constant is the ablation of the paper's Table 6, a chain whose steps all have one concentration.
// Its mean cosine falls by the same factor at every step.
func Constant(dim int, _, time float64) float64 {
	return math.Sqrt(noiseVariance(dim, vmf.Concentration(dim, math.Pow(meanCosine(dim, maxSigma), time))))
}

// levels returns the job's Steps + 1 values of σ, from the greatest down to zero.
func (j Job) levels() []float64 {
	levels := j.angles()
	for i, phi := range levels[:j.Steps] {
		levels[i] = j.Scale * math.Tan(phi)
		if j.Schedule != nil {
			levels[i] = j.Schedule(j.directionDim(), j.Scale, 1-float64(i)/float64(j.Steps))
		}
	}
	return levels
}

// angles returns the job's Steps + 1 levels of Calibrated as φ. With a Detail they are spaced in asinh(φ s / Detail),
// which is in proportion down to that width, and evenly below it.
func (j Job) angles() []float64 {
	grid, first, finest := make([]float64, j.Steps+1), angleAt(j.Scale, 0), j.Detail/j.Scale
	for i := range grid {
		grid[i] = angleAt(j.Scale, float64(i)/float64(j.Steps))
		if finest > 0 {
			grid[i] = finest * math.Sinh(math.Asinh(first/finest)*grid[i]/first)
		}
	}
	return grid
}

// leastSigma is the noise from which the flow is followed upward. At zero it is singular.
func (j Job) leastSigma() float64 {
	if j.Detail > 0 {
		return min(j.Scale/100, j.Detail/10)
	}
	return j.Scale / 100
}

// ascent returns Steps + 1 values of φ, from the least σ to the greatest, and the one gap between their log σ.
func (j Job) ascent() (grid []float64, gap float64) {
	grid, gap = make([]float64, j.Steps+1), math.Log(maxSigma/j.leastSigma())/float64(j.Steps)
	for i := range grid {
		grid[i] = math.Atan(j.leastSigma() * math.Exp(gap*float64(i)) / j.Scale)
	}
	return grid, gap
}

func angleAt(scale, done float64) float64 {
	return math.Atan(maxSigma/scale) * (1 - math.Pow(done, 1.5))
}

// concentration returns the κ that is typical of level σ.
func concentration(dim int, sigma float64) float64 {
	return math.Sqrt(1+float64(dim)*sigma*sigma) / (sigma * sigma)
}

// noiseVariance is the inverse of concentration: it solves κ² v² = 1 + d v for v = σ².
func noiseVariance(dim int, kappa float64) float64 {
	d := float64(dim)
	return (d + math.Sqrt(d*d+4*kappa*kappa)) / (2 * kappa * kappa)
}

// meanCosine returns the mean cosine between a direction and its noisy version at level σ.
func meanCosine(dim int, sigma float64) float64 {
	return vmf.MeanCosine(dim, concentration(dim, sigma))
}
