package onnx

import (
	"cmp"
	"encoding/binary"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gomlx/compute-onnx/support/protos"
	"github.com/gomlx/compute/dtypes/bfloat16"
	"github.com/gomlx/compute/dtypes/float16"

	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/rawbytes"
)

// Arrays of up to maxInlineValues stay in the graph, where the converter can read them as scales or bounds.
const maxInlineValues = 8

// isFloat reports whether a type is one of those that all become float32.
func isFloat(elements int32) bool {
	switch protos.TensorProto_DataType(elements) {
	case protos.TensorProto_FLOAT, protos.TensorProto_FLOAT16, protos.TensorProto_BFLOAT16, protos.TensorProto_DOUBLE:
		return true
	default:
		return false
	}
}

// constant gives a name to a tensor: as a weight if it is large and of floats, and otherwise as a node.
func (r *rewriter) constant(name string, t *protos.TensorProto) {
	if t = r.checked(t); len(t.FloatData) > maxInlineValues {
		if _, taken := r.weights[name]; taken {
			fail("two branches of its graph hold weights named %q, which is not supported", name)
		}
		r.weights[name] = network.Array{Dims: convert[int](t.Dims), Values: t.FloatData}
		r.specs = append(r.specs, network.Spec{Name: name, Dims: r.weights[name].Dims})
		return
	}
	value := &protos.AttributeProto{Name: "value", Type: protos.AttributeProto_TENSOR, T: t}
	r.nodes = append(r.nodes, &node{OpType: "Constant", Output: []string{name}, Attribute: []*protos.AttributeProto{value}})
}

func (r *rewriter) scalar(value float32) string {
	name := r.newName()
	r.constant(name, floatTensor([]float32{value}))
	return name
}

func (r *rewriter) integers(values []int64) string {
	name := r.newName()
	r.constant(name, integerTensor(values, int64(len(values))))
	return name
}

func floatTensor(values []float32, dims ...int64) *protos.TensorProto {
	return &protos.TensorProto{DataType: int32(protos.TensorProto_FLOAT), Dims: dims, FloatData: values}
}

func integerTensor(values []int64, dims ...int64) *protos.TensorProto {
	return &protos.TensorProto{DataType: int32(protos.TensorProto_INT64), Dims: dims, Int64Data: values}
}

// checked returns the tensor with its data in memory and any floats as float32. Its shape claims no more than it holds.
func (r *rewriter) checked(t *protos.TensorProto) *protos.TensorProto {
	if len(t.ExternalData) > 0 {
		t.RawData, t.ExternalData, t.DataLocation = r.readExternal(t), nil, protos.TensorProto_DEFAULT
	}
	size := 1.0
	for _, dim := range t.Dims {
		size *= math.Abs(float64(dim))
	}
	name := t.Name
	fits := size <= float64(2*len(t.RawData)+len(t.Int32Data)+len(t.Int64Data)+len(t.Uint64Data)) // a byte holds two int4
	if isFloat(t.DataType) {
		values := floats(t)
		t.RawData = nil // so that the file's copy can be freed
		t = floatTensor(values, t.Dims...)
		fits = size == float64(len(values))
	}
	if !fits {
		fail("its tensor %q does not hold the values of its shape %v; copy or export it again", name, t.Dims)
	}
	return t
}

func floats(t *protos.TensorProto) []float32 {
	switch protos.TensorProto_DataType(t.DataType) {
	case protos.TensorProto_FLOAT16:
		return widen(t, func(bits uint16) float32 { return float16.Float16(bits).Float32() })
	case protos.TensorProto_BFLOAT16:
		return widen(t, func(bits uint16) float32 { return bfloat16.BFloat16(bits).Float32() })
	case protos.TensorProto_DOUBLE:
		return convert[float32](append(t.DoubleData, decode[float64](t.RawData, 8)...))
	default:
		if len(t.RawData) == 0 {
			return t.FloatData
		}
		values := make([]float32, len(t.RawData)/4)
		copy(rawbytes.Of(values), t.RawData)
		return values
	}
}

// widen reads 16-bit floats, which lie in the raw data or one to an integer.
func widen(t *protos.TensorProto, toFloat func(bits uint16) float32) []float32 {
	halves := append(decode[uint16](t.RawData, 2), convert[uint16](t.Int32Data)...)
	values := make([]float32, len(halves))
	for i, bits := range halves {
		values[i] = toFloat(bits)
	}
	return values
}

func decode[T uint16 | float64](raw []byte, width int) []T {
	values := make([]T, len(raw)/width)
	network.Must(binary.Decode(raw, binary.LittleEndian, values))
	return values
}

func convert[To, From int | int32 | int64 | uint16 | float32 | float64](values []From) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = To(value)
	}
	return converted
}

// readExternal reads a tensor's data from a second file, which must be named from the model's folder downward.
func (r *rewriter) readExternal(t *protos.TensorProto) []byte {
	if r.folder == "" {
		fail("its weights are in a second file; save it as one file, with onnx.save(onnx.load(OLD), NEW)")
	}
	entries := map[string]string{}
	for _, entry := range t.ExternalData {
		entries[entry.Key] = entry.Value
	}
	location := entries["location"]
	if !filepath.IsLocal(location) {
		fail("its weights are in %q, outside its own folder; export it again", location)
	}
	path := filepath.Join(r.folder, location)
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		fail("its weights are in %q, which is not there; keep the two files together", path)
	}
	offset := network.Must(strconv.ParseInt(cmp.Or(entries["offset"], "0"), 10, 64))
	length := network.Must(strconv.ParseInt(cmp.Or(entries["length"], strconv.FormatInt(info.Size()-offset, 10)), 10, 64))
	if offset < 0 || length < 0 || length > info.Size()-offset {
		fail("its weights in %q are cut short; copy them again", path)
	}
	file := network.Must(os.Open(path))
	defer file.Close()
	data := make([]byte, length)
	network.Must(io.ReadFull(io.NewSectionReader(file, offset, length), data))
	return data
}
