package metrics

import "math"

// ballNeighbours is the k of precision, recall, density and coverage: a row's ball reaches its k-th nearest neighbour.
const ballNeighbours = 5

// nowhere is the radius of a ball that holds nothing.
var nowhere = math.Inf(-1)

// A closest is the nearest row found so far. Of equals it keeps the first, so the order of the search does not matter.
type closest struct {
	row      int
	distance float64
}

func (c *closest) offer(row int, distance float64) {
	if distance < c.distance || distance == c.distance && row < c.row {
		*c = closest{row, distance}
	}
}

func noneClose(rows int) []closest {
	all := make([]closest, rows)
	for i := range all {
		all[i].distance = math.Inf(1)
	}
	return all
}

// A neighbourhood holds a row's least distances to the other rows of its set, in order. The last is for leaving one out.
type neighbourhood [ballNeighbours + 1]float64

func (n *neighbourhood) radius() float64 { return n[ballNeighbours-1] }

// radiusWithout is the radius that the ball would have without a row at the given distance.
func (n *neighbourhood) radiusWithout(distance float64) float64 {
	if distance <= n.radius() {
		return n[ballNeighbours]
	}
	return n.radius()
}

func (n *neighbourhood) offer(distance float64) {
	for k := range n {
		if distance < n[k] {
			n[k], distance = distance, n[k]
		}
	}
}

// neighbours finds each row's nearest others. Distances that a small set lacks are infinite.
func (s *search) neighbours(c *cloud) ([]neighbourhood, []closest) {
	hoods, nearest := make([]neighbourhood, c.Len()), noneClose(c.Len())
	for i := range hoods {
		for k := range hoods[i] {
			hoods[i][k] = math.Inf(1)
		}
	}
	limits := newReach(c.Len(), func(int) float64 { return math.Inf(1) })
	meet := func(row, other int, distance float64) {
		nearest[row].offer(other, distance)
		hoods[row].offer(distance)
		farthest := hoods[row][ballNeighbours]
		if farthest == 0 {
			farthest = nowhere // a set of one repeated row would otherwise have every pair measured
		}
		limits.set(row, farthest)
	}
	s.closePairs(c, c, limits, limits, func(p *pair) {
		meet(p.i, p.j, p.distance())
		meet(p.j, p.i, p.distance())
	})
	return hoods, nearest
}
