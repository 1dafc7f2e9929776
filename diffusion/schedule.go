package diffusion

import "math"

// maxSigma is the noise at which sampling starts: four times a row's length, which leaves nothing of the row.
const maxSigma = 4

// angles returns the steps + 1 noise levels φ = atan(σ / scale) of a sampler, from the greatest down to zero.
func angles(scale float64, steps int) []float64 {
	grid := make([]float64, steps+1)
	for i := range grid {
		grid[i] = math.Atan(maxSigma/scale) * (1 - math.Pow(float64(i)/float64(steps), 1.5))
	}
	return grid
}
