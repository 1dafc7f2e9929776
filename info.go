package hsdiff

import (
	"slices"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/train"
)

// Check is one measurement during training: the step, the mean training loss since the check before,
// and the loss of the averaged weights on the held-out rows.
type Check = train.Check

// Info describes a model.
type Info struct {
	Layout dataset.Layout `json:"-"`
	// Rows counts the data that the model was given, Counts splits that by class, and HeldOut were not trained on.
	Rows    int   `json:"-"`
	Counts  []int `json:"-"`
	HeldOut int   `json:"held_out"`
	// Resize says how the images were brought to the layout's size, if they had to be.
	Resize     string `json:"resize,omitempty"`
	Process    string `json:"process"`
	Loss       string `json:"loss"`
	Schedule   string `json:"schedule"`
	Preset     string `json:"preset"`
	Parameters int    `json:"parameters"`
	BatchSize  int    `json:"batch_size"`
	Seed       uint64 `json:"seed"`
	// Extractor names what measures the difficulty of images.
	Extractor string `json:"extractor,omitempty"`
	// Condition is "class" or "embedding", and EmbeddingDim the length of the embeddings that the model renders.
	Condition    string `json:"condition"`
	EmbeddingDim int    `json:"embedding_dim,omitempty"`
	// GivenEmbeddings says that those were given to Train, and are not the extractor's features.
	GivenEmbeddings bool `json:"given_embeddings,omitempty"`
	// Components counts those of the vMF mixture under the network, which only sharp data in a few dimensions gets.
	Components int `json:"components,omitempty"`
	// Samplers lists those that suit the model, the default first.
	Samplers []string `json:"samplers"`
	// Steps is the number of steps run, and Curve holds the checks made along them.
	Steps int     `json:"steps"`
	Curve []Check `json:"curve"`
	// Kept is the check whose weights the model uses. At step 0 the model is the class Gaussian, or the mixture.
	Kept Check `json:"kept"`
}

// Info describes the model.
func (m *Model) Info() Info {
	r := m.record
	info := Info{
		Layout: cloneLayout(r.Layout), Rows: r.Data.Rows, HeldOut: len(m.heldOut), Counts: slices.Clone(r.Data.Counts), Resize: r.Data.Resize,
		Process: r.Settings.Process, Preset: r.Settings.Preset, BatchSize: r.Settings.BatchSize, Seed: r.Settings.Seed,
		Condition: byClass, Loss: r.Settings.Loss, Schedule: r.Settings.Schedule, Samplers: r.Settings.samplerNames(),
		Steps: r.Training.Step, Curve: slices.Clone(r.Training.Curve), Kept: r.Training.Kept,
	}
	if info.Components = len(m.mixtureParameters.Kappas); m.isMixture() {
		info.Kept = r.Training.Curve[0]
	}
	if r.Features != nil {
		info.Extractor = r.Features.extractor.Name
	}
	if r.Embeddings != nil {
		info.Condition, info.EmbeddingDim, info.GivenEmbeddings = byEmbedding, r.Embeddings.Source.Layout.Dim, r.Embeddings.Given
	}
	for _, weight := range r.Training.Best {
		info.Parameters += len(weight.Values)
	}
	return info
}
