package vmf

import (
	"math"
	"math/rand/v2"
)

// polarLaw is the law of the angle θ between a vMF draw and an axis at angle γ to its mean. Its density is
//
//	C_d(κ) exp(κ cos γ cos θ) sin^(d−2) θ / C_{d−1}(κ sin γ sin θ)
//
// The slope of its log, over sin θ, falls all the way from 0 to π. So it has a single peak.
type polarLaw struct {
	d      int
	kappa  float64
	offset float64 // γ
	along  float64 // κ cos γ
	across float64 // κ sin γ
}

func newPolarLaw(d int, kappa, offset float64) polarLaw {
	sin, cos := math.Sincos(offset)
	return polarLaw{d, kappa, offset, kappa * cos, kappa * sin}
}

// logShape returns the log density at θ, less logScale.
func (l *polarLaw) logShape(theta float64) float64 {
	sin, half := math.Sin(theta), math.Sin((theta-l.offset)/2)
	shape := -2 * l.kappa * half * half
	if l.d > 2 {
		shape += float64(l.d-2) * math.Log(sin)
	}
	if l.across > 0 {
		shape -= logPeak(l.d-1, l.across*sin)
	}
	return shape
}

// logScale returns the part of the log density that does not depend on θ.
func (l *polarLaw) logScale() float64 {
	if l.across > 0 {
		return logPeak(l.d, l.kappa)
	}
	return logPeak(l.d, l.kappa) - logPeak(l.d-1, 0)
}

// slope returns the derivative of the log density, for 0 < θ < π.
func (l *polarLaw) slope(theta float64) float64 {
	sin, cos := math.Sincos(theta)
	return cos*(l.across*cosineMoments(l.d-1, l.across*sin).mean+float64(l.d-2)/sin) - l.along*sin
}

// peak returns the angle in [lo, hi] where the density is highest, and a distance over which the log density
// falls from there by about 1 at most.
func (l *polarLaw) peak(lo, hi float64) (theta, width float64) {
	// Missing the peak by this much lowers the density by a part in 1e12. It also keeps slope off the poles.
	margin := min(1e-6/math.Sqrt(l.kappa+float64(l.d)), (hi-lo)*1e-6)
	left, right := point{x: lo + margin}, point{x: hi - margin}
	var slope float64
	if right.y = l.slope(right.x); right.y >= 0 {
		theta, slope = hi, right.y
	} else if left.y = l.slope(left.x); left.y <= 0 {
		theta, slope = lo, -left.y
	} else {
		theta = findRoot(l.slope, left, right, margin)
	}
	rate := 1 + slope + math.Sqrt(l.kappa)
	if l.d > 2 {
		rate += math.Sqrt(float64(l.d-2)) / math.Sin(theta)
	}
	return theta, max(1/rate, 0x1p-52*theta)
}

const (
	// maxSteps bounds the steps on each side of the peak. About eight are needed.
	maxSteps = 24
	// logFloor is the fall from the peak beyond which the density no longer counts in float64.
	logFloor = -50
)

// step is a range of angles, and the highest density in it as a share of the peak's.
type step struct{ from, to, height float64 }

// staircase covers the density from above with steps that double in width away from the peak.
// They serve as the panels of the quadrature and as the envelope for rejection sampling.
type staircase struct {
	law    polarLaw
	logTop float64 // logShape at the peak
	count  int
	steps  [2 * maxSteps]step
}

// cover builds the staircase for the angles from lo to hi.
func (s *staircase) cover(lo, hi float64) {
	peak, width := s.law.peak(lo, hi)
	s.logTop, s.count = s.law.logShape(peak), 0
	s.descend(peak, -width, lo)
	s.descend(peak, width, hi)
}

// descend adds the steps from the peak to end. The first has the signed width reach.
func (s *staircase) descend(peak, reach, end float64) {
	from, fall := peak, 0.0
	for n := 1; from != end; n++ {
		to := peak + reach
		if fall < logFloor || n == maxSteps || !(math.Abs(reach) < math.Abs(end-peak)) {
			to = end
		}
		s.steps[s.count] = step{min(from, to), max(from, to), math.Exp(fall)}
		s.count++
		if to != end {
			fall = s.logShare(to)
		}
		from, reach = to, 2*reach
	}
}

// logShare returns the log density at θ, less that at the peak.
func (s *staircase) logShare(theta float64) float64 {
	return min(s.law.logShape(theta)-s.logTop, 0)
}

// logMass returns the log probability of the angles covered.
func (s *staircase) logMass() float64 {
	share := func(theta float64) float64 { return math.Exp(s.logShare(theta)) }
	var mass float64
	for _, st := range s.steps[:s.count] {
		if st.height > math.Exp(logFloor) {
			mass += integrate(share, st.from, st.to)
		}
	}
	return s.law.logScale() + s.logTop + math.Log(mass)
}

// rand draws one of the angles covered, by rejection.
func (s *staircase) rand(src rand.Source) float64 {
	steps := s.steps[:s.count]
	var total, theta float64
	for _, st := range steps {
		total += st.area()
	}
	for range maxTries {
		i := 0
		for left := total * uniform(src); i < len(steps)-1 && left > steps[i].area(); i++ {
			left -= steps[i].area()
		}
		theta = steps[i].from + uniform(src)*(steps[i].to-steps[i].from)
		if uniform(src)*steps[i].height <= math.Exp(s.logShare(theta)) {
			break
		}
	}
	return theta
}

func (st step) area() float64 { return st.height * (st.to - st.from) }

// logMassWithin returns log P(θ ≤ radius) for radius ≥ 0.
func (l *polarLaw) logMassWithin(radius float64) float64 {
	switch {
	case radius == 0:
		return math.Inf(-1)
	case radius >= math.Pi:
		return 0
	}
	s := staircase{law: *l}
	s.cover(0, radius)
	if inside := s.logMass(); inside < -math.Ln2 {
		return inside
	}
	// A log mass near zero is only accurate when it comes from the little that lies outside.
	s.cover(radius, math.Pi)
	return math.Log1p(-math.Exp(s.logMass()))
}
