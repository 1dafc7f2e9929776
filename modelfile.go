package hsdiff

import (
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/hyperspherediff/hsdiff/internal/atomicfile"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/gaussian"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/weightfile"
)

// FormatVersion is the version of the model files that this release writes.
const FormatVersion = 1

// The keys of a model file's metadata, and the prefixes of its tensors' names.
const (
	versionKey       = "format_version"
	recordKey        = "hsdiff_model"
	weightsPrefix    = "weights/"
	slotsPrefix      = "optimiser/"
	cnnPrefix        = "features/cnn/"
	embeddingsPrefix = "embeddings/"
	onnxKey          = weightfile.BytesPrefix + "extractor.onnx"
)

// fileRecord is the JSON in a model file.
type fileRecord struct {
	record
	HeldOut []int `json:"held_out"`
}

// model returns a model without its tensors.
func (f fileRecord) model() *Model {
	return &Model{record: f.record, heldOut: f.HeldOut, gaussian: &gaussian.Model{Dim: f.Layout.Dim}}
}

// statistics names the tensors of the class Gaussian, the mixture and the class cones.
func (m *Model) statistics() map[string]*[]float32 {
	g, p := m.gaussian, &m.mixtureParameters
	tensors := map[string]*[]float32{
		"gaussian/means": &g.Means, "gaussian/basis": &g.Basis, "gaussian/code_basis": &g.CodeBasis,
		"gaussian/within": &g.Within, "gaussian/total": &g.Total,
		"mixture/centres": &p.Centres, "mixture/kappas": &p.Kappas, "mixture/weights": &p.Weights,
	}
	addCones := func(prefix string, c *classCones) {
		tensors[prefix+"axes"], tensors[prefix+"radii"], tensors[prefix+"least_p"] = &c.Axes, &c.Radii, &c.LeastP
	}
	addCones("cones/", &m.cones)
	if f := m.record.Features; f != nil {
		addCones("features/cones/", &f.cones)
		tensors["features/difficulties"] = &f.difficulties
	}
	if e := m.record.Embeddings; e != nil {
		for name, values := range e.tensors() {
			tensors[embeddingsPrefix+name] = values
		}
	}
	return tensors
}

// networks gives the prefix of each set of weights that the record says there is.
func (m *Model) networks() map[string]*network.Weights {
	sets := map[string]*network.Weights{weightsPrefix: &m.record.Training.Best}
	if m.record.Training.Run != nil {
		sets[slotsPrefix] = &m.record.Training.Slots
	}
	if f := m.record.Features; f != nil {
		sets[cnnPrefix] = &f.Packed.Weights
	}
	if e := m.record.Embeddings; e != nil {
		sets[embeddingsPrefix+weightsPrefix] = &e.source.record.Training.Best
	}
	return sets
}

// Save writes the model to one safetensors file, which appears whole or not at all. It replaces what is there.
func (m *Model) Save(path string) error { return atomicfile.Write(path, m.write) }

func (m *Model) write(w io.Writer) error {
	text, err := json.Marshal(fileRecord{m.record, m.heldOut})
	if err != nil {
		return err
	}
	arrays := network.Weights{}
	for name, values := range m.statistics() {
		if len(*values) > 0 {
			arrays[name] = network.Array{Dims: []int{len(*values)}, Values: *values}
		}
	}
	for prefix, weights := range m.networks() {
		for name, array := range *weights {
			arrays[prefix+name] = array
		}
	}
	metadata := map[string]string{versionKey: strconv.Itoa(FormatVersion), recordKey: string(text)}
	if f := m.record.Features; f != nil && f.Packed.ONNX != nil {
		metadata[onnxKey] = f.Packed.File
	}
	return weightfile.Write(w, arrays, metadata)
}

// IsModel reports whether a file is a model or a checkpoint, and not, say, a safetensors file of embeddings.
func IsModel(path string) bool {
	metadata, err := weightfile.ReadMetadata(path)
	return err == nil && metadata[recordKey] != ""
}

// Open reads a model, or the best weights so far from a checkpoint.
func Open(path string) (*Model, error) {
	m, err := open(path)
	if err != nil {
		return nil, err
	}
	m.record.Training.Run, m.record.Training.Slots = nil, nil
	return m, nil
}

func open(path string) (*Model, error) {
	arrays, metadata, err := weightfile.Read(path)
	if err == nil && metadata[recordKey] == "" {
		err = errors.New("it holds no model")
	}
	if err != nil {
		return nil, badinput.Errorf("cannot open %s: %w; give a file that hsdiff train wrote", path, err)
	}
	if version := metadata[versionKey]; version != strconv.Itoa(FormatVersion) {
		return nil, badinput.Errorf("%s has format version %q, and this release reads version %d: upgrade hsdiff", path, version, FormatVersion)
	}
	m, err := assemble(metadata, arrays)
	if err == nil {
		err = m.validateTraining()
	}
	if err != nil {
		return nil, badinput.Errorf("%s is damaged: %w; copy it again, or train it anew", path, err)
	}
	return m, nil
}

// assemble is the inverse of write. It takes a model that has no weights yet.
func assemble(metadata map[string]string, arrays network.Weights) (*Model, error) {
	var file fileRecord
	if err := json.Unmarshal([]byte(metadata[recordKey]), &file); err != nil {
		return nil, err
	}
	m := file.model()
	if e := m.record.Embeddings; e != nil {
		e.Source.Embeddings, e.Source.Features = nil, nil // vectors have neither
		e.source = e.Source.model()
	}
	for name, values := range m.statistics() {
		*values = arrays[name].Values
	}
	for prefix, weights := range m.networks() {
		*weights = withPrefix(arrays, prefix)
	}
	if f := m.record.Features; f != nil {
		f.Packed.File = metadata[onnxKey]
	}
	if err := m.validateRecord(); err != nil {
		return nil, err
	}
	return m, m.openMixture()
}

func withPrefix(arrays network.Weights, prefix string) network.Weights {
	found := network.Weights{}
	for name, array := range arrays {
		if name, ok := strings.CutPrefix(name, prefix); ok {
			found[name] = array
		}
	}
	return found
}
