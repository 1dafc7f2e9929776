package vmf

import "math"

// valid reports whether d and κ describe a distribution with a density.
func valid(d int, kappa float64) bool {
	return d >= 2 && kappa >= 0 && kappa <= math.MaxFloat64
}

// LogNormalizer returns log C_d(κ), per unit area, for d ≥ 2 and finite κ ≥ 0:
//
//	C_d(κ) = κ^(d/2−1) / ((2π)^(d/2) I_{d/2−1}(κ))
func LogNormalizer(d int, kappa float64) float64 {
	if !valid(d, kappa) {
		return math.NaN()
	}
	return logPeak(d, kappa) - kappa
}

// MeanCosine returns the expected cosine between a draw and the mean direction, for d ≥ 2 and κ ≥ 0:
//
//	A_d(κ) = I_{d/2}(κ) / I_{d/2−1}(κ)
//
// It rises from 0 at κ = 0 to 1 at κ = +Inf.
func MeanCosine(d int, kappa float64) float64 {
	return checkedMoments(d, kappa).mean
}

// MeanCosineDeriv returns A′_d(κ), which is also the variance of the cosine, for d ≥ 2 and κ ≥ 0.
func MeanCosineDeriv(d int, kappa float64) float64 {
	return checkedMoments(d, kappa).variance
}

func checkedMoments(d int, kappa float64) moments {
	switch {
	case valid(d, kappa):
		return cosineMoments(d, kappa)
	case d >= 2 && math.IsInf(kappa, 1):
		return moments{mean: 1}
	}
	return moments{math.NaN(), math.NaN(), math.NaN()}
}

// Entropy returns the differential entropy in nats, −log C_d(κ) − κ A_d(κ), for d ≥ 2 and finite κ ≥ 0.
func Entropy(d int, kappa float64) float64 {
	if !valid(d, kappa) {
		return math.NaN()
	}
	return kappa*cosineMoments(d, kappa).gap - logPeak(d, kappa)
}

// Concentration is the inverse of [MeanCosine], for d ≥ 2 and meanCosine in [0, 1]. It is +Inf at 1.
func Concentration(d int, meanCosine float64) float64 {
	if d < 2 || !(meanCosine >= 0 && meanCosine <= 1) {
		return math.NaN()
	}
	return concentration(d, meanCosine, 1-meanCosine)
}

// concentration solves A_d(κ) = mean by Newton's method. gap is 1 − mean, which a caller may know more exactly.
func concentration(d int, mean, gap float64) float64 {
	const (
		maxSteps = 20
		// The error after a step is about the square of its relative size.
		lastStep = 1e-8
	)
	// Banerjee's approximation is exact at both ends, and within 7% between them.
	kappa := mean * (float64(d) - mean*mean) / (gap * (1 + mean))
	if gap == 0 {
		return kappa
	}
	for range maxSteps {
		m := cosineMoments(d, kappa)
		shortfall := mean - m.mean
		if gap < mean {
			shortfall = m.gap - gap
		}
		step := shortfall / m.variance
		kappa += step
		if math.Abs(step) <= lastStep*kappa {
			break
		}
	}
	return kappa
}
