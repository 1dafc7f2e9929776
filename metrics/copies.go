package metrics

import (
	"math"
	"slices"
)

// A row's gap is its distance to the nearest real row, over the radius of that row's ball. It is local, so a sample
// in a dense region is not taken for a copy. The threshold for copies stays between these two gaps.
const (
	duplicateGap  = 0.01 // the same row, but for rounding
	widestCopyGap = 0.5
)

func gap(distance, radius float64) float64 {
	if distance == 0 {
		return 0
	}
	return math.Sqrt(distance / radius)
}

// copyThreshold returns a gap under which one in a hundred held-out rows comes. It leaves out the duplicates that the
// real data has of its own, which would bring the threshold down to nothing.
func copyThreshold(heldOut []Row) float64 {
	var gaps []float64
	for _, row := range heldOut {
		if row.Gap > duplicateGap {
			gaps = append(gaps, row.Gap)
		}
	}
	if gaps == nil {
		return duplicateGap
	}
	slices.Sort(gaps)
	return min(widestCopyGap, math.Nextafter(gaps[len(gaps)/100], 0))
}

func duplicateShare(rows []Row) float64 {
	duplicates := 0.0
	for _, row := range rows {
		duplicates += indicator(row.Gap <= duplicateGap)
	}
	return duplicates / float64(len(rows))
}

// isRepeat says whether a member of a spread lies as near to another as a copy does to a real row.
func (c *comparison) isRepeat(set *scored, sp *spread, row int) float64 {
	return indicator(gap(sp.sibling[row], c.hoods[set.nearest[row].row].radius()) <= c.CopyThreshold)
}

// searchSplit looks for nearer rows among the held-out ones, for a generator that was trained on those too.
// Each borrows the ball of its own nearest real row.
func (c *comparison) searchSplit(heldOutRows []int) {
	generated, holdout := c.generated, c.holdout
	nearest := noneClose(len(generated.rows))
	limits := newReach(len(nearest), func(row int) float64 { return generated.nearest[row].distance })
	none := newReach(len(heldOutRows), func(int) float64 { return nowhere })
	c.closePairs(generated.cloud, holdout.cloud, limits, none, func(p *pair) { nearest[p.i].offer(p.j, p.distance()) })
	for i, found := range nearest {
		if found.distance < generated.nearest[i].distance {
			generated.rows[i].Nearest = heldOutRows[found.row]
			generated.rows[i].Gap = gap(found.distance, c.hoods[holdout.nearest[found.row].row].radius())
		}
	}
}

func (c *comparison) markCopies() {
	c.CopyThreshold = copyThreshold(c.holdout.rows)
	for _, rows := range [][]Row{c.generated.rows, c.holdout.rows, c.peers} {
		for i := range rows {
			rows[i].Copy = rows[i].Gap <= c.CopyThreshold
		}
	}
	for _, set := range []*scored{c.generated, c.holdout} {
		for _, row := range set.matched.members.rows {
			set.rows[row].repeat = c.isRepeat(set, set.matched, row)
		}
	}
}
