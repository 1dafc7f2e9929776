package cone

import (
	"math"
	"slices"
)

// spread is the law of a class's angles: offset + gain × one of the sorted scores.
// The scores are the class's own angles, or those that it borrows.
type spread struct {
	sorted       []float64
	offset, gain float64
	largest      float64
}

// rank sets the spreads and the difficulties from the angles.
func (c *Cones) rank(class labels, inAxes bool) {
	own := make([][]float64, c.Len())
	for i, angle := range c.angles {
		if !math.IsNaN(angle) {
			own[class.of(i)] = append(own[class.of(i)], angle)
		}
	}
	for _, angles := range own {
		slices.Sort(angles)
	}
	shared := newPool(c.axes, own, inAxes)
	c.spreads = make([]spread, c.Len())
	for k, angles := range own {
		s := spread{sorted: angles, gain: 1}
		s.largest = s.quantile(1)
		if shared.lendsTo(k) {
			s = shared.spread(k)
		}
		c.spreads[k] = s
	}
	c.difficulties = make([]float64, len(c.angles))
	for i, score := range c.angles {
		k := class.of(i)
		if math.IsNaN(score) {
			c.difficulties[i] = 0.5
			continue
		}
		if shared.lendsTo(k) {
			score = shared.score(k, score)
		}
		c.difficulties[i] = rankOf(c.spreads[k].sorted, score)
	}
}

func (s *spread) score(angle float64) float64 { return (angle - s.offset) / s.gain }

// quantile returns π where there are no angles: nothing then rules out any part of the sphere.
func (s *spread) quantile(coverage float64) float64 {
	n := len(s.sorted)
	if n == 0 {
		return math.Pi
	}
	place := min(max(coverage*float64(n+1)-1, 0), float64(n-1))
	i := int(place)
	score := s.sorted[i] + (place-float64(i))*(s.sorted[min(i+1, n-1)]-s.sorted[i])
	return min(max(s.offset+s.gain*score, 0), math.Pi)
}

// rankOf inverts quantile. Equal scores share the middle of their ranks.
func rankOf(sorted []float64, score float64) float64 {
	n, below := len(sorted), countBelow(sorted, score)
	var rank float64
	switch {
	case math.IsNaN(score):
		return score
	case n == 0:
		return 0.5
	case below == n:
		return 1
	case sorted[below] == score:
		equal := 1
		if below+1 < n && sorted[below+1] == score {
			equal = countBelow(sorted[below:], math.Nextafter(score, math.Inf(1)))
		}
		rank = float64(below) + float64(equal+1)/2
	case below > 0:
		rank = float64(below) + (score-sorted[below-1])/(sorted[below]-sorted[below-1])
	}
	return rank / float64(n+1)
}

func countBelow(sorted []float64, score float64) int {
	i, _ := slices.BinarySearch(sorted, score)
	return i
}
