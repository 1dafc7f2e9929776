package vmf_test

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/hyperspherediff/hsdiff/sphere"
	"github.com/hyperspherediff/hsdiff/vmf"
)

// Draw from a distribution, and recover it from the draws.
func Example() {
	truth, err := vmf.New([]float64{0, 3, 4}, 50, rand.NewPCG(1, 2))
	if err != nil {
		log.Fatal(err)
	}
	x := mat.NewDense(100_000, truth.Dim(), nil)
	truth.RandRows(x)
	fit, err := vmf.Fit(x, nil, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("κ = %.0f, divergence %.3f\n", fit.Kappa(), vmf.KullbackLeibler(truth, fit))
	// Output: κ = 50, divergence 0.000
}

func ExampleConcentration() {
	for _, d := range []int{3, 128, 512} {
		fmt.Printf("d = %d: κ = %.1f\n", d, vmf.Concentration(d, math.Cos(math.Pi/4)))
	}
	// Output:
	// d = 3: κ = 3.4
	// d = 128: κ = 180.1
	// d = 512: κ = 723.1
}

func ExampleCoverageConcentration() {
	kappa := vmf.CoverageConcentration(128, math.Pi/4, 0.99)
	fmt.Printf("%.2f of the mass lies within %.0f°\n",
		math.Exp(vmf.LogConeMass(128, kappa, math.Pi/4)), vmf.ConeRadius(128, kappa, 0.99)*180/math.Pi)
	// Output: 0.99 of the mass lies within 45°
}

// The mean lies far outside the cone, so draws gather on the rim.
func ExampleRandTruncated() {
	mean, axis := []float64{0, 1, 0}, []float64{1, 0, 0}
	x := vmf.RandTruncated(nil, mean, 1e6, axis, 0.5, rand.NewPCG(1, 2))
	fmt.Printf("%.3f\n", sphere.Angle(x, axis))
	// Output: 0.500
}
