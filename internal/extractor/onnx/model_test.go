package onnx

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gomlx/compute-onnx/support/protos"

	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/rawbytes"
)

func TestRewrittenOperators(t *testing.T) {
	one := func(name string, value float32) *protos.TensorProto {
		return named(name, floatTensor([]float32{value}, 1))
	}
	branch := func(n *node) *protos.GraphProto {
		return &protos.GraphProto{Node: []*node{n}, Output: []*protos.ValueInfoProto{{Name: "inner"}}}
	}
	for name, c := range map[string]struct {
		nodes []*node
		want  []float32
	}{
		"PRelu":         {[]*node{op("PRelu", in("x", "two"), "h", nil)}, []float32{-8, -2, 2, 8}},
		"Dropout":       {[]*node{op("Dropout", in("x"), "h", attributes{"ratio": 0.5})}, square.Values},
		"Sum":           {[]*node{op("Sum", in("x", "two", "x"), "h", nil)}, []float32{-6, 0, 6, 18}},
		"old Clip":      {[]*node{op("Clip", in("x"), "h", attributes{"min": 0.0, "max": 6.0})}, []float32{0, 0, 2, 6}},
		"old half Clip": {[]*node{op("Clip", in("x"), "h", attributes{"max": 1.0})}, []float32{-4, -1, 1, 1}},
		"old Pad": {
			[]*node{op("Pad", in("x"), "h", attributes{"pads": []int{0, 0, 0, 1, 0, 0, 0, 0}, "value": 7.0})}, []float32{7, -4, -1, 7, 2, 8},
		},
		"momentum": {
			[]*node{op("BatchNormalization", in("x", "four", "two", "two", "four"), "h", attributes{"momentum": 0.99, "epsilon": 0.0})},
			[]float32{-10, -4, 2, 14},
		},
		"GlobalMaxPool": {[]*node{op("GlobalMaxPool", in("x"), "top", nil), op("Sub", in("top", "x"), "h", nil)}, []float32{12, 9, 6, 0}},
		"Cast to float16": {
			[]*node{op("Cast", in("x"), "half", attributes{"to": int(protos.TensorProto_FLOAT16)}), op("Mul", in("half", "two"), "h", nil)},
			[]float32{-8, -2, 4, 16},
		},
		"computed shape": {[]*node{
			op("Shape", in("x"), "shape", nil), op("Constant", nil, "first", attributes{"value_ints": []int{0}}),
			op("Gather", in("shape", "first"), "batch", nil), op("Constant", nil, "rest", attributes{"value_ints": []int{-1}}),
			op("Concat", in("batch", "rest"), "flat", attributes{"axis": 0}), op("Reshape", in("x", "flat"), "h", nil),
		}, square.Values},
		"branches": {[]*node{op("Less", in("two", "four"), "true", nil), op("If", in("true"), "h", attributes{
			"then_branch": branch(op("PRelu", in("x", "four"), "inner", nil)), "else_branch": branch(op("Neg", in("x"), "inner", nil)),
		})}, []float32{-16, -4, 2, 8}},
	} {
		t.Run(name, func(t *testing.T) { check(t, onSquare(c.nodes, one("two", 2), one("four", 4)), "", square, c.want...) })
	}
}

func external(entries ...string) *protos.TensorProto {
	t := floatTensor(nil, 2)
	for i := 0; i < len(entries); i += 2 {
		t.ExternalData = append(t.ExternalData, &protos.StringStringEntryProto{Key: entries[i], Value: entries[i+1]})
	}
	return t
}

func timesWeight(weight *protos.TensorProto) *protos.ModelProto {
	return onSquare([]*node{op("Mul", in("x", "w"), "h", nil)}, named("w", weight))
}

