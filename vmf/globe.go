package vmf

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas/blas64"
)

// discPoint is a uniform point in a disc, which is all that a draw in three dimensions needs: its bearing, and the
// share of the disc that lies nearer to the centre, are uniform and independent.
type discPoint struct{ x, y, square float64 }

// The disc's squared radius is 2^discBits. Each coordinate takes half of a random word.
const discBits = 62

// randDisc fills points by rejection from a square. It counts the points that it keeps, and does not branch on them:
// the processor could not predict that branch.
func randDisc(points []discPoint, src rand.Source) {
	for kept, tries := 0, maxTries*len(points); kept < len(points); tries-- {
		word := next(src)
		x, y := int64(int32(word)|1), int64(int32(word>>32)|1)
		square := x*x + y*y
		points[kept] = discPoint{float64(x), float64(y), float64(square)}
		if tries > 0 {
			kept -= int(square >> discBits)
		}
		kept++
	}
}

func (p discPoint) share() float64 { return p.square / (1 << discBits) }

// lift sets dst to the point on p's bearing whose cosine to mean is 1 − gap, by the reflection of sphere.RandRing.
func (p discPoint) lift(dst, mean *[3]float64, gap float64) {
	scale := math.Sqrt(gap * (2 - gap) / p.square)
	shift := scale * (p.x*mean[1] + p.y*mean[2])
	along := 1 - gap - shift/(1+math.Abs(mean[0]))
	dst[0] = (1-gap)*mean[0] - shift*math.Copysign(1, mean[0])
	dst[1] = scale*p.x + along*mean[1]
	dst[2] = scale*p.y + along*mean[2]
}

// fillGlobe fills the rows of dst with draws in three dimensions. One draw is a long chain of slow operations, so
// it takes each stage for many rows at once, which lets the processor overlap them.
func (l *cosineLaw) fillGlobe(dst blas64.General, mean *[3]float64, src rand.Source) {
	const batch = 64
	var points [batch]discPoint
	var gaps [batch]float64
	for first := 0; first < dst.Rows; first += batch {
		n := min(batch, dst.Rows-first)
		randDisc(points[:n], src)
		for i := range n {
			gaps[i] = l.gapQuantile(points[i].share())
		}
		for i := range n {
			points[i].lift((*[3]float64)(dst.Data[(first+i)*dst.Stride:]), mean, gaps[i])
		}
	}
}
