package diffusion

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/sphere"
	"github.com/hyperspherediff/hsdiff/vmf"
)

// BrownianSteps is ChainSteps for the Brownian process.
const BrownianSteps = 512

// Brownian is Brownian motion on the sphere (the paper's App. E). Level σ is the time τ at which its mean cosine,
// exp(−(d − 1)τ), is that of VMF.
type Brownian struct{ VMF }

// Corrupt runs a chain of small vMF steps, whose mean cosines multiply.
func (Brownian) Corrupt(dst, clean []float64, sigma float64, stream *rand.Rand) Observation {
	const pairs = 8
	dim := len(clean)
	kappa := vmf.Concentration(dim, math.Pow(meanCosine(dim, sigma), 0.5/pairs))
	between := make([]float64, dim)
	copy(dst, clean)
	for range pairs {
		vmf.Rand(dst, vmf.Rand(between, dst, kappa, stream), kappa, stream)
	}
	return observeDirection(dst, dst, dim, sigma)
}

// Retargeter is a Process whose conditional score is not κ times the tangent part of the clean row.
type Retargeter interface {
	// Retarget changes the clean row, in place, into the target for which it is.
	Retarget(clean []float64, noisy Observation)
}

// Retarget rescales the tangent part of the clean row to give the score of the heat kernel.
// In high dimensions the angle hardly varies, and the two scores agree.
func (Brownian) Retarget(clean []float64, noisy Observation) {
	dim, sigma := len(clean), math.Sqrt(noisy.Variance)
	if dim >= MinAngularDim {
		return
	}
	length := floats.Norm(noisy.Point, 2)
	cos := min(max(floats.Dot(clean, noisy.Point)/length, -1), 1)
	gain := heatSlope(dim, brownianTime(dim, sigma), cos) / concentration(dim, sigma)
	floats.Scale(gain, clean)
	floats.AddScaled(clean, (1-gain)*cos/length, noisy.Point)
}

func brownianTime(dim int, sigma float64) float64 {
	return -math.Log(meanCosine(dim, sigma)) / float64(dim-1)
}

// heatSlope returns the derivative of the log of the heat kernel at time τ by the cosine.
func heatSlope(dim int, tau, cos float64) float64 {
	// Below this time the series cancels. The kernel is then (θ / sin θ)^((d−2)/2) exp(−θ² / 4τ), times a factor
	// whose log is −τ (d − 2)(d − 4) / 4 × (θ² / 45 + 2θ⁴ / 945) and a constant.
	const shortTime = 0.03
	if tau < shortTime {
		d, theta := float64(dim), max(math.Acos(cos), 1e-4)
		curved := tau * (d - 2) * (d - 4) / 4 * theta * (2.0/45 + 8.0/945*theta*theta)
		return (theta/(2*tau) - (d-2)/2*(1/theta-1/math.Tan(theta)) + curved) / math.Sin(theta)
	}
	// The derivative of the kernel is the kernel two dimensions up.
	return float64(dim) * math.Exp(-float64(dim-1)*tau) * heatKernel(dim+2, tau, cos) / heatKernel(dim, tau, cos)
}

// heatKernel returns the density over the uniform one, Σ exp(−l (l + d − 2) τ) N_l P_l(cos), where N_l counts the
// spherical harmonics of degree l and P_l is Gegenbauer's polynomial with P_l(1) = 1.
func heatKernel(dim int, tau, cos float64) float64 {
	d := float64(dim)
	sum, count, previous, polynomial := 1.0, d, 1.0, cos
	for l := 1.0; ; l++ {
		weight := count * math.Exp(-l*(l+d-2)*tau)
		if weight < 1e-17 {
			return sum
		}
		sum += weight * polynomial
		previous, polynomial = polynomial, ((2*l+d-2)*cos*polynomial-l*previous)/(l+d-2)
		count *= (2*l + d) / (2*l + d - 2) * (l + d - 2) / (l + 1)
	}
}

// brownianStep draws around Π(z + 2Δτ score), with the concentration of the forward step.
// The paper prints half this drift, which is that of the ODE.
func brownianStep(dim int, sigma, next float64) aim {
	drift := 2 * (brownianTime(dim, sigma) - brownianTime(dim, next)) * concentration(dim, sigma)
	kappa := forwardConcentration(dim, sigma, next)
	return func(mean, z, m []float64) float64 {
		floats.AddScaledTo(mean, z, drift, sphere.Tangent(mean, z, m))
		sphere.Normalize(mean)
		return kappa
	}
}

// forwardConcentration returns that of the one vMF step that adds noise from the next level back up to σ.
func forwardConcentration(dim int, sigma, next float64) float64 {
	return vmf.Concentration(dim, meanCosine(dim, sigma)/meanCosine(dim, next))
}
