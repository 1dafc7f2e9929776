package metrics

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

// A spread is how far some rows of a set, taken alone, extend over the real rows.
type spread struct {
	members view
	// radius and sibling hold each member's distances to its k-th and to its nearest fellow member.
	// The radius is nowhere for other rows.
	radius, sibling []float64
	// covered counts the members in each real row's ball (Naeem et al. 2020), and recalled the members' balls that
	// hold each real row (Kynkäänniemi et al. 2019).
	covered, recalled tally
}

func (s *search) newSpread(set *cloud, members view, centre []float64, realRows int) *spread {
	sp := &spread{members, make([]float64, set.Len()), make([]float64, set.Len()), make(tally, realRows), make(tally, realRows)}
	for row := range sp.radius {
		sp.radius[row] = nowhere
	}
	part, rowOf := set, func(i int) int { return i }
	if members.len() < set.Len() {
		part, rowOf = newCloud(set.Select(members.rows), centre), func(i int) int { return members.rows[i] }
	}
	hoods, _ := s.neighbours(part)
	for i, hood := range hoods {
		sp.radius[rowOf(i)], sp.sibling[rowOf(i)] = hood.radius(), hood[0]
	}
	return sp
}

func (sp *spread) coverage(realRows view) float64 { return sp.covered.share(realRows) }

// recall is NaN if the members are too few to have balls.
func (sp *spread) recall(realRows view) float64 {
	if sp.members.len() <= ballNeighbours {
		return math.NaN()
	}
	return sp.recalled.share(realRows)
}

// A tally holds, for each real row, how many members reached it, and which if it was only one.
type tally []struct{ count, last int32 }

func (t tally) add(realRow, member int) {
	t[realRow].count++
	t[realRow].last = int32(member)
}

func (t tally) share(realRows view) float64 {
	return meanOf(realRows, func(row int) float64 { return indicator(t[row].count > 0) })
}

// variance is the jackknife's estimate for the share of all real rows: without a member, those that only it reached are lost.
func (t tally) variance(members view) float64 {
	alone := make([]float64, members.data.Len())
	for _, reached := range t {
		if reached.count == 1 {
			alone[reached.last] += 1 / float64(len(t))
		}
	}
	lost := make([]float64, members.len())
	for i, row := range members.rows {
		lost[i] = alone[row]
	}
	return float64(members.len()) * stat.Variance(lost, nil)
}

// against makes one pass over a set and the real rows. It fills in the spreads, and returns for each row of the set
// the number of real balls that hold it and its nearest real row.
func (s *search) against(set, reals *cloud, hoods []neighbourhood, spreads ...*spread) (balls []int, nearest []closest) {
	balls, nearest = make([]int, set.Len()), noneClose(set.Len())
	setReach := newReach(set.Len(), func(int) float64 { return math.Inf(1) })
	realReach := newReach(reals.Len(), func(row int) float64 { return hoods[row].radius() })
	s.closePairs(set, reals, setReach, realReach, func(p *pair) {
		if p.within(nearest[p.i].distance) {
			nearest[p.i].offer(p.j, p.distance())
			limit := nearest[p.i].distance
			for _, sp := range spreads {
				limit = max(limit, sp.radius[p.i])
			}
			setReach.set(p.i, limit)
		}
		inBall := p.within(hoods[p.j].radius())
		if inBall {
			balls[p.i]++
		}
		for _, sp := range spreads {
			if inBall && sp.radius[p.i] != nowhere {
				sp.covered.add(p.j, p.i)
			}
			if p.within(sp.radius[p.i]) {
				sp.recalled.add(p.j, p.i)
			}
		}
	})
	return balls, nearest
}
