package onnx

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gomlx/compute-onnx/support/protos"
	"google.golang.org/protobuf/proto"

	"github.com/hyperspherediff/hsdiff/internal/device"
	"github.com/hyperspherediff/hsdiff/internal/network"
)

type attributes = map[string]any

func op(kind string, inputs []string, output string, attrs attributes) *node {
	n := &node{Name: "node of " + output, OpType: kind, Input: inputs, Output: []string{output}}
	for name, value := range attrs {
		a := &protos.AttributeProto{Name: name}
		switch value := value.(type) {
		case int:
			a.Type, a.I = protos.AttributeProto_INT, int64(value)
		case float64:
			a.Type, a.F = protos.AttributeProto_FLOAT, float32(value)
		case string:
			a.Type, a.S = protos.AttributeProto_STRING, []byte(value)
		case []int:
			a.Type, a.Ints = protos.AttributeProto_INTS, convert[int64](value)
		case *protos.GraphProto:
			a.Type, a.G = protos.AttributeProto_GRAPH, value
		}
		n.Attribute = append(n.Attribute, a)
	}
	return n
}

func in(names ...string) []string { return names }

func named(name string, t *protos.TensorProto) *protos.TensorProto {
	t.Name = name
	return t
}

// newModel returns a model from x, of the given shape, to y.
func newModel(dims []int, nodes []*node, weights ...*protos.TensorProto) *protos.ModelProto {
	return &protos.ModelProto{
		OpsetImport: []*protos.OperatorSetIdProto{{Version: 13}},
		Graph: &protos.GraphProto{
			Node: nodes, Initializer: weights, Output: []*protos.ValueInfoProto{{Name: "y"}},
			Input: []*protos.ValueInfoProto{valueInfo("x", protos.TensorProto_FLOAT, dims)},
		},
	}
}

// runIn writes a model to the folder, and returns the features that it gives [batch, height, width, channels] images.
func runIn(folder string, model *protos.ModelProto, output string, images network.Array) (features []float32, err error) {
	path := filepath.Join(folder, "model.onnx")
	if err := os.WriteFile(path, network.Must(proto.Marshal(model)), 0o600); err != nil {
		return nil, err
	}
	file, err := Read(path)
	if err != nil {
		return nil, err
	}
	m, err := file.Import(output, images.Dims[1], images.Dims[2])
	if err != nil {
		return nil, err
	}
	program, err := network.Compile(network.Must(device.CPU()), func(s network.Scope, inputs []*network.Node) []*network.Node {
		return []*network.Node{m.Features(s, inputs[0])}
	}, m.Weights, []network.Array{images})
	if err != nil {
		return nil, err
	}
	defer program.Close()
	outputs, err := program.Run([]network.Array{images})
	if err != nil {
		return nil, err
	}
	return outputs[0].Values, nil
}

func expect(t interface {
	Helper()
	Fatalf(string, ...any)
}, got []float32, err error, want ...float32,
) {
	t.Helper()
	if err != nil || len(got) != len(want) {
		t.Fatalf("got %v, %v; want %v", got, err, want)
	}
	for i := range got {
		if !(max(got[i]-want[i], want[i]-got[i]) < 1e-4) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

// square is one grey image of 2×2 pixels.
var square = network.Array{Dims: []int{1, 2, 2, 1}, Values: []float32{-4, -1, 2, 8}}

// onSquare returns a model that flattens the value h, which the nodes compute from that image.
func onSquare(nodes []*node, weights ...*protos.TensorProto) *protos.ModelProto {
	return newModel([]int{1, 1, 2, 2}, append(nodes, op("Flatten", in("h"), "y", nil)), weights...)
}

func check(t *testing.T, model *protos.ModelProto, output string, images network.Array, want ...float32) {
	t.Helper()
	got, err := runIn(t.TempDir(), model, output, images)
	expect(t, got, err, want...)
}
