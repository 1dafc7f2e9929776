package diffusion_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hyperspherediff/hsdiff/diffusion"
	"github.com/hyperspherediff/hsdiff/sphere"
)

// variant is a sampler on a process, at its default steps.
type variant struct {
	name    string
	sampler func(oracle) diffusion.Sampler
	process diffusion.Process
	steps   int
}

func plain(sampler diffusion.Sampler) func(oracle) diffusion.Sampler {
	return func(oracle) diffusion.Sampler { return sampler }
}

func (v variant) oracle(dim int) oracle {
	if v.process == (diffusion.Hybrid{}) {
		return newOracle(dim).withLength()
	}
	return newOracle(dim)
}

var freeVariants = []variant{
	{"flow", plain(diffusion.Flow), diffusion.VMF{}, diffusion.FlowSteps},
	{"flow/hybrid", plain(diffusion.Flow), diffusion.Hybrid{}, diffusion.FlowSteps},
	{"flow/gaussian", plain(diffusion.Flow), diffusion.Gaussian{}, diffusion.FlowSteps},
	{"vmf", plain(diffusion.ScoreChain), diffusion.VMF{}, diffusion.ChainSteps},
	{"angular/hybrid", plain(diffusion.RotationChain), diffusion.Hybrid{}, diffusion.ChainSteps},
	{"ancestral/gaussian", plain(diffusion.Ancestral), diffusion.Gaussian{}, diffusion.ChainSteps},
	{"ancestral/brownian", plain(diffusion.Ancestral), diffusion.Brownian{}, diffusion.BrownianSteps},
}

var allVariants = append(slices.Clone(freeVariants),
	variant{"cone", func(o oracle) diffusion.Sampler { return o.truncation(0.99).Sample }, diffusion.VMF{}, diffusion.ChainSteps},
	variant{"cone/narrow", func(o oracle) diffusion.Sampler { return o.truncation(0.5).Sample }, diffusion.Hybrid{}, diffusion.ChainSteps},
)

// knownCone stands in for heads that have learned it.
type knownCone diffusion.Cone

func (k knownCone) Predict(dst []diffusion.Cone, _ []diffusion.Observation) error {
	for i := range dst {
		copy(dst[i].Axis, k.Axis)
		dst[i].Radius = k.Radius
	}
	return nil
}

func (k knownCone) holds(row []float64) bool {
	return sphere.Angle(row[:len(k.Axis)], k.Axis) <= k.Radius
}

// truncation gives the cone around the mixture's mean that holds the given share of it.
func (o oracle) truncation(coverage float64) diffusion.Truncation {
	axis := slices.Clone(o.centre[:o.dim])
	sphere.Normalize(axis)
	var angles []float64
	for _, row := range o.draw(oracleSamples, nil) {
		angles = append(angles, sphere.Angle(row[:o.dim], axis))
	}
	slices.Sort(angles)
	return diffusion.Truncation{Heads: knownCone{axis, stat.Quantile(coverage, stat.Empirical, angles, nil)}, Coverage: coverage, Beta: 4}
}

func TestSamplersMatchTheOracle(t *testing.T) {
	for _, v := range freeVariants {
		for _, dim := range oracleDims {
			t.Run(fmt.Sprintf("%s/d=%d", v.name, dim), func(t *testing.T) {
				t.Parallel()
				o := v.oracle(dim)
				o.check(t, o.sample(t, v.sampler(o), v.process, v.steps, oracleSamples), nil)
			})
		}
	}
}

func TestConeMatchesTheOracleWithinItsCone(t *testing.T) {
	for _, coverage := range []float64{0.99, 0.8} {
		for _, dim := range oracleDims {
			t.Run(fmt.Sprintf("coverage=%v/d=%d", coverage, dim), func(t *testing.T) {
				t.Parallel()
				o := newOracle(dim)
				truncation := o.truncation(coverage)
				holds := truncation.Heads.(knownCone).holds
				rows := o.sample(t, truncation.Sample, diffusion.VMF{}, diffusion.ChainSteps, oracleSamples)
				if outside := slices.IndexFunc(rows, func(row []float64) bool { return !holds(row) }); outside >= 0 {
					t.Errorf("sample %d lies outside the cone", outside)
				}
				o.check(t, rows, holds)
			})
		}
	}
}

