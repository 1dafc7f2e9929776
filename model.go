package hsdiff

import (
	"math"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/gaussian"
	"github.com/hyperspherediff/hsdiff/internal/mixture"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/train"
)

// Model is a trained generator. Its methods may be called from several goroutines.
type Model struct {
	record   record
	gaussian *gaussian.Model
	cones    classCones
	// mixture, if set, is under the network in place of the Gaussian. It is made from its parameters.
	mixture           *mixture.Model
	mixtureParameters mixture.Parameters
	// heldOut lists, in order, the rows of the training data that were not trained on.
	heldOut []int
}

// record is the part of a model that its file holds as JSON.
type record struct {
	Layout   dataset.Layout `json:"layout"`
	Data     dataRecord     `json:"data"`
	Settings settings       `json:"settings"`
	Encoding encoding       `json:"encoding"`
	Training train.State    `json:"training"`
	// Features is nil for vectors, which are their own.
	Features *imageFeatures `json:"features,omitempty"`
	// Embeddings is nil if the network is told classes.
	Embeddings *embeddingModel `json:"embeddings,omitempty"`
}

// dataRecord identifies the training data without holding any.
type dataRecord struct {
	Rows   int   `json:"rows"`
	Counts []int `json:"counts"`
	// RowsHash and LabelsHash are SHA-256 sums.
	RowsHash   string `json:"rows_hash"`
	LabelsHash string `json:"labels_hash"`
	// Resize says how the images were brought to the layout's size.
	Resize string `json:"resize,omitempty"`
}

func (m *Model) process() process { return processes[m.record.Settings.Process] }

// classes counts unlabelled data as one class.
func (m *Model) classes() int { return max(len(m.record.Layout.Classes), 1) }

// scale is the spread of one coordinate within a class, which is the unit of noise.
func (m *Model) scale() float64 { return math.Sqrt(m.gaussian.Variance()) }

func (m *Model) denoiser() network.Denoiser {
	d := network.Denoiser{
		Shape: m.record.Settings.Shape, Gaussian: m.gaussian, LengthSpread: m.record.Encoding.LengthSpread, AngleLoss: losses[m.record.Settings.Loss],
		HasBase: m.mixture != nil,
	}
	if e := m.record.Embeddings; e != nil {
		d.CodeSize = e.regression.CodeSize()
	}
	if m.record.Layout.IsImages() {
		d.Image = []int{m.record.Layout.Height, m.record.Layout.Width, m.record.Layout.Channels}
	}
	return d
}

// centre sets dst to the mean row of a class in the process's terms, or of all rows for the index classes().
func (m *Model) centre(dst []float64, class int) []float64 {
	convert(dst, m.gaussian.Mean(class))
	if m.record.Encoding.hasLength() {
		dst[m.record.Layout.Dim] = m.record.Encoding.lengthCoordinate(m.record.Encoding.Lengths[class])
	}
	return dst
}

// newRow returns room for one row in the process's terms.
func (m *Model) newRow() []float64 {
	if m.record.Encoding.hasLength() {
		return make([]float64, m.record.Layout.Dim+1)
	}
	return make([]float64, m.record.Layout.Dim)
}
