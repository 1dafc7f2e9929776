package onnx

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gomlx/compute-onnx/support/protos"

	"github.com/hyperspherediff/hsdiff/internal/network"
)

type node = protos.NodeProto

// rewriter copies a graph node by node, in a form that onnx-gomlx converts rightly. It fails by panicking.
type rewriter struct {
	*File
	nodes []*node
	// defined holds the names of the values so far.
	defined map[string]bool
	weights network.Weights
	specs   []network.Spec
	fresh   int
}

// needed returns the nodes that the wanted values depend on, and adds what they read to wanted. So a model's
// features can be had even if its head is not supported.
func needed(nodes []*node, wanted map[string]bool) []*node {
	var kept []*node
	for _, n := range slices.Backward(nodes) {
		if slices.ContainsFunc(n.Output, func(name string) bool { return name != "" && wanted[name] }) {
			kept = append(kept, n)
			addReads(n, wanted)
		}
	}
	slices.Reverse(kept)
	return kept
}

func addReads(n *node, wanted map[string]bool) {
	for _, name := range n.Input {
		wanted[name] = true
	}
	for _, a := range n.Attribute {
		for _, inner := range a.GetG().GetNode() {
			addReads(inner, wanted)
		}
		for _, output := range a.GetG().GetOutput() {
			wanted[output.Name] = true
		}
	}
}

func (r *rewriter) rewriteGraph(g *protos.GraphProto) {
	for _, tensor := range g.Initializer {
		r.define(tensor.Name)
		r.constant(tensor.Name, tensor)
	}
	g.Initializer = nil
	for _, n := range g.Node {
		if !isStandard(n.Domain) && n.Domain != "com.microsoft" {
			fail("its operator %q is from %q, which is not supported; export it with standard operators", n.OpType, n.Domain)
		}
		// The converter recurses without a check, so a cycle would end the program.
		for _, name := range n.Input {
			if !r.defined[name] {
				fail("its %q node reads %q, which no earlier node gives; check it with onnx.checker", n.OpType, name)
			}
		}
		for _, a := range n.Attribute {
			if a.G != nil {
				r.rewriteBranch(a.G)
			}
		}
		r.define(n.Output...)
		r.rewriteNode(n)
	}
}

// rewriteBranch rewrites the graph inside a node such as If, whose names are its own.
func (r *rewriter) rewriteBranch(g *protos.GraphProto) {
	nodes, defined := r.nodes, maps.Clone(r.defined)
	for _, input := range g.Input {
		r.define(input.Name)
	}
	r.rewriteGraph(g)
	for _, output := range g.Output {
		if !r.defined[output.Name] {
			fail("a branch of its graph returns %q, which no earlier node gives; check it with onnx.checker", output.Name)
		}
	}
	g.Node, g.ValueInfo = slices.Clone(r.nodes[len(nodes):]), nil
	r.nodes, r.defined = nodes, defined
}

func (r *rewriter) define(names ...string) {
	for _, name := range names {
		if name != "" && r.defined[name] {
			fail("its graph gives %q twice; check it with onnx.checker", name)
		}
		r.defined[name] = true
	}
}

// newName returns a name for a value that the file does not have.
func (r *rewriter) newName() string {
	r.fresh++
	name := fmt.Sprintf("hsdiff/rewritten/%d", r.fresh)
	r.define(name)
	return name
}

// emit adds a node that gives the named value, and returns that name.
func (r *rewriter) emit(output, op string, inputs ...string) string {
	r.nodes = append(r.nodes, &node{OpType: op, Input: inputs, Output: []string{output}})
	return output
}

// take removes an attribute from a node and returns it, or nil, whose getters give zeros.
func take(n *node, name string) *protos.AttributeProto {
	a := attribute(n, name)
	n.Attribute = slices.DeleteFunc(n.Attribute, func(other *protos.AttributeProto) bool { return other.Name == name })
	return a
}

func attribute(n *node, name string) *protos.AttributeProto {
	if i := slices.IndexFunc(n.Attribute, func(a *protos.AttributeProto) bool { return a.Name == name }); i >= 0 {
		return n.Attribute[i]
	}
	return nil
}

func setInts(n *node, name string, values []int64) {
	take(n, name)
	n.Attribute = append(n.Attribute, &protos.AttributeProto{Name: name, Type: protos.AttributeProto_INTS, Ints: values})
}
