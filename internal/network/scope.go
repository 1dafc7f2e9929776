// Package network holds the neural networks, as GoMLX graphs that serve both training and sampling.
package network

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
)

// Node is a value in a graph.
type Node = graph.Node

// Weights holds a network's arrays by name.
type Weights map[string]Array

// Spec describes one weight array that a network asks for.
type Spec struct {
	Name string
	Dims []int
	// Spread is the standard deviation of the initial values.
	Spread float64
	// Hidden marks a map between two hidden layers, with the outputs on its last axis.
	Hidden bool
}

// Initial draws the weight's starting values. They depend on the seed and the name alone.
func (s Spec) Initial(seed uint64) Array {
	array := NewArray(s.Dims...)
	if s.Spread == 0 {
		return array
	}
	name := fnv.New64a()
	name.Write([]byte(s.Name))
	random := rand.New(rand.NewPCG(seed, name.Sum64()))
	for i := range array.Values {
		array.Values[i] = float32(s.Spread * random.NormFloat64())
	}
	return array
}

// Scope hands a network its weights, under a path that keeps their names apart.
type Scope struct {
	path   string
	supply func(Spec) *Node
}

// NewScope returns a scope that gets each weight from supply.
func NewScope(supply func(Spec) *Node) Scope { return Scope{supply: supply} }

// In returns the scope of a part of the network.
func (s Scope) In(format string, args ...any) Scope {
	return Scope{path: s.path + fmt.Sprintf(format, args...) + ".", supply: s.supply}
}

// Weight returns the node that holds the described array.
func (s Scope) Weight(spec Spec) *Node {
	spec.Name = s.path + spec.Name
	return s.supply(spec)
}

// Lookup returns the array that the spec describes.
func (w Weights) Lookup(spec Spec) (Array, error) {
	array, ok := w[spec.Name]
	if !ok {
		return Array{}, fmt.Errorf("weight %s is missing", spec.Name)
	}
	if !slices.Equal(array.Dims, spec.Dims) {
		return Array{}, fmt.Errorf("weight %s has shape %v, not %v", spec.Name, array.Dims, spec.Dims)
	}
	return array, nil
}
