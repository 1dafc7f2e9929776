// Command vmf times one task of package vmf for bench/vmf.py, and prints the median seconds of a call.
package main

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/hyperspherediff/hsdiff/sphere"
	"github.com/hyperspherediff/hsdiff/vmf"
)

// The first calls pay for growing the heap, so the median needs a few more.
const minCalls = 5

func main() {
	name := flag.String("task", "draw", "draw, logpdf or fit")
	d := flag.Int("d", 3, "dimension")
	n := flag.Int("n", 1000, "rows")
	kappa := flag.Float64("kappa", 10, "concentration")
	budget := flag.Duration("time", 100*time.Millisecond, "how long to repeat the task")
	flag.Parse()

	src, mean := rand.NewPCG(1, 2), make([]float64, *d)
	sphere.Rand(mean, src)
	// As in SciPy, each task sets up its distribution and allocates its result.
	draw := func() *mat.Dense {
		x := mat.NewDense(*n, *d, nil)
		must(vmf.New(mean, *kappa, src)).RandRows(x)
		return x
	}
	x := draw()
	task, ok := map[string]func(){
		"draw": func() { draw() },
		"fit":  func() { must(vmf.Fit(x, nil, nil)) },
		"logpdf": func() {
			dist, logProb := must(vmf.New(mean, *kappa, nil)), make([]float64, *n)
			for i := range logProb {
				logProb[i] = dist.LogProb(x.RawRowView(i))
			}
		},
	}[*name]
	if !ok {
		log.Fatalf("unknown task %q", *name)
	}
	var times []time.Duration
	for start := time.Now(); len(times) < minCalls || time.Since(start) < *budget; {
		before := time.Now()
		task()
		times = append(times, time.Since(before))
	}
	slices.Sort(times)
	fmt.Println(times[len(times)/2].Seconds())
}

func must(dist *vmf.Dist, err error) *vmf.Dist {
	if err != nil {
		log.Fatal(err)
	}
	return dist
}
