package vmf

import "math"

// LogConeMass returns the log probability that a draw lies within radius of the mean direction, for d ≥ 2, finite
// κ ≥ 0 and radius ≥ 0. It keeps its relative accuracy at both ends, so -math.Expm1 of it is the mass outside.
func LogConeMass(d int, kappa, radius float64) float64 {
	if !valid(d, kappa) || !(radius >= 0) {
		return math.NaN()
	}
	law := newPolarLaw(d, kappa, 0)
	return law.logMassWithin(radius)
}

// ConeRadius returns the radius of the cone around the mean direction that holds the given mass, in [0, 1].
func ConeRadius(d int, kappa, mass float64) float64 {
	switch {
	case !valid(d, kappa) || !(mass >= 0 && mass <= 1):
		return math.NaN()
	case mass == 0 || mass == 1:
		return mass * math.Pi
	}
	logMass := math.Log(mass)
	typical := 2 * math.Asin(math.Sqrt(cosineMoments(d, kappa).gap/2))
	radius := solveRising(func(radius float64) float64 { return LogConeMass(d, kappa, radius) - logMass }, typical)
	return min(radius, math.Pi)
}

// CoverageConcentration returns the least κ that puts the given mass, in [0, 1], within radius of the mean
// direction. It is 0 where the uniform distribution already does, and +Inf where no finite κ does.
func CoverageConcentration(d int, radius, mass float64) float64 {
	if d < 2 || !(radius >= 0) || !(mass >= 0 && mass <= 1) {
		return math.NaN()
	}
	logMass := math.Log(mass)
	switch {
	case radius >= math.Pi || mass < 1 && LogConeMass(d, 0, radius) >= logMass:
		return 0
	case radius == 0 || mass == 1:
		return math.Inf(1)
	}
	guess := min(float64(d)/(radius*radius), 1e290)
	return solveRising(func(kappa float64) float64 { return LogConeMass(d, kappa, radius) - logMass }, guess)
}

// TwoClassError returns the probability that a draw lies nearer to another direction, at the given angle in
// [0, π] from its mean, than to its mean. That is the least error of any classifier for two equally likely classes
// of the same concentration. It is ½ at angle 0.
func TwoClassError(d int, kappa, angle float64) float64 {
	if !valid(d, kappa) || !(angle >= 0 && angle <= math.Pi) {
		return math.NaN()
	}
	// The errors fill the hemisphere around the difference of the two means.
	law := newPolarLaw(d, kappa, (math.Pi+angle)/2)
	return min(math.Exp(law.logMassWithin(math.Pi/2)), 0.5)
}
