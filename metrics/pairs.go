package metrics

import (
	"context"
	"math"
	"sync"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/kernel"
	"github.com/hyperspherediff/hsdiff/metrics/internal/dense"
)

// All distances in this package are squared. A float32 product of one tile of rows with another bounds them, which
// rules out nearly every pair; the few that are left are measured in float64. So the results are exact.

const tileRows = 768

// A cloud is a data set made ready for that search.
type cloud struct {
	*dataset.Dataset
	// centred holds the rows less a point that all clouds share, because rounding grows with the rows' length.
	centred []float32
	// half holds ‖centred row‖²/2, lowered by the row's share of the rounding bound.
	half []float32
}

// slack bounds the rounding of ‖x‖² + ‖y‖² − 2 x·y in float32, as a share of ‖x‖² + ‖y‖²: one unit for each term of
// the product, in any order (Higham 2002, §3.1), and a few for centring and the final sums.
func slack(dim int) float64 { return float64(dim+16) * 0x1p-24 }

// underflow covers the products that are too small for float32.
const underflow = 1e-35

func newCloud(data *dataset.Dataset, centre []float64) *cloud {
	c := &cloud{data, make([]float32, len(data.Vectors)), make([]float32, data.Len())}
	for i := range c.half {
		squares, centred := 0.0, c.centred[i*c.Dim:(i+1)*c.Dim]
		for j, value := range data.Vector(i) {
			gap := float64(value) - centre[j]
			centred[j] = float32(gap)
			squares += gap * gap
		}
		c.half[i] = float32(squares/2*(1-slack(c.Dim)) - underflow)
		if squares > math.MaxFloat32/8 {
			c.half[i] = float32(math.NaN()) // its products may overflow, so no pair of it is ruled out
		}
	}
	return c
}

// A pair is row i of one cloud and row j of another, at a distance between low and high.
type pair struct {
	i, j      int
	low, high float64
	a, b      *cloud
}

func (p *pair) distance() float64 {
	if p.low != p.high {
		p.low = dense.SquaredDistance(p.a.Vector(p.i), p.b.Vector(p.j))
		p.high = p.low
	}
	return p.low
}

// within reports whether the distance is at most the limit, and measures it only in a close call.
func (p *pair) within(limit float64) bool {
	return !(p.low > limit) && (p.high <= limit || p.distance() <= limit)
}

// A reach holds, for each row of a cloud, half the distance up to which its pairs matter.
type reach []float32

func newReach(rows int, distance func(row int) float64) reach {
	r := make(reach, rows)
	for row := range r {
		r.set(row, distance(row))
	}
	return r
}

func (r reach) set(row int, distance float64) { r[row] = float32(distance / 2 * (1 + 0x1p-22)) }

// A search runs passes over pairs of clouds, and counts the pairs done.
type search struct {
	ctx         context.Context
	progress    func(done, total int)
	mutex       sync.Mutex
	done, total int
}

var tilePool = sync.Pool{New: func() any { return new([tileRows * tileRows]float32) }}

// closePairs visits every pair within the reach of either of its rows, and a few more; each pair once if a is b.
// A visit may shorten the reach of its two rows. Visits that share a row never overlap, but come in no fixed order.
func (s *search) closePairs(a, b *cloud, reachA, reachB reach, visit func(*pair)) {
	blocksA, blocksB := (a.Len()+tileRows-1)/tileRows, (b.Len()+tileRows-1)/tileRows
	locksA, locksB := make([]sync.Mutex, blocksA), make([]sync.Mutex, blocksB)
	if a == b {
		locksB = locksA
	}
	// Going along diagonals keeps the cores on different blocks.
	each(blocksA*blocksB, func(tile int) {
		blockA := tile % blocksA
		blockB := (blockA + tile/blocksA) % blocksB
		if a == b && blockB < blockA || s.ctx.Err() != nil {
			return
		}
		top, left := blockA*tileRows, blockB*tileRows
		bottom, right := min(top+tileRows, a.Len()), min(left+tileRows, b.Len())
		buffer := tilePool.Get().(*[tileRows * tileRows]float32)
		defer tilePool.Put(buffer)
		dots := buffer[:(bottom-top)*(right-left)]
		kernel.GemmSerial(false, true, bottom-top, right-left, a.Dim,
			a.centred[top*a.Dim:bottom*a.Dim], b.centred[left*b.Dim:right*b.Dim], dots)

		diagonal := a == b && blockA == blockB
		locksA[blockA].Lock()
		defer locksA[blockA].Unlock()
		if !diagonal {
			locksB[blockB].Lock()
			defer locksB[blockB].Unlock()
		}
		p, pairs := &pair{a: a, b: b}, 0
		width := 4 * slack(a.Dim) / (1 - slack(a.Dim))
		for i := top; i < bottom; i++ {
			first := left
			if diagonal {
				first = i + 1
			}
			row := dots[(i-top)*(right-left):][first-left : right-left]
			pairs += len(row)
			for at := 0; ; at++ {
				at = dense.NextWithin(at, row, b.half[first:], reachB[first:], a.half[i], reachA[i])
				if at == len(row) {
					break
				}
				halves := float64(a.half[i]) + float64(b.half[first+at])
				p.i, p.j, p.low = i, first+at, 2*(halves-float64(row[at]))
				p.high = p.low + width*math.Abs(halves) + 8*underflow
				visit(p)
			}
		}
		s.advance(pairs)
	})
}

func (s *search) advance(pairs int) {
	if s.progress == nil {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.done += pairs
	s.progress(s.done, s.total)
}
