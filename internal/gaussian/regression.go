package gaussian

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

const (
	// An embedding's code has at most this many values, and one for so many rows.
	maxEmbeddingCode, rowsPerCodeValue = 128, 4
	// ridge is added to the variance of each component of the embeddings, as a share of their mean.
	ridge = 0.1
	// maxResiduals bounds the rows that estimate the covariance, since each costs a prediction in every pass.
	maxResiduals = 4096
	// maxLeverage keeps the fit without a row finite where it is the only one.
	maxLeverage = 0.95
)

// A Regression gives a row's mean from its embedding, as a class Gaussian gives it from the row's class.
// It is ridge regression on the embeddings' principal components.
type Regression struct {
	// Origin is the mean embedding. Whitening holds the components, each divided by its spread.
	Origin, Whitening []float32
	// Mean is the mean row. Slopes holds what a unit of each value of the code adds to it.
	Mean, Slopes []float32
}

// Pairs are rows with their embeddings.
type Pairs struct {
	Count, Dim, EmbeddingDim int
	// Read sets dst to a row, and returns its embedding.
	Read func(dst []float64, i int) []float32
}

// FitRegression returns the regression of the rows on their embeddings.
func FitRegression(pairs Pairs) *Regression {
	row, sum, origin := make([]float64, pairs.Dim), make([]float64, pairs.Dim), make([]float64, pairs.EmbeddingDim)
	embeddings, share := make([][]float32, pairs.Count), 1/float64(pairs.Count)
	for i := range embeddings {
		embeddings[i] = pairs.Read(row, i)
		accumulate(origin, embeddings[i], share)
		floats.AddScaled(sum, share, row)
	}
	size := max(min(maxEmbeddingCode, pairs.EmbeddingDim, pairs.Count/rowsPerCodeValue), 1)
	main := principalComponents(table{pairs.Count, pairs.EmbeddingDim, func(dst []float64, i int) {
		for k, value := range embeddings[i] {
			dst[k] = float64(value) - origin[k]
		}
	}}, size)
	r := &Regression{Origin: narrow(origin), Whitening: main.basis, Mean: narrow(sum)}
	floor := ridge*floats.Sum(main.variances[:size])/float64(size) + minVariance
	for i := range r.Whitening {
		r.Whitening[i] /= float32(math.Sqrt(max(main.variances[i/pairs.EmbeddingDim], 0) + floor))
	}

	// The values of a code are uncorrelated, so each slope is a covariance.
	slopes, product, done := make([]float64, size*pairs.Dim), make([]float32, size*pairs.Dim), 0
	for block := range (table{pairs.Count, pairs.Dim, func(dst []float64, i int) { pairs.Read(dst, i); floats.Sub(dst, sum) }}).blocks {
		var codes []float32
		for range len(block) / pairs.Dim {
			codes, done = append(codes, r.Code(embeddings[done])...), done+1
		}
		kernel.Gemm(true, false, size, pairs.Dim, len(block)/pairs.Dim, codes, block, product)
		accumulate(slopes, product, share)
	}
	r.Slopes = narrow(slopes)
	return r
}

func narrow(values []float64) []float32 {
	narrowed := make([]float32, len(values))
	for i, value := range values {
		narrowed[i] = float32(value)
	}
	return narrowed
}

// CodeSize returns the length of an embedding's code.
func (r *Regression) CodeSize() int { return len(r.Whitening) / len(r.Origin) }

// Code returns an embedding's whitened components.
func (r *Regression) Code(embedding []float32) []float32 {
	offset, code := make([]float32, len(embedding)), make([]float32, r.CodeSize())
	for k, value := range embedding {
		offset[k] = value - r.Origin[k]
	}
	multiply(blas.NoTrans, r.Whitening, len(code), offset, code)
	return code
}

// Predict sets dst to the first values of the mean row that has this code.
func (r *Regression) Predict(dst []float64, code []float32) {
	offset := make([]float32, len(r.Mean))
	multiply(blas.Trans, r.Slopes, len(code), code, offset)
	for i := range dst {
		dst[i] = float64(r.Mean[i] + offset[i])
	}
}

// PredictWithout is Predict for one of the count rows that were fitted, as a new row would find it: from the others.
// Its residual grows by 1 / (1 − leverage).
func (r *Regression) PredictWithout(dst []float64, code []float32, row []float64, count int) {
	r.Predict(dst, code)
	growth := 1 / (1 - min((1+sumOfSquares(code))/float64(count), maxLeverage))
	floats.Scale(growth, dst)
	floats.AddScaled(dst, 1-growth, row)
}

func multiply(transpose blas.Transpose, matrix []float32, rows int, x, y []float32) {
	columns := len(matrix) / rows
	blas32.Gemv(transpose, 1, blas32.General{Rows: rows, Cols: columns, Stride: columns, Data: matrix},
		blas32.Vector{N: len(x), Inc: 1, Data: x}, 0, blas32.Vector{N: len(y), Inc: 1, Data: y})
}

// Around returns the model with the covariance, on a basis of the given rank, of rows around the regression that was
// fitted to them. A row may have one value more than the model, whose mean squared residual is returned too.
func (m *Model) Around(r *Regression, pairs Pairs, rank int) (around *Model, lastError float64) {
	count := min(pairs.Count, maxResiduals, covarianceRows(m.Dim, rank))
	row, mean, squares := make([]float64, pairs.Dim), make([]float64, pairs.Dim), make([]float64, count)
	residuals := table{count, m.Dim, func(dst []float64, i int) {
		r.PredictWithout(mean, r.Code(pairs.Read(row, i*pairs.Count/count)), row, pairs.Count)
		floats.Sub(row, mean)
		copy(dst, row)
		squares[i] = row[len(row)-1] * row[len(row)-1]
	}}
	slopes := table{r.CodeSize(), m.Dim, func(dst []float64, k int) {
		clear(dst)
		accumulate(dst, r.Slopes[k*pairs.Dim:][:m.Dim], 1)
	}}
	weights := make([]float64, slopes.rows)
	floats.AddConst(1, weights) // about the variance of each value of the code
	around = &Model{Dim: m.Dim, Means: m.Means}
	around.fitCovariance(residuals, rank, slopes, weights)
	return around, floats.Sum(squares) / float64(count)
}

// Validate reports whether a regression read from a file takes embeddings, and gives rows, of these lengths.
func (r *Regression) Validate(embeddingDim, dim int) error {
	if size := len(r.Whitening) / embeddingDim; size < 1 || size > maxEmbeddingCode ||
		len(r.Origin) != embeddingDim || len(r.Whitening) != size*embeddingDim || len(r.Mean) != dim || len(r.Slopes) != size*dim {
		return errors.New("the map from embeddings to images does not fit them")
	}
	return nil
}
