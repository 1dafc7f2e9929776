package axes

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

const (
	// Candidates are drawn a block at a time, and thinned after each stretch of the axes that they must avoid.
	block, stretch = 1024, 8192
	// At its loosest limit a request may draw so many candidates, and so many more for each axis.
	spareCandidates, candidatesPerAxis = 64 * block, 8
	// A limit that may loosen is first tried on so many blocks. It then rises by a step after each block that yields less than this.
	patientBlocks, looseningStep, fairYield = 16, 0.01, block / 4
	// rounding keeps a cosine that float32 puts at the limit from being above it in float64.
	rounding = 1e-5
)

// A Request asks for new axes, no two of which, and none with a real one, have a cosine above a limit.
type Request struct {
	Count int
	// The limit begins at Limit. Where axes become hard to place it rises, up to Loosest.
	Limit, Loosest float64
	// Stream gives the randomness of each candidate.
	Stream func(candidate int) *rand.Rand
	// Progress, if set, is told how many axes are placed, and the limit that they meet.
	Progress func(done int, limit float64)
}

// CrowdedError says that the axes asked for do not fit.
type CrowdedError struct {
	// Placed did fit under the Limit.
	Placed int
	Limit  float64
}

func (e *CrowdedError) Error() string {
	return fmt.Sprintf("room ran out after %d axes at cosines up to %.3g", e.Placed, e.Limit)
}

// Invent draws axes from the law and keeps each that is far enough from all before it. Room only shrinks, so it
// gives up as soon as the present yield could not fill the request in time.
func (l Law) Invent(ctx context.Context, reals Table, r Request) (Table, error) {
	kept, limit := Table{reals.Dim, slices.Clone(reals.Values)}, r.Limit
	budget := spareCandidates + candidatesPerAxis*r.Count
	for blocks := 0; ; blocks++ {
		if err := ctx.Err(); err != nil {
			return Table{}, err
		}
		candidates := l.draw(block, func(i int) *rand.Rand { return r.Stream(blocks*block + i) })
		fresh := candidates.apartFrom(kept, float32(limit-rounding)).apart(float32(limit - rounding))
		kept.Values = append(kept.Values, fresh.Values...)
		placed := min(kept.Len()-reals.Len(), r.Count)
		if r.Progress != nil {
			r.Progress(placed, limit)
		}
		switch yield := float64(fresh.Len()); {
		case placed == r.Count:
			return kept.Slice(reals.Len(), reals.Len()+placed), nil
		case limit < r.Loosest:
			if blocks >= patientBlocks && yield < fairYield {
				limit = min(limit+looseningStep, r.Loosest)
			}
		default:
			budget -= block
			if luckyYield := yield + 3*math.Sqrt(yield+1); float64(r.Count-placed) > luckyYield*float64(budget)/block {
				return Table{}, &CrowdedError{placed, limit}
			}
		}
	}
}

// apartFrom keeps, in place, the rows whose cosine to every one of the others is within the limit.
func (t Table) apartFrom(others Table, limit float32) Table {
	for from := 0; from < others.Len(); from += stretch {
		left := t.Values[:0]
		for i, match := range Nearest(t, others.Slice(from, from+stretch)) {
			if match.Cosine <= limit {
				left = append(left, t.Row(i)...)
			}
		}
		t.Values = left
	}
	return t
}

// apart keeps, in place, each row whose cosine to those kept before it is within the limit.
func (t Table) apart(limit float32) Table {
	n := t.Len()
	cosines, left := make([]float32, n*n), t.Values[:0]
	kernel.Gemm(false, true, n, n, t.Dim, t.Values, t.Values, cosines)
	var kept []int
	for i := range n {
		if !slices.ContainsFunc(kept, func(j int) bool { return cosines[i*n+j] > limit }) {
			kept, left = append(kept, i), append(left, t.Row(i)...)
		}
	}
	return Table{t.Dim, left}
}