func TestEveryWayToStoreWeights(t *testing.T) {
	folder := t.TempDir()
	network.Must(0, os.WriteFile(filepath.Join(folder, "weights"), rawbytes.Of([]float32{9, 0.5, -2}), 0o600))
	of := func(elements protos.TensorProto_DataType, t *protos.TensorProto) *protos.TensorProto {
		t.DataType, t.Dims = int32(elements), []int64{2}
		return t
	}
	for name, weight := range map[string]*protos.TensorProto{
		"raw float32":         of(protos.TensorProto_FLOAT, &protos.TensorProto{RawData: rawbytes.Of([]float32{0.5, -2})}),
		"raw float16":         of(protos.TensorProto_FLOAT16, &protos.TensorProto{RawData: []byte{0, 0x38, 0, 0xc0}}),
		"float16 in integers": of(protos.TensorProto_FLOAT16, &protos.TensorProto{Int32Data: []int32{0x3800, 0xc000}}),
		"raw bfloat16":        of(protos.TensorProto_BFLOAT16, &protos.TensorProto{RawData: []byte{0, 0x3f, 0, 0xc0}}),
		"float64":             of(protos.TensorProto_DOUBLE, &protos.TensorProto{DoubleData: []float64{0.5, -2}}),
		"second file":         external("location", "weights", "offset", "4"),
	} {
		t.Run(name, func(t *testing.T) {
			got, err := runIn(folder, timesWeight(weight), "", square)
			expect(t, got, err, -2, 2, 1, -16)
		})
	}
}

func TestFeatureMapsAreAveragedInEitherLayout(t *testing.T) {
	images := network.Array{Dims: []int{1, 2, 1, 3}, Values: []float32{1, 2, 3, 5, 8, 13}}
	relu := []*node{op("Relu", in("x"), "y", nil)}
	check(t, newModel([]int{-1, 3, 2, 1}, relu), "", images, 3, 5, 8)
	check(t, newModel([]int{-1, 2, 1, 3}, relu), "", images, 3, 5, 8)

	bytes := newModel(nil, []*node{op("Cast", in("x"), "y", attributes{"to": int(protos.TensorProto_FLOAT)})})
	bytes.Graph.Input[0] = valueInfo("x", protos.TensorProto_UINT8, []int{1, 2, 1, 3})
	check(t, bytes, "", images, 3, 5, 8)
}

func TestAnEarlierValueSparesAnUnsupportedHead(t *testing.T) {
	model := newModel([]int{1, 1, 2, 2}, []*node{op("Flatten", in("x"), "flat", nil), op("Unheard", in("flat"), "y", nil)})
	check(t, model, "flat", square, square.Values...)
	check(t, model, "node of flat", square, square.Values...)
}

func TestFaultsAreShortErrors(t *testing.T) {
	relu := func(change func(*protos.ModelProto)) *protos.ModelProto {
		model := onSquare([]*node{op("Relu", in("x"), "h", nil)})
		change(model)
		return model
	}
	for want, model := range map[string]*protos.ModelProto{
		"not an ONNX model": {},
		"opset 6":           relu(func(m *protos.ModelProto) { m.OpsetImport[0].Version = 6 }),
		"2 inputs": relu(func(m *protos.ModelProto) {
			m.Graph.Input = append(m.Graph.Input, &protos.ValueInfoProto{Name: "mask"})
		}),
		"INT64":                  relu(func(m *protos.ModelProto) { m.Graph.Input[0] = valueInfo("x", protos.TensorProto_INT64, nil) }),
		"shape [1 4]":            newModel([]int{1, 4}, nil),
		`from "acme"`:            relu(func(m *protos.ModelProto) { m.Graph.Node[0].Domain = "acme" }),
		`"LRN"`:                  onSquare([]*node{op("LRN", in("x"), "h", nil)}),
		"cubic":                  onSquare([]*node{op("Resize", in("x"), "h", attributes{"mode": "cubic"})}),
		"no earlier node":        onSquare([]*node{op("Add", in("x", "h"), "h", nil)}),
		`gives "x" twice`:        onSquare([]*node{op("Relu", in("x"), "x", nil), op("Relu", in("x"), "h", nil)}),
		"damaged":                onSquare([]*node{op("Conv", nil, "h", nil)}),
		"no vector for each":     onSquare([]*node{op("GlobalAveragePool", in("x"), "h", nil)}),
		"does not hold":          timesWeight(floatTensor([]float32{1}, 2)),
		"shape [1099511627776]":  timesWeight(integerTensor([]int64{1}, 1<<40)),
		"outside its own folder": timesWeight(external("location", "../weights")),
		"keep the two files":     timesWeight(external("location", "weights")),
		"cut short; copy":        timesWeight(external("location", "model.onnx", "length", "99999999999")),
	} {
		_, err := runIn(t.TempDir(), model, "", square)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want one line with %q", err, want)
		}
	}
}
