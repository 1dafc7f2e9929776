package onnx

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/gomlx/compute-onnx/support/protos"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"
	converter "github.com/gomlx/onnx-gomlx/onnx"
	"github.com/gomlx/onnx-gomlx/onnx/parser"
	"google.golang.org/protobuf/proto"

	"github.com/hyperspherediff/hsdiff/internal/device"
	"github.com/hyperspherediff/hsdiff/internal/network"
)

// Model is the part of a file that computes one value, for images of one size.
type Model struct {
	// Weights holds the large arrays, which Features asks its scope for.
	Weights network.Weights

	images Images
	output string
	// channelsLast says that a feature map has its channels on the last axis.
	channelsLast bool
	specs        []network.Spec
	converter    converter.Model
	converting   sync.Mutex
}

// Import returns the model that computes the named value from images of the given size. It uses the file up.
func (f *File) Import(output string, height, width int) (m *Model, err error) {
	if output, err = f.findValue(output); err != nil {
		return nil, err
	}
	f.Images.Height, f.Images.Width = height, width
	source := f.model.Graph
	err = catch(func() {
		r := &rewriter{File: f, weights: network.Weights{}, defined: map[string]bool{f.Images.name: true, "": true}}
		source.Node = needed(source.Node, map[string]bool{output: true})
		r.rewriteGraph(source)
		m = r.handOver(output)
	})
	if err != nil {
		return nil, err
	}
	// Inside any graph, convolutions put channels first.
	m.channelsLast = f.Images.channelsLast && slices.ContainsFunc(source.Output, func(v *protos.ValueInfoProto) bool { return v.Name == output })
	return m, nil
}

// handOver gives the nodes so far to onnx-gomlx. The weights go as inputs, which spares it a copy of them.
func (r *rewriter) handOver(output string) *Model {
	m := &Model{Weights: r.weights, images: r.Images, output: output, specs: r.specs}
	in, elements := r.Images, protos.TensorProto_FLOAT
	dims := []int{-1, in.Channels, in.Height, in.Width}
	if in.channelsLast {
		dims = []int{-1, in.Height, in.Width, in.Channels}
	}
	if in.Bytes {
		elements = protos.TensorProto_UINT8
	}
	g := &protos.GraphProto{Node: r.nodes, Input: []*protos.ValueInfoProto{valueInfo(in.name, elements, dims)}}
	for _, spec := range r.specs {
		g.Input = append(g.Input, valueInfo(spec.Name, protos.TensorProto_FLOAT, spec.Dims))
	}
	content := network.Must(proto.Marshal(&protos.ModelProto{OpsetImport: r.model.OpsetImport, Graph: g}))
	m.converter = network.Must(parser.Parse(content))
	m.converter.DisableFusion() // the backend does its own
	return m
}

// valueInfo declares a tensor. A negative size is left open.
func valueInfo(name string, elements protos.TensorProto_DataType, dims []int) *protos.ValueInfoProto {
	shape := &protos.TensorShapeProto{}
	for _, size := range dims {
		dim := &protos.TensorShapeProto_Dimension{}
		if size >= 0 {
			dim.Value = &protos.TensorShapeProto_Dimension_DimValue{DimValue: int64(size)}
		}
		shape.Dim = append(shape.Dim, dim)
	}
	tensor := &protos.TypeProto_Tensor{ElemType: int32(elements), Shape: shape}
	return &protos.ValueInfoProto{Name: name, Type: &protos.TypeProto{Value: &protos.TypeProto_TensorType{TensorType: tensor}}}
}

// Features maps [batch, height, width, channels] images to [batch, features]. A feature map is averaged over its
// positions, and a sequence over its tokens. It fails as GoMLX does, by panicking with an error.
func (m *Model) Features(s network.Scope, images *network.Node) *network.Node {
	var y *network.Node
	if err := catch(func() { y = graph.ConvertDType(m.value(s, images), dtypes.Float32) }); err != nil {
		panic(err)
	}
	batch, dims := images.Shape().Dim(0), y.Shape().Dimensions
	switch {
	case len(dims) < 2 || len(dims) > 4 || dims[0] != batch || y.Shape().Size() < 2*batch:
		fail("for %d image(s) its value %q has shape %v, which is no vector for each; name another with --onnx-output", batch, m.output, dims)
	case len(dims) == 2 || y.Shape().Size() == batch*slices.Max(dims[1:]):
		return graph.Reshape(y, batch, -1)
	case len(dims) == 3:
		return graph.ReduceMean(y, 1)
	case m.channelsLast:
		return graph.ReduceMean(y, 1, 2)
	}
	return graph.ReduceMean(y, 2, 3)
}

func (m *Model) value(s network.Scope, images *network.Node) *network.Node {
	if !m.images.channelsLast {
		images = graph.TransposeAllAxes(images, 0, 3, 1, 2)
	}
	if m.images.Bytes {
		images = graph.ConvertDType(graph.ClipScalar(graph.Round(images), 0, 255), dtypes.Uint8)
	}
	inputs := map[string]*network.Node{m.images.name: images}
	for _, spec := range m.specs {
		inputs[spec.Name] = s.Weight(spec)
	}
	m.converting.Lock()
	defer m.converting.Unlock()
	return m.converter.CallGraph(nil, images.Graph(), inputs, m.output)[0]
}

// shapeOf builds the nodes so far, without their weights, to learn the shape of a value.
func (r *rewriter) shapeOf(value string) (dims []int) {
	if weight, ok := r.weights[value]; ok {
		return weight.Dims
	}
	m, in := r.handOver(value), r.Images
	network.Must(network.Declare(network.Must(device.CPU()), func(s network.Scope, inputs []*network.Node) []*network.Node {
		dims = m.value(s, inputs[0]).Shape().Dimensions
		return nil
	}, []network.Array{{Dims: []int{max(in.Batch, 1), in.Height, in.Width, in.Channels}}}))
	return dims
}

// refusal is a fault that this package found, and has put in a user's words.
type refusal struct{ error }

func fail(format string, args ...any) { panic(refusal{fmt.Errorf(format, args...)}) }

// catch returns as a short error whatever f panics with. A file can make the converter fail in any way.
func catch(f func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case refusal:
			err = cause
		default:
			line, _, _ := strings.Cut(fmt.Sprint(cause), "\n")
			err = fmt.Errorf("its graph is damaged or not supported (%.240s); check it with onnx.checker, or name an earlier value with --onnx-output", line)
		}
	}()
	f()
	return nil
}
