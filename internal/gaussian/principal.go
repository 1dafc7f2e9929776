package gaussian

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

const (
	blockRows       = 256
	powerIterations = 2
)

// table is a matrix of zero-mean rows that is never held whole.
type table struct {
	rows, dim int
	read      func(dst []float64, row int)
}

// blocks yields the rows a block at a time, in one reused buffer.
func (t table) blocks(yield func([]float32) bool) {
	row, block := make([]float64, t.dim), make([]float32, 0, min(blockRows, t.rows)*t.dim)
	for i := range t.rows {
		t.read(row, i)
		for _, value := range row {
			block = append(block, float32(value))
		}
		if len(block) == cap(block) || i == t.rows-1 {
			if !yield(block) {
				return
			}
			block = block[:0]
		}
	}
}

// components describes the second moment of a table.
type components struct {
	rows, dim int
	basis     []float32
	// variances holds the variance along each direction of the basis, greatest first, and then the mean off it.
	variances []float64
	// fourthMoment is the mean of ‖row‖⁴.
	fourthMoment float64
}

// principalComponents returns the leading directions of a table: exactly if the rank is the dimension, and
// otherwise by randomised subspace iteration (Halko, Martinsson and Tropp 2011, Algorithm 4.4).
func principalComponents(t table, rank int) components {
	var subspace []float32 // nil stands for the whole space
	if rank < t.dim {
		subspace = t.leadingSubspace(rank)
	}
	c := components{rows: t.rows, dim: t.dim, variances: make([]float64, rank+1)}
	moment, trace := make([]float64, rank*rank), 0.0
	product := make([]float32, rank*rank)
	for block := range t.blocks {
		rows := len(block) / t.dim
		for r := range rows {
			square := sumOfSquares(block[r*t.dim : (r+1)*t.dim])
			trace += square / float64(t.rows)
			c.fourthMoment += square * square / float64(t.rows)
		}
		if subspace != nil {
			block = project(block, subspace, t.dim)
		}
		kernel.Gemm(true, false, rank, rank, rows, block, block, product)
		accumulate(moment, product, 1/float64(t.rows))
	}

	values, vectors := eigen(moment, rank)
	copy(c.variances, values)
	c.basis = vectors
	if subspace != nil {
		c.basis = make([]float32, rank*t.dim)
		kernel.Gemm(false, false, rank, t.dim, rank, vectors, subspace, c.basis)
		c.variances[rank] = max(trace-floats.Sum(values), 0) / float64(t.dim-rank)
	}
	return c
}

func (t table) leadingSubspace(rank int) []float32 {
	random := rand.New(rand.NewPCG(1, 2))
	subspace, product := make([]float32, rank*t.dim), make([]float32, rank*t.dim)
	for i := range subspace {
		subspace[i] = float32(random.NormFloat64())
	}
	sum := make([]float64, len(subspace))
	for range powerIterations {
		clear(sum)
		for block := range t.blocks {
			kernel.Gemm(true, false, rank, t.dim, len(block)/t.dim, project(block, subspace, t.dim), block, product)
			accumulate(sum, product, 1)
		}
		orthonormalise(sum, t.dim, random)
		for i, value := range sum {
			subspace[i] = float32(value)
		}
	}
	return subspace
}

// orthonormalise is modified Gram-Schmidt on rows. A row in the span of those before it is drawn anew.
func orthonormalise(rows []float64, dim int, random *rand.Rand) {
	for i := 0; i < len(rows); {
		row := rows[i : i+dim]
		before := floats.Dot(row, row)
		for j := 0; j < i; j += dim {
			floats.AddScaled(row, -floats.Dot(row, rows[j:j+dim]), rows[j:j+dim])
		}
		if after := floats.Dot(row, row); after > 1e-18*before {
			floats.Scale(1/math.Sqrt(after), row)
			i += dim
			continue
		}
		for k := range row {
			row[k] = random.NormFloat64()
		}
	}
}

// shrunk returns the variances drawn toward their mean by the weight of Ledoit and Wolf (2004).
func (c components) shrunk() []float64 {
	rank := len(c.variances) - 1
	leading, rest, others := c.variances[:rank], c.variances[rank], float64(c.dim-rank)
	mean := (floats.Sum(leading) + others*rest) / float64(c.dim)
	frobenius := floats.Dot(leading, leading) + others*rest*rest
	noise, signal := (c.fourthMoment-frobenius)/float64(c.rows), frobenius-float64(c.dim)*mean*mean
	weight := 1.0
	if signal > 0 {
		weight = min(max(noise/signal, 0), 1)
	}
	shrunk := make([]float64, rank+1)
	for k, variance := range c.variances {
		shrunk[k] = (1-weight)*variance + weight*mean
	}
	return shrunk
}

func project(block, basis []float32, dim int) []float32 {
	rows, rank := len(block)/dim, len(basis)/dim
	projected := make([]float32, rows*rank)
	kernel.Gemm(false, true, rows, rank, dim, block, basis, projected)
	return projected
}

func accumulate(sum []float64, values []float32, weight float64) {
	for i, value := range values {
		sum[i] += weight * float64(value)
	}
}

func sumOfSquares(values []float32) (sum float64) {
	for _, value := range values {
		sum += float64(value) * float64(value)
	}
	return sum
}
