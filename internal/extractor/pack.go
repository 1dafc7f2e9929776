package extractor

import (
	"errors"
	"os"
	"reflect"

	"github.com/hyperspherediff/hsdiff/internal/extractor/onnx"
	"github.com/hyperspherediff/hsdiff/internal/network"
)

// Packed is an extractor in the parts that a model's file holds: a trained CNN or an ONNX model.
// It says nothing of the images that were trained on.
type Packed struct {
	CNN     *record         `json:"cnn,omitempty"`
	Weights network.Weights `json:"-"`

	ONNX *onnxSource `json:"onnx,omitempty"`
	// File is the content of the ONNX file.
	File string `json:"-"`
}

// onnxSource is how an ONNX model was opened.
type onnxSource struct {
	Name    string      `json:"name"`
	Options ONNXOptions `json:"options"`
	path    string
}

// Pack returns the extractor's parts. It reads an ONNX model's file again.
func (e *Extractor) Pack() (Packed, error) {
	switch {
	case e.packed != nil:
		return *e.packed, nil
	case e.trained != nil:
		r := *e.trained
		r.Seen = nil
		return Packed{CNN: &r, Weights: e.weights}, nil
	}
	content, err := os.ReadFile(e.source.path)
	return Packed{ONNX: e.source, File: string(content)}, err
}

// Same reports whether both give the same features, whatever their files were called.
func (p Packed) Same(other Packed) bool {
	if p.ONNX != nil && other.ONNX != nil {
		return p.File == other.File && reflect.DeepEqual(p.ONNX.Options, other.ONNX.Options)
	}
	return p.CNN != nil && other.CNN != nil && digest("", p.Weights) == digest("", other.Weights)
}

// Unpack checks the parts and returns their extractor. It reads no file.
func (p Packed) Unpack() (e *Extractor, err error) {
	switch {
	case p.CNN != nil:
		e, err = p.CNN.checked(p.Weights)
	case p.ONNX != nil:
		var file *onnx.File
		if file, err = onnx.Parse([]byte(p.File)); err == nil {
			e, err = p.ONNX.open(file)
		}
	default:
		err = errors.New("the extractor is missing")
	}
	if err != nil {
		return nil, err
	}
	e.packed = &p
	return e, nil
}
