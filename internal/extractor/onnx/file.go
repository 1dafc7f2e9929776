// Package onnx runs ONNX image models as GoMLX graphs. onnx-gomlx converts the operators; this package checks the
// file, and rewrites what that library lacks or would get wrong.
package onnx

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/gomlx/compute-onnx/support/protos"
	"google.golang.org/protobuf/proto"
)

const (
	// maxFileSize is the limit of protocol buffers.
	maxFileSize = 2 << 30
	// Before minOpset, operators broadcast by other rules.
	minOpset = 7
)

// Images describes a model's input. A zero is a size that the file leaves open.
type Images struct {
	Batch, Height, Width, Channels int
	// Bytes says that the model takes whole numbers from 0 to 255.
	Bytes bool
	// Scaled says that the graph starts by shifting or scaling the pixels.
	Scaled bool

	name         string
	channelsLast bool
}

// File is an ONNX model as it was read.
type File struct {
	Images Images

	model  *protos.ModelProto
	folder string
}

// Read parses a model that takes one batch of images.
func Read(path string) (*File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil, errNotONNX
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f, err := Parse(content)
	if err == nil {
		f.folder = filepath.Dir(path)
	}
	return f, err
}

var errNotONNX = errors.New("it is not an ONNX model, or it is cut short")

// Parse is Read for the content of a file, which must then hold all of its weights.
func Parse(content []byte) (f *File, err error) {
	f = &File{model: &protos.ModelProto{}}
	if proto.Unmarshal(content, f.model) != nil || len(f.model.GetGraph().GetOutput()) == 0 || len(f.model.OpsetImport) == 0 {
		return nil, errNotONNX
	}
	for _, opset := range f.model.OpsetImport {
		if isStandard(opset.Domain) && opset.Version < minOpset {
			return nil, fmt.Errorf("it has opset %d, and the oldest supported is %d; convert it with onnx.version_converter", opset.Version, minOpset)
		}
	}
	f.Images, err = describeInput(f.model.Graph)
	return f, err
}

func isStandard(domain string) bool { return domain == "" || domain == "ai.onnx" }

func describeInput(g *protos.GraphProto) (Images, error) {
	// Old files list their weights among the inputs.
	inputs := slices.DeleteFunc(slices.Clone(g.Input), func(input *protos.ValueInfoProto) bool {
		return slices.ContainsFunc(g.Initializer, func(t *protos.TensorProto) bool { return t.Name == input.Name })
	})
	if len(inputs) != 1 {
		return Images{}, fmt.Errorf("it has %d inputs; export it with one, the images", len(inputs))
	}
	tensor := inputs[0].GetType().GetTensorType()
	var dims []int
	for _, dim := range tensor.GetShape().GetDim() {
		dims = append(dims, int(max(dim.GetDimValue(), 0)))
	}
	images := Images{name: inputs[0].Name, Bytes: tensor.GetElemType() == int32(protos.TensorProto_UINT8)}
	if !images.Bytes && !isFloat(tensor.GetElemType()) {
		return Images{}, fmt.Errorf("its input %q holds %v, not floats or bytes", images.name, protos.TensorProto_DataType(tensor.GetElemType()))
	}
	hasChannels := func(axis int) bool { return len(dims) == 4 && (dims[axis] == 1 || dims[axis] == 3) }
	switch {
	case hasChannels(1):
		images.Channels, images.Height, images.Width = dims[1], dims[2], dims[3]
	case hasChannels(3):
		images.Height, images.Width, images.Channels, images.channelsLast = dims[1], dims[2], dims[3], true
	case len(dims) == 4 && dims[1] == 0 && dims[3] == 0: // as Hugging Face's exporter leaves it
		images.Channels = 3
	default:
		return Images{}, fmt.Errorf("its input %q has shape %v, and a batch of images has four axes, the second or the last of 1 or 3 channels", images.name, dims)
	}
	images.Batch, images.Scaled = dims[0], startsByScaling(g.Node, images.name)
	return images, nil
}

func startsByScaling(nodes []*node, pixels string) bool {
	for _, n := range nodes {
		if !slices.Contains(n.Input, pixels) || len(n.Output) == 0 {
			continue
		}
		switch n.OpType {
		case "Sub", "Mul", "Div":
			return true
		case "Identity", "Cast", "Transpose", "Resize":
			pixels = n.Output[0]
		}
	}
	return false
}

// findValue returns the value that a name stands for: itself, the output of a node, or with no name the first output.
func (f *File) findValue(name string) (string, error) {
	g := f.model.Graph
	if name == "" {
		return g.Output[0].Name, nil
	}
	var values []string
	ofNode := ""
	for _, node := range g.Node {
		if len(node.Output) > 0 && node.OpType != "Constant" {
			values = append(values, node.Output[0])
		}
		if slices.Contains(node.Output, name) {
			return name, nil
		}
		if node.Name == name && len(node.Output) > 0 {
			ofNode = node.Output[0]
		}
	}
	if ofNode == "" {
		return "", fmt.Errorf("its graph has no value %q for --onnx-output; the last ones are %q", name, values[max(len(values)-8, 0):])
	}
	return ofNode, nil
}
