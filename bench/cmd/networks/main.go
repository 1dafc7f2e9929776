// Command networks is our side of bench/networks.py.
//
//	networks MODEL CASE DEVICE
//
// It takes the network, optimiser and batch size of a model file, draws weights and a batch, and writes them to CASE
// with what it computes from them. Then it answers each line "train" or "sample" with the seconds that one such call takes.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/device"
	"github.com/hyperspherediff/hsdiff/internal/gaussian"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/selfcheck"
	"github.com/hyperspherediff/hsdiff/internal/train"
	"github.com/hyperspherediff/hsdiff/internal/weightfile"
)

const (
	roundTime    = 300 * time.Millisecond
	checkedSteps = 3
)

// record is what the benchmark needs of a model file's metadata.
type record struct {
	Layout   dataset.Layout
	Settings struct {
		Network   network.Shape
		BatchSize int `json:"batch_size"`
		Optimiser train.Optimiser
	}
	Encoding struct {
		LengthSpread float64 `json:"length_spread"`
	}
}

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: networks MODEL CASE DEVICE")
	}
	if _, err := hsdiff.UseDevice(os.Args[3]); err != nil {
		log.Fatal(err)
	}
	if err := network.Catch(func() { serve(os.Args[1], os.Args[2]) }); err != nil {
		log.Fatal(err)
	}
}

func serve(modelPath, casePath string) {
	arrays, metadata, err := weightfile.Read(modelPath)
	network.Must(0, err)
	var r record
	network.Must(0, json.Unmarshal([]byte(metadata["hsdiff_model"]), &r))
	d, place := denoiser(r, arrays), network.Must(device.Current())
	batch := selfcheck.RandomBatch(d, r.Settings.BatchSize, 0)
	inputs := batch[:len(d.NewBatch(1, false))]

	specs := network.Must(network.Declare(place.Exact, d.Denoise, inputs))
	weights, hidden := selfcheck.RandomWeights(specs), []string{}
	for _, spec := range specs {
		arrays["weights/"+spec.Name] = weights[spec.Name]
		if spec.Hidden {
			hidden = append(hidden, spec.Name)
		}
	}
	metadata["hidden"] = strings.Join(hidden, " ")

	program := network.Must(network.Compile(place.Exact, d.Denoise, weights, inputs))
	backend := r.Settings.Optimiser.Backend(place.Exact, place.Fast)
	stepper, step := train.NewStepper(backend, d.Loss, batch, r.Settings.Optimiser, &train.State{Best: weights}, 1), 0
	advance := func() float64 { step++; return stepper.Step(batch, step, 1) }
	losses := network.NewArray(checkedSteps)
	for i := range losses.Values {
		losses.Values[i] = float32(advance())
	}
	arrays["losses"], arrays["denoised"] = losses, network.Must(program.Run(inputs))[0]
	for i, array := range batch {
		arrays[fmt.Sprint("batch/", i)] = array
	}
	file := network.Must(os.Create(casePath))
	network.Must(0, weightfile.Write(file, arrays, metadata))
	network.Must(0, file.Close())

	calls := map[string]func(){"train": func() { advance() }, "sample": func() { network.Must(program.Run(inputs)) }}
	fmt.Println("ready")
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		fmt.Println(medianSeconds(calls[lines.Text()]))
	}
}

func denoiser(r record, arrays network.Weights) network.Denoiser {
	values := func(name string) []float32 { return arrays["gaussian/"+name].Values }
	d := network.Denoiser{Shape: r.Settings.Network, LengthSpread: r.Encoding.LengthSpread, Gaussian: &gaussian.Model{
		Dim: r.Layout.Dim, Means: values("means"), Basis: values("basis"), CodeBasis: values("code_basis"),
		Within: values("within"), Total: values("total"),
	}}
	if r.Layout.IsImages() {
		d.Image = []int{r.Layout.Height, r.Layout.Width, r.Layout.Channels}
	}
	return d
}

func medianSeconds(call func()) float64 {
	var times []float64
	for start := time.Now(); len(times) < 3 || time.Since(start) < roundTime; {
		before := time.Now()
		call()
		times = append(times, time.Since(before).Seconds())
	}
	slices.Sort(times)
	return times[len(times)/2]
}
