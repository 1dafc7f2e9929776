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
	schedule, levels := j.Schedule, make([]float64, j.Steps+1)
	if schedule == nil {
		schedule = Calibrated
	}
	for i := range j.Steps {
		levels[i] = schedule(j.directionDim(), j.Scale, 1-float64(i)/float64(j.Steps))
	}
	return levels
}

// angles returns the steps + 1 levels of Calibrated as φ.
func angles(scale float64, steps int) []float64 {
	grid := make([]float64, steps+1)
	for i := range grid {
		grid[i] = angleAt(scale, float64(i)/float64(steps))
	}
	return grid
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
