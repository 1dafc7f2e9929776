package diffusion_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hyperspherediff/hsdiff/diffusion"
	"github.com/hyperspherediff/hsdiff/internal/parallel"
	"github.com/hyperspherediff/hsdiff/vmf"
)

const oracleSamples = 4000

var (
	oracleDims    = []int{3, 128, 512}
	oracleWeights = [2]float64{0.75, 0.25}
	// In units of the scale, a component's length is normal around its entry here. The whole has mean 0 and spread 1.
	oracleLengths      = [2]float64{-0.4, 1.2}
	oracleLengthSpread = math.Sqrt(1 - 0.75*0.4*0.4 - 0.25*1.2*1.2)
)

// oracle is a mixture of two vMF laws, around the first two coordinate axes. Its denoiser is known exactly, so
// samplers and likelihoods can be tested with no training.
type oracle struct {
	dim          int
	kappa, scale float64
	centre       []float64 // one longer than dim if the rows have a length
}

func newOracle(dim int) oracle {
	meanCosine := 0.8
	if dim == 3 {
		meanCosine = 0.99
	}
	o := oracle{dim: dim, kappa: vmf.Concentration(dim, meanCosine), centre: make([]float64, dim)}
	floats.ScaleTo(o.centre[:2], meanCosine, oracleWeights[:])
	o.scale = math.Sqrt((1 - floats.Dot(o.centre, o.centre)) / float64(dim))
	return o
}

func (o oracle) withLength() oracle {
	o.centre = append(slices.Clone(o.centre), 0)
	return o
}

// Denoise gives Σ w_k A(‖η_k‖) η_k / ‖η_k‖, with η_k = κ_k μ_k + κ z and w_k ∝ π_k / C(‖η_k‖).
func (o oracle) Denoise(dst [][]float64, noisy []diffusion.Observation) error {
	parallel.For(parallel.Workers(), len(dst), func(_, i int) {
		if noisy[i].Point != nil {
			o.denoise(dst[i], noisy[i])
		}
	})
	return nil
}

func (o oracle) denoise(dst []float64, noisy diffusion.Observation) {
	point, v := noisy.Point[:o.dim], noisy.Variance
	squaredKappa := floats.Dot(point, point) / (v * v)
	var logWeights, gains, lengths [2]float64
	for k, weight := range oracleWeights {
		eta := math.Sqrt(squaredKappa + 2*o.kappa*point[k]/v + o.kappa*o.kappa)
		logWeights[k], gains[k] = math.Log(weight)-vmf.LogNormalizer(o.dim, eta), vmf.MeanCosine(o.dim, eta)/eta
		if len(dst) > o.dim {
			mean, spread := o.scale*oracleLengths[k], o.scale*oracleLengthSpread
			variance := spread * spread
			offset, total := noisy.Point[o.dim]-mean, variance+noisy.LengthVariance
			logWeights[k] -= offset * offset / (2 * total)
			lengths[k] = mean + offset*variance/total
		}
	}
	first := 1 / (1 + math.Exp(logWeights[1]-logWeights[0]))
	floats.ScaleTo(dst[:o.dim], (first*gains[0]+(1-first)*gains[1])/v, point)
	dst[0] += first * gains[0] * o.kappa
	dst[1] += (1 - first) * gains[1] * o.kappa
	if len(dst) > o.dim {
		dst[o.dim] = first*lengths[0] + (1-first)*lengths[1]
	}
}

// job describes the given number of rows, from the one numbered first on.
func (o oracle) job(process diffusion.Process, steps, first, rows int) diffusion.Job {
	job := diffusion.Job{Process: process, Denoiser: o, Scale: o.scale, Steps: steps, Centres: slices.Repeat([][]float64{o.centre}, rows)}
	for i := range rows {
		job.Streams = append(job.Streams, newStream(first+i))
	}
	return job
}

func newStream(seed int) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(seed)*0x9e3779b97f4a7c15, uint64(seed)*0xbf58476d1ce4e5b9+1))
}

// sample runs the sampler on batches that stay in cache.
func (o oracle) sample(t *testing.T, sampler diffusion.Sampler, process diffusion.Process, steps, count int) (rows [][]float64) {
	t.Helper()
	const batch = 100
	for len(rows) < count {
		more, err := sampler(o.job(process, steps, len(rows), min(batch, count-len(rows))))
		if err != nil {
			t.Fatal(err)
		}
		rows = append(rows, more...)
	}
	return rows
}

// draw returns exact draws that pass the filter, which may be nil.
func (o oracle) draw(count int, keep func(row []float64) bool) (rows [][]float64) {
	random := newStream(-1)
	for n := 0; len(rows) < count; n++ {
		k, mean, row := n%4/3, make([]float64, o.dim), make([]float64, len(o.centre))
		mean[k] = 1
		vmf.Rand(row[:o.dim], mean, o.kappa, random)
		if len(row) > o.dim {
			row[o.dim] = o.scale * (oracleLengths[k] + oracleLengthSpread*random.NormFloat64())
		}
		if keep == nil || keep(row) {
			rows = append(rows, row)
		}
	}
	return rows
}

// summary holds each row's cosine to the nearest mean, sorted, and each component's lengths in units of the scale.
type summary struct {
	cosines []float64
	lengths [2][]float64
	share   float64 // of the first component
}

func (o oracle) summarise(rows [][]float64) (s summary) {
	for _, row := range rows {
		k := floats.MaxIdx(row[:2])
		s.cosines = append(s.cosines, row[k]/floats.Norm(row[:o.dim], 2))
		s.share += float64(1-k) / float64(len(rows))
		if len(row) > o.dim {
			s.lengths[k] = append(s.lengths[k], row[o.dim]/o.scale)
		}
	}
	slices.Sort(s.cosines)
	return s
}

// check holds samples against five times as many exact draws that pass the filter.
func (o oracle) check(t *testing.T, rows [][]float64, keep func(row []float64) bool) {
	t.Helper()
	got, want := o.summarise(rows), o.summarise(o.draw(5*len(rows), keep))
	near(t, "the mean cosine", stat.Mean(got.cosines, nil), stat.Mean(want.cosines, nil), 0.005)
	near(t, "the spread over the true one", stat.StdDev(got.cosines, nil)/stat.StdDev(want.cosines, nil), 1, 0.1)
	near(t, "the first component's weight", got.share, want.share, 0.02)
	near(t, "the Kolmogorov-Smirnov distance", stat.KolmogorovSmirnov(got.cosines, nil, want.cosines, nil), 0, 0.05)
	for k, lengths := range got.lengths {
		if lengths != nil {
			near(t, "a component's mean length", stat.Mean(lengths, nil), oracleLengths[k], 0.1)
			near(t, "its spread over the true one", stat.StdDev(lengths, nil)/oracleLengthSpread, 1, 0.1)
		}
	}
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	t.Logf("%s: %.4f, want %.4f", what, got, want)
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.5g, want %.5g ± %g", what, got, want, tolerance)
	}
}
