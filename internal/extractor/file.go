package extractor

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/hyperspherediff/hsdiff/internal/atomicfile"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/rawbytes"
	"github.com/hyperspherediff/hsdiff/internal/weightfile"
)

// The keys of a saved extractor's metadata. The version changes with the network's layers.
const (
	versionKey, formatVersion = "format_version", "1"
	recordKey                 = "hsdiff_extractor"
	digestKey                 = "sha256"
)

// record is all that a trained CNN holds besides its weights.
type record struct {
	Input     Input  `json:"input"`
	Side      int    `json:"side"`
	Exemplars bool   `json:"exemplars,omitempty"`
	Seed      uint64 `json:"seed"`
	Steps     int    `json:"steps"`
	// Seen holds the sorted checksums of the images that it trained on.
	Seen []uint32 `json:"seen,omitempty"`
}

func (r *record) extractor(weights network.Weights) *Extractor {
	name := "an ArcFace CNN trained on the labels"
	if r.Exemplars {
		name = "a CNN trained without labels, to tell single images apart"
	}
	return &Extractor{Name: name, Side: r.Side, Dim: featureCount, Input: r.Input, features: cnn, weights: weights, trained: r}
}

// Save writes a trained CNN to a safetensors file, which appears whole or not at all.
func (e *Extractor) Save(path string) error {
	if e.trained == nil {
		return badinput.Errorf("%s is an ONNX model, which needs no saving: keep its file", e.Name)
	}
	text, err := json.Marshal(e.trained)
	if err != nil {
		return err
	}
	metadata := map[string]string{versionKey: formatVersion, recordKey: string(text), digestKey: digest(string(text), e.weights)}
	return atomicfile.Write(path, func(w io.Writer) error { return weightfile.Write(w, e.weights, metadata) })
}

// digest shows damage that leaves a file readable, and that would otherwise change the features in silence.
func digest(text string, weights network.Weights) string {
	sum := sha256.New()
	sum.Write([]byte(text))
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		sum.Write(rawbytes.Of(weights[name].Values))
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// openSaved reads what Save wrote.
func openSaved(path string) (*Extractor, error) {
	weights, metadata, err := weightfile.Read(path)
	switch {
	case err != nil:
		return nil, err
	case metadata[recordKey] == "":
		return nil, errors.New("it holds no extractor; give an ONNX model, or a file that embed --save-extractor wrote")
	case metadata[versionKey] != formatVersion:
		return nil, fmt.Errorf("it has format version %q, and this release reads version %s; upgrade hsdiff", metadata[versionKey], formatVersion)
	case metadata[digestKey] != digest(metadata[recordKey], weights):
		return nil, errors.New("it is damaged; copy it again, or save it anew")
	}
	var r record
	if err := json.Unmarshal([]byte(metadata[recordKey]), &r); err != nil {
		return nil, err
	}
	return r.checked(weights)
}

// checked is extractor for parts that were read from a file.
func (r *record) checked(weights network.Weights) (*Extractor, error) {
	e := r.extractor(weights)
	if err := e.Input.validate(); err != nil {
		return nil, err
	}
	_, err := e.check()
	return e, err
}
