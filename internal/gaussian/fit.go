package gaussian

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

const (
	maxCodeSize = 64
	// minVariance keeps identical rows usable: the noise then stays above the rounding of float32.
	minVariance = 1e-11
	// covarianceWork bounds rows × dimension × rank in one pass over the rows that estimate the covariance.
	covarianceWork    = 1 << 33
	maxCovarianceRows = 1 << 16
)

// Rows is labelled data, read one row at a time so that it is never copied whole.
type Rows struct {
	Dim int
	// Members lists the rows of each class. None is empty.
	Members [][]int
	// Read sets dst to a row. It is called from several goroutines.
	Read func(dst []float64, row int)
}

// Fit returns the class Gaussian of the rows, with a basis of at most the given rank.
//
// The covariance is that of each row around the mean of the other rows of its class. That is how far a new row
// lies from the estimated mean; the in-sample spread of a small class is tighter.
func Fit(rows Rows, rank int) *Model {
	m := &Model{Dim: rows.Dim}
	m.fitMeans(rows)
	residuals, pooled := m.residuals(rows, covarianceRows(rows.Dim, rank))
	shares, count := make([]float64, len(rows.Members)), 0
	for class, members := range rows.Members {
		if count += len(members); pooled {
			shares[class] = float64(len(members))
		}
	}
	floats.Scale(1/float64(count), shares)
	m.fitCovariance(residuals, rank, m.offsets(), shares)
	m.fitCodeBasis()
	return m
}

func covarianceRows(dim, rank int) int { return min(maxCovarianceRows, covarianceWork/(dim*rank)) }

// fitCovariance takes the covariance within classes from the residuals. The total adds that of the weighted offsets.
func (m *Model) fitCovariance(residuals table, rank int, offsets table, weights []float64) {
	within := principalComponents(residuals, rank)
	m.Basis = within.basis
	between := m.betweenVariances(offsets, weights)
	for k, variance := range within.shrunk() {
		variance = max(variance, minVariance)
		m.Within, m.Total = append(m.Within, float32(variance)), append(m.Total, float32(variance+between[k]))
	}
}

func (m *Model) fitMeans(rows Rows) {
	row, sum, overall := make([]float64, m.Dim), make([]float64, m.Dim), make([]float64, m.Dim)
	appendMean := func(sum []float64, count int) {
		for _, value := range sum {
			m.Means = append(m.Means, float32(value/float64(count)))
		}
	}
	m.Means = make([]float32, 0, (len(rows.Members)+1)*m.Dim)
	count := 0
	for _, members := range rows.Members {
		clear(sum)
		for _, member := range members {
			rows.Read(row, member)
			floats.Add(sum, row)
		}
		appendMean(sum, len(members))
		floats.Add(overall, sum)
		count += len(members)
	}
	appendMean(overall, count)
}

// residuals returns up to limit evenly spaced leave-one-out residuals. If no class has two rows, there are
// none to pool, and it returns residuals from the overall mean.
func (m *Model) residuals(rows Rows, limit int) (t table, pooled bool) {
	type residual struct {
		row, class int
		scale      float64
	}
	var within, alone []residual
	for class, members := range rows.Members {
		n := float64(len(members))
		if n == 1 {
			alone = append(alone, residual{members[0], m.Classes(), 1})
			continue
		}
		for _, member := range members {
			within = append(within, residual{member, class, n / (n - 1)})
		}
	}
	if pooled = len(within) > 0; !pooled {
		within = alone
	}
	count := min(len(within), limit)
	return table{rows: count, dim: m.Dim, read: func(dst []float64, i int) {
		r := within[i*len(within)/count]
		rows.Read(dst, r.row)
		for k, mean := range m.Mean(r.class) {
			dst[k] = r.scale * (dst[k] - float64(mean))
		}
	}}, pooled
}

// offsets is the table of class means less the overall mean.
func (m *Model) offsets() table {
	overall := m.Mean(m.Classes())
	return table{rows: m.Classes(), dim: m.Dim, read: func(dst []float64, class int) {
		for k, mean := range m.Mean(class) {
			dst[k] = float64(mean - overall[k])
		}
	}}
}

// betweenVariances returns the weighted squares of the offsets along each direction of the basis, and then off it.
func (m *Model) betweenVariances(offsets table, weights []float64) []float64 {
	rank, done := m.Rank(), 0
	variances, projected := make([]float64, rank+1), make([]float32, blockRows*rank)
	for block := range offsets.blocks {
		rows := len(block) / m.Dim
		kernel.Gemm(false, true, rows, rank, m.Dim, block, m.Basis, projected)
		for r := range rows {
			weight, coordinates := weights[done+r], projected[r*rank:(r+1)*rank]
			for k, coordinate := range coordinates {
				variances[k] += weight * float64(coordinate*coordinate)
			}
			offBasis := sumOfSquares(block[r*m.Dim:(r+1)*m.Dim]) - sumOfSquares(coordinates)
			variances[rank] += weight * max(offBasis, 0) / float64(max(m.Dim-rank, 1))
		}
		done += rows
	}
	return variances
}

func (m *Model) fitCodeBasis() {
	if m.Classes() == 1 {
		return
	}
	means := principalComponents(m.offsets(), min(maxCodeSize, m.Classes()-1, m.Dim))
	m.CodeBasis = means.basis
	// The floor keeps a direction in which the means hardly differ from magnifying rounding error.
	floor := 1e-4*means.variances[0] + minVariance
	for i := range m.CodeBasis {
		m.CodeBasis[i] /= float32(math.Sqrt(means.variances[i/m.Dim] + floor))
	}
}
