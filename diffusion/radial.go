package diffusion

import "math"

// Radii are radialGap apart, in units of σ, and at most maxRadii are tried.
const radialGap, maxRadii = 2.0, 10

// radialProfile holds the log density at three neighbouring radii. Under an exact denoiser it is that of a standard
// normal curve. A trained one shifts it by a few units, and bends it where rows are rare.
type radialProfile struct {
	logs [3]float64
	// middle is the offset of logs[1] from the typical radius.
	middle float64
	count  int
}

// next returns the offset to try: the first three, and then one further uphill.
func (p *radialProfile) next() float64 {
	if p.count < len(p.logs) {
		return float64(p.count-1) * radialGap
	}
	return p.middle + math.Copysign(2*radialGap, p.logs[2]-p.logs[0])
}

// add takes the log density at next().
func (p *radialProfile) add(value float64) {
	switch {
	case p.count < len(p.logs):
		p.logs[p.count] = value
	case p.next() > p.middle:
		p.logs, p.middle = [3]float64{p.logs[1], p.logs[2], value}, p.middle+radialGap
	default:
		p.logs, p.middle = [3]float64{value, p.logs[0], p.logs[1]}, p.middle-radialGap
	}
	p.count++
}

// enough reports whether the profile can be integrated. For an exact result the middle radius must be the highest.
func (p *radialProfile) enough(exact bool) bool {
	return p.count >= len(p.logs) && (!exact || p.count == maxRadii || !(max(p.logs[0], p.logs[2]) > p.logs[1]))
}

// logIntegral is exact for a normal curve of any height, and of any mean and width within the limits below.
// Those keep a profile of another shape from being extrapolated far.
func (p *radialProfile) logIntegral() float64 {
	const maxShift, minCurvature = 8.0, 0.25
	low, middle, high := p.logs[0], p.logs[1], p.logs[2]
	slope, curvature := (high-low)/(2*radialGap), max((2*middle-low-high)/(radialGap*radialGap), minCurvature)
	peak := min(max(slope/curvature, -maxShift), maxShift)
	return middle + peak*(slope-curvature*peak/2) + math.Log(2*math.Pi/curvature)/2
}
