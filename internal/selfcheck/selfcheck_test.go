package selfcheck

import (
	"math"
	"strings"
	"testing"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/gobackend"

	"github.com/hyperspherediff/hsdiff/internal/device"
	"github.com/hyperspherediff/hsdiff/internal/network"
)

// tf32 rounds to 10 bits after the point, as tensor cores do.
func tf32(f compute.Function, _ string, x compute.Value) compute.Value {
	bits := network.Must(f.Add(network.Must(f.Bitcast(x, dtypes.Uint32)), network.Must(f.Constant([]uint32{1 << 12}))))
	dropped := network.Must(f.Rem(bits, network.Must(f.Constant([]uint32{1 << 13}))))
	return network.Must(f.Bitcast(network.Must(f.Sub(bits, dropped)), dtypes.Float32))
}

func scaling(wrong string, factor float64) change {
	return func(f compute.Function, operation string, x compute.Value) compute.Value {
		if operation != wrong {
			return x
		}
		return network.Must(f.Mul(x, network.Must(f.Constant([]float32{float32(factor)}))))
	}
}

func TestAnotherBackendPassesAndSoDoesTF32WhereItIsUsed(t *testing.T) {
	if err := Check(device.Device{Exact: network.Must(gobackend.New("")), Fast: alter(tf32)}); err != nil {
		t.Error(err)
	}
}

func TestWrongBackendsFail(t *testing.T) {
	cpu := network.Must(device.CPU())
	for name, c := range map[string]struct {
		exact, fast compute.Backend
		want        string
	}{
		"products 1% off":       {alter(scaling("dot", 1.005)), cpu, "the MLP, the relative error of the output"},
		"convolutions give NaN": {alter(scaling("conv", math.NaN())), cpu, "the U-Net, the relative error of the output 0 of run 0 is NaN"},
		"only gradients wrong":  {cpu, alter(scaling("conv gradient", 1.05)), "the U-Net, the relative error of the gradient"},
		"TF32 everywhere":       {alter(tf32), cpu, "relative error"},
	} {
		if err := Check(device.Device{Exact: c.exact, Fast: c.fast}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}