// This carries the oracle test of either chain over to the other's process.
func TestRotationIsTheScoreStep(t *testing.T) {
	for _, v := range freeVariants[:2] {
		for _, dim := range oracleDims {
			o := v.oracle(dim)
			turned := o.sample(t, diffusion.RotationChain, v.process, diffusion.ChainSteps, 20)
			for r, row := range o.sample(t, diffusion.ScoreChain, v.process, diffusion.ChainSteps, 20) {
				near(t, "the distance between the two samples", floats.Distance(row, turned[r], 2), 0, 1e-9)
			}
		}
	}
}

func TestARowDoesNotDependOnItsBatch(t *testing.T) {
	for _, v := range allVariants {
		o := v.oracle(16)
		all := o.sample(t, v.sampler(o), v.process, 12, 9)
		for r, want := range all {
			if got, _ := v.sampler(o)(o.job(v.process, 12, r, 1)); !slices.Equal(got[0], want) {
				t.Errorf("%s: row %d differs when it is drawn alone", v.name, r)
			}
		}
	}
}

func TestWatchSeesEveryStepAndTheSamples(t *testing.T) {
	for _, v := range allVariants {
		for _, steps := range []int{1, 5} {
			o := v.oracle(16)
			job := o.job(v.process, steps, 0, 8)
			var seen [][]float64
			job.Watch = func(rows [][]float64) { seen = append(seen, slices.Concat(rows...)) }
			rows, err := v.sampler(o)(job)
			if err != nil || len(seen) != steps+1 || !slices.Equal(seen[steps], slices.Concat(rows...)) {
				t.Errorf("%s: %d steps showed %d frames, or did not end on the samples (error %v)", v.name, steps, len(seen), err)
			}
		}
	}
}

// meanCosineOf returns the mean cosine of a few samples to the nearest mean, after a change to the job.
func (o oracle) meanCosineOf(t *testing.T, sampler diffusion.Sampler, job diffusion.Job) float64 {
	t.Helper()
	rows, err := sampler(job)
	if err != nil {
		t.Fatal(err)
	}
	return stat.Mean(o.summarise(rows).cosines, nil)
}

func TestKappaScaleTightensAndWidens(t *testing.T) {
	for _, v := range allVariants {
		o := v.oracle(32)
		var cosines []float64
		for _, scale := range []float64{0.7, 1, 1.5} {
			job := o.job(v.process, min(v.steps, 64), 0, 100)
			job.KappaScale = scale
			cosines = append(cosines, o.meanCosineOf(t, v.sampler(o), job))
		}
		if !(cosines[0] < cosines[1] && cosines[1] < cosines[2]) {
			t.Errorf("%s: the mean cosines at κ scales 0.7, 1 and 1.5 are %.3f, and should rise", v.name, cosines)
		}
	}
}

func TestAdaptiveConcentrationLoosensSteps(t *testing.T) {
	o := newOracle(32)
	cosine := func(beta, kappaMax float64) float64 {
		truncation := o.truncation(0.99)
		truncation.Beta, truncation.KappaMax = beta, kappaMax
		return o.meanCosineOf(t, truncation.Sample, o.job(diffusion.VMF{}, 64, 0, 200))
	}
	if usual, gentle, capped := cosine(4, 0), cosine(0.05, 0), cosine(4, 1000); !(max(gentle, capped) < usual-0.02) {
		t.Errorf("the mean cosine is %.3f, and should be lower with a small β (%.3f) or κ_max (%.3f)", usual, gentle, capped)
	}
}

// denoiserFunc makes a Denoiser of a function.
type denoiserFunc func(dst [][]float64, noisy []diffusion.Observation) error

func (f denoiserFunc) Denoise(dst [][]float64, noisy []diffusion.Observation) error {
	return f(dst, noisy)
}

func TestAFailingDenoiserEndsEverySampler(t *testing.T) {
	failure := errors.New("failed")
	for _, v := range allVariants {
		o := v.oracle(8)
		job := o.job(v.process, 4, 0, 2)
		job.Denoiser = denoiserFunc(func([][]float64, []diffusion.Observation) error { return failure })
		if _, err := v.sampler(o)(job); !errors.Is(err, failure) {
			t.Errorf("%s: the error is %v", v.name, err)
		}
		job.Denoiser = denoiserFunc(func(dst [][]float64, _ []diffusion.Observation) error {
			for _, row := range dst {
				floats.AddConst(math.NaN(), row)
			}
			return nil
		})
		if rows, err := v.sampler(o)(job); err != nil || !floats.HasNaN(rows[0]) {
			t.Errorf("%s: estimates of NaN gave %v and the error %v", v.name, rows, err)
		}
	}
}
