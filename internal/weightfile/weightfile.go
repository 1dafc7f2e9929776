// Package weightfile keeps named float32 arrays and their metadata in safetensors files.
package weightfile

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/nlpodyssey/safetensors"

	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/rawbytes"
)

// maxHeaderSize is the format's own limit.
const maxHeaderSize = 100_000_000

// BytesPrefix starts the keys of metadata that may be long or binary, and is kept as a tensor of bytes.
const BytesPrefix = "bytes/"

// Write writes the arrays and the metadata. Equal arguments give equal bytes.
func Write(w io.Writer, arrays network.Weights, metadata map[string]string) error {
	views := map[string]safetensors.TensorView{}
	for name, array := range arrays {
		shape := make([]uint64, len(array.Dims))
		for i, dim := range array.Dims {
			shape[i] = uint64(dim)
		}
		view, err := safetensors.NewTensorView(safetensors.F32, shape, rawbytes.Of(array.Values))
		if err != nil {
			return err
		}
		views[name] = view
	}
	header := maps.Clone(metadata)
	for key, value := range metadata {
		if strings.HasPrefix(key, BytesPrefix) {
			view, err := safetensors.NewTensorView(safetensors.U8, []uint64{uint64(len(value))}, []byte(value))
			if err != nil {
				return err
			}
			views[key] = view
			delete(header, key)
		}
	}
	return safetensors.SerializeToWriter(views, header, w)
}

// ReadMetadata returns a file's metadata without reading its arrays.
func ReadMetadata(path string) (map[string]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readMetadata(file)
}

func readMetadata(file io.Reader) (map[string]string, error) {
	var size uint64
	if err := binary.Read(file, binary.LittleEndian, &size); err != nil || size > maxHeaderSize {
		return nil, errors.New("it is not a safetensors file")
	}
	var header safetensors.Metadata
	if err := json.NewDecoder(io.LimitReader(file, int64(size))).Decode(&header); err != nil {
		return nil, fmt.Errorf("it is not a whole safetensors file (%w)", err)
	}
	return header.Metadata(), nil
}

// Read returns a file's arrays, which are all finite, and its metadata. It allocates no more than the file holds.
func Read(path string) (network.Weights, map[string]string, error) {
	if _, err := ReadMetadata(path); err != nil { // before all of a large file of another kind is read
		return nil, nil, err
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	return Decode(content)
}

// Decode is Read for a file's content.
func Decode(content []byte) (network.Weights, map[string]string, error) {
	metadata, err := readMetadata(bytes.NewReader(content))
	if err != nil {
		return nil, nil, err
	}
	file, err := safetensors.Deserialize(content)
	if err != nil {
		return nil, nil, fmt.Errorf("it is cut short or damaged (%w)", err)
	}
	arrays := network.Weights{}
	for _, tensor := range file.Tensors() {
		view := tensor.TensorView
		if strings.HasPrefix(tensor.Name, BytesPrefix) && metadata != nil {
			metadata[tensor.Name] = string(view.Data())
			continue
		}
		if view.DType() != safetensors.F32 {
			return nil, nil, fmt.Errorf("its tensor %q is not float32", tensor.Name)
		}
		array := network.Array{Values: make([]float32, len(view.Data())/4)}
		for _, dim := range view.Shape() {
			array.Dims = append(array.Dims, int(dim))
		}
		copy(rawbytes.Of(array.Values), view.Data())
		if slices.ContainsFunc(array.Values, func(x float32) bool { return !(math.Abs(float64(x)) <= math.MaxFloat32) }) {
			return nil, nil, fmt.Errorf("its tensor %q holds a value that is not finite", tensor.Name)
		}
		arrays[tensor.Name] = array
	}
	return arrays, metadata, nil
}
