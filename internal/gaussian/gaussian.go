// Package gaussian fits the class Gaussian: a mean for each class and one covariance that they share.
// It is the closed form under the denoiser, and what an untrained model samples.
package gaussian

import (
	"errors"
	"math"
	"slices"
)

// Model is a class Gaussian whose covariance is diagonal on an orthonormal basis and isotropic off it.
type Model struct {
	Dim int
	// Means holds the mean of each class, one after another, and then the mean of all rows.
	Means []float32
	// Basis holds the directions of greatest variance within classes, one after another.
	Basis []float32
	// Within holds the variance within a class along each direction of the basis, and then off the basis.
	Within []float32
	// Total is like Within, for all classes together.
	Total []float32
	// CodeBasis holds the directions in which the class means differ, each divided by their spread along it.
	CodeBasis []float32
}

// Rank returns the number of directions in the basis.
func (m *Model) Rank() int { return len(m.Basis) / m.Dim }

// Classes returns the number of classes.
func (m *Model) Classes() int { return len(m.Means)/m.Dim - 1 }

// Mean returns the mean of a class, or that of all rows for the index Classes().
func (m *Model) Mean(class int) []float32 { return m.Means[class*m.Dim : (class+1)*m.Dim] }

// Variance returns s², the mean variance of a coordinate within a class.
func (m *Model) Variance() float64 {
	rank := m.Rank()
	sum := float64(m.Dim-rank) * float64(m.Within[rank])
	for _, variance := range m.Within[:rank] {
		sum += float64(variance)
	}
	return sum / float64(m.Dim)
}

// CodeSize returns the length of a class's code.
func (m *Model) CodeSize() int { return len(m.CodeBasis) / m.Dim }

// Code describes a class by where its mean lies among the others, so that a network can be told of a class it has
// not seen. Up to maxCodeSize + 1 classes get codes that are equally far apart, as rows of a table would be.
func (m *Model) Code(mean []float32) []float32 {
	code, overall := make([]float32, m.CodeSize()), m.Mean(m.Classes())
	for k := range code {
		sum := 0.0
		for i, direction := range m.CodeBasis[k*m.Dim : (k+1)*m.Dim] {
			sum += float64(direction) * float64(mean[i]-overall[i])
		}
		code[k] = float32(sum)
	}
	return code
}

// Validate reports whether the parts of a model read from a file fit each other and the number of classes.
func (m *Model) Validate(classes int) error {
	rank := m.Rank()
	if len(m.Means) != (classes+1)*m.Dim || rank < 1 || rank > m.Dim || len(m.Basis)%m.Dim != 0 ||
		len(m.CodeBasis)%m.Dim != 0 || len(m.Within) != rank+1 || len(m.Total) != rank+1 {
		return errors.New("the class statistics do not fit the dimension and the classes")
	}
	if least := min(slices.Min(m.Within), slices.Min(m.Total)); least <= 0 || math.IsInf(m.Variance(), 0) {
		return errors.New("the class statistics hold a variance that is not positive")
	}
	return nil
}
