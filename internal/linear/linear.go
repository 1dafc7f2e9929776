// Package linear is the simple classifier by which added rows are judged: softmax regression, and its scores.
package linear

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/device"
	"github.com/hyperspherediff/hsdiff/internal/kernel"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
	"github.com/hyperspherediff/hsdiff/internal/seeded"
	"github.com/hyperspherediff/hsdiff/internal/train"
)

const (
	batchSize = 128
	// Training shows each class about rowsShown times, within these numbers of steps.
	rowsShown, minSteps, maxSteps = 200, 300, 3000
	// penalty weighs the squared weights against the mean loss, for rows whose mean squared length is 1.
	penalty = 2e-4
)

// Classifier is a trained softmax regression on centred and scaled vectors.
type Classifier struct {
	mean    []float32
	scale   float32
	weights network.Array
}

// Fit trains on labelled vectors. With balanced set, every class weighs the same, whatever its size.
func Fit(ctx context.Context, data *dataset.Dataset, balanced bool, seed uint64) (*Classifier, error) {
	backend, err := device.Backend()
	if err != nil {
		return nil, err
	}
	c, classes := standardiser(data), len(data.Classes)
	all := rowset.All(data.Len())
	rowAt, members := seeded.Epochs(seed, 0, all), rowset.ByClass(data, all)
	if balanced {
		random := seeded.Stream(seed, 1, 0, 0)
		rowAt = func(position int) int { return members[position%classes][random.IntN(len(members[position%classes]))] }
	}
	rows, labels := network.NewArray(batchSize, data.Dim+1), network.NewArray(batchSize, 1)
	var state train.State
	err = train.Train(ctx, train.Task{
		Backend: backend, Optimiser: train.Optimiser{Adam: 1 / math.Sqrt(float64(data.Dim))}, Started: time.Now(),
		Budget: train.Budget{Steps: min(max(rowsShown*classes/batchSize, minSteps), maxSteps)},
		Loss: func(s network.Scope, in []*network.Node) []*network.Node {
			return []*network.Node{loss(s.Weight(network.Spec{Name: "weights", Dims: []int{data.Dim + 1, classes}}), in[0], in[1])}
		},
		Batch: func(step int) []network.Array {
			for i := range batchSize {
				row := rowAt(step*batchSize + i)
				c.prepare(rows.Row(i), data.Vector(row))
				labels.Values[i] = float32(data.Class(row))
			}
			return []network.Array{rows, labels}
		},
	}, &state)
	c.weights = state.Best["weights"]
	return c, err
}

func loss(weights, rows, labels *network.Node) *network.Node {
	logits := graph.DotGeneral(rows, []int{1}, nil, weights, []int{0}, nil)
	logits = graph.Sub(logits, graph.StopGradient(graph.ReduceAndKeep(logits, graph.ReduceMax, 1)))
	isTrue := graph.ConvertDType(graph.Equal(graph.Iota(logits.Graph(), logits.Shape(), 1), labels), logits.DType())
	entropy := graph.Sub(graph.Log(graph.ReduceSum(graph.Exp(logits), 1)), graph.ReduceSum(graph.Mul(logits, isTrue), 1))
	return graph.Add(graph.ReduceAllMean(entropy), graph.MulScalar(graph.ReduceAllSum(graph.Square(weights)), penalty/2))
}

func standardiser(data *dataset.Dataset) *Classifier {
	rows, mean, variance := float64(data.Len()), make([]float64, data.Dim), 0.0
	for i, value := range data.Vectors {
		mean[i%data.Dim] += float64(value) / rows
	}
	for i, value := range data.Vectors {
		offset := float64(value) - mean[i%data.Dim]
		variance += offset * offset / rows
	}
	c := &Classifier{scale: 1}
	if variance > 0 {
		c.scale = float32(1 / math.Sqrt(variance))
	}
	for _, value := range mean {
		c.mean = append(c.mean, float32(value))
	}
	return c
}

func (c *Classifier) prepare(dst, vector []float32) {
	for i, value := range vector {
		dst[i] = (value - c.mean[i]) * c.scale
	}
	dst[len(vector)] = 1 // whose weights are the biases
}

// Predict returns the likeliest class of each row.
func (c *Classifier) Predict(data *dataset.Dataset) []int32 {
	classes, predicted := c.weights.Dims[1], make([]int32, 0, data.Len())
	rows, logits := network.NewArray(batchSize, data.Dim+1), network.NewArray(batchSize, classes)
	for first := 0; first < data.Len(); first += batchSize {
		count := min(batchSize, data.Len()-first)
		for i := range count {
			c.prepare(rows.Row(i), data.Vector(first+i))
		}
		kernel.Gemm(false, false, count, classes, data.Dim+1, rows.Values, c.weights.Values, logits.Values)
		for i := range count {
			predicted = append(predicted, int32(max(slices.Index(logits.Row(i), slices.Max(logits.Row(i))), 0)))
		}
	}
	return predicted
}
