package synthetic

import (
	"os"

	"github.com/gomlx/compute-onnx/support/protos"
	"google.golang.org/protobuf/proto"
)

// SaveONNX saves a model of colour images with the given side, whose features are the means of four bands of each channel.
func SaveONNX(path string, side int64) error {
	var shape protos.TensorShapeProto
	for _, size := range []int64{1, 3, side, side} {
		shape.Dim = append(shape.Dim, &protos.TensorShapeProto_Dimension{Value: &protos.TensorShapeProto_Dimension_DimValue{DimValue: size}})
	}
	band := []int64{side / 4, side}
	model := &protos.ModelProto{OpsetImport: []*protos.OperatorSetIdProto{{Version: 13}}, Graph: &protos.GraphProto{
		Input: []*protos.ValueInfoProto{{Name: "x", Type: &protos.TypeProto{Value: &protos.TypeProto_TensorType{
			TensorType: &protos.TypeProto_Tensor{ElemType: int32(protos.TensorProto_FLOAT), Shape: &shape},
		}}}},
		Node: []*protos.NodeProto{
			{OpType: "AveragePool", Input: []string{"x"}, Output: []string{"bands"}, Attribute: []*protos.AttributeProto{
				{Name: "kernel_shape", Type: protos.AttributeProto_INTS, Ints: band}, {Name: "strides", Type: protos.AttributeProto_INTS, Ints: band},
			}},
			{OpType: "Flatten", Input: []string{"bands"}, Output: []string{"y"}},
		},
		Output: []*protos.ValueInfoProto{{Name: "y"}},
	}}
	content, err := proto.Marshal(model)
	if err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o600)
}
