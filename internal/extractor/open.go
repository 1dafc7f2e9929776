package extractor

import (
	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

// ONNXOptions say how to feed an ONNX model, and where its features are.
type ONNXOptions struct {
	Preset    string
	Output    string
	Size      int
	Order     string
	Mean, Std []float64
}

// Open reads a saved CNN.
func Open(path string, _ ONNXOptions) (*Extractor, error) {
	e, err := openSaved(path)
	if err != nil {
		return nil, badinput.Errorf("cannot use the extractor %s: %w", path, err)
	}
	return e, nil
}
