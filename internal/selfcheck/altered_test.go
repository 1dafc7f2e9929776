package selfcheck

import (
	"github.com/gomlx/compute"

	"github.com/hyperspherediff/hsdiff/internal/device"
	"github.com/hyperspherediff/hsdiff/internal/network"
)

// change replaces an operand of the operation "dot", "conv" or "conv gradient".
type change func(f compute.Function, operation string, operand compute.Value) compute.Value

// altered is the CPU backend with a change.
type altered struct {
	compute.Backend
	change change
}

type alteredBuilder struct {
	compute.Builder
	backend *altered
}

type alteredFunction struct {
	compute.Function
	change change
}

func alter(c change) compute.Backend { return &altered{network.Must(device.CPU()), c} }

func (a *altered) Builder(name string) compute.Builder {
	return &alteredBuilder{a.Backend.Builder(name), a}
}

func (a *alteredBuilder) Main() compute.Function {
	return &alteredFunction{a.Builder.Main(), a.backend.change}
}

func (a *alteredFunction) DotGeneral(x compute.Value, xSum, xBatch []int, y compute.Value, ySum, yBatch []int, c compute.DotGeneralConfig) (compute.Value, error) {
	return a.Function.DotGeneral(a.change(a.Function, "dot", x), xSum, xBatch, a.change(a.Function, "dot", y), ySum, yBatch, c)
}

func (a *alteredFunction) ConvGeneral(x, y compute.Value, axes compute.ConvolveAxesConfig, strides []int, pads [][2]int, xGaps, yGaps []int, channelGroups, batchGroups int) (compute.Value, error) {
	operation := "conv"
	if axes.InputBatch != 0 {
		operation = "conv gradient"
	}
	return a.Function.ConvGeneral(a.change(a.Function, operation, x), a.change(a.Function, operation, y), axes, strides, pads, xGaps, yGaps, channelGroups, batchGroups)
}

// GoMLX wants each result to name the backend that made it.
type alteredExecutable struct {
	compute.Executable
	backend *altered
}

type alteredBuffer struct {
	compute.Buffer
	backend *altered
}

func (a alteredBuffer) Backend() compute.Backend { return a.backend }

func (a *alteredBuilder) Compile() (compute.Executable, error) {
	executable, err := a.Builder.Compile()
	return alteredExecutable{executable, a.backend}, err
}

func (a alteredExecutable) Execute(inputs []compute.Buffer, donate []bool, number compute.DeviceNum) ([]compute.Buffer, error) {
	for i, input := range inputs {
		if result, ok := input.(alteredBuffer); ok {
			inputs[i] = result.Buffer
		}
	}
	outputs, err := a.Executable.Execute(inputs, donate, number)
	for i, output := range outputs {
		outputs[i] = alteredBuffer{output, a.backend}
	}
	return outputs, err
}
