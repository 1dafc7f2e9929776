// Command networks is our side of bench/networks.py.
//
//	networks MODEL CASE
//
// It takes the network, optimiser and batch size of a model file, draws weights and a batch, and writes them to CASE
// with what it computes from them. Then it answers each line "train" or "sample" with the seconds that one such call takes.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/diffusion"
	"github.com/hyperspherediff/hsdiff/internal/device"
	"github.com/hyperspherediff/hsdiff/internal/gaussian"
	"github.com/hyperspherediff/hsdiff/internal/network"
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
	if len(os.Args) != 3 {
		log.Fatal("usage: networks MODEL CASE")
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
	d, backend := denoiser(r, arrays), network.Must(device.CPU())
	batch := drawBatch(d, r.Settings.BatchSize)
	inputs := batch[:len(d.NewBatch(1, false))]

	// Layers that start at zero would hide most of the network from the comparison.
	weights, hidden := network.Weights{}, []string{}
	for _, spec := range network.Must(network.Declare(backend, d.Denoise, inputs)) {
		spec.Spread = 0.5 / math.Sqrt(float64(network.Array{Dims: spec.Dims[:len(spec.Dims)-1]}.Shape().Size()))
		weights[spec.Name] = spec.Initial(1)
		arrays["weights/"+spec.Name] = weights[spec.Name]
		if spec.Hidden {
			hidden = append(hidden, spec.Name)
		}
	}
	metadata["hidden"] = strings.Join(hidden, " ")

	program := network.Must(network.Compile(backend, d.Denoise, weights, inputs))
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

// drawBatch returns rows near the class means, with noise of about their own size.
func drawBatch(d network.Denoiser, rows int) network.Batch {
	random, batch, g := rand.New(rand.NewPCG(1, 1)), d.NewBatch(rows, true), d.Gaussian
	near := func(centre []float64, variance float64) []float64 {
		row := slices.Clone(centre)
		for i := range row {
			row[i] += math.Sqrt(variance) * random.NormFloat64()
		}
		return row
	}
	for row := range rows {
		mean, centre := g.Mean(row%g.Classes()), make([]float64, g.Dim+1)
		for i, x := range mean {
			centre[i] = float64(x)
		}
		clean, noise := near(centre, g.Variance()), g.Variance()*math.Exp(random.NormFloat64())
		batch.SetCondition(row, network.Condition{Centre: centre, Code: g.Code(mean), Difficulty: &network.Difficulty{Quantile: random.Float64(), Gain: 0.5 + random.Float64()}})
		batch.SetClean(row, clean)
		batch.SetNoisy(row, diffusion.Observation{Point: near(clean, noise), Variance: noise, LengthVariance: noise})
	}
	return batch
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
