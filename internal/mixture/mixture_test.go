package mixture_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/internal/mixture"
	"github.com/hyperspherediff/hsdiff/sphere"
	"github.com/hyperspherediff/hsdiff/vmf"
)

func mustOpen(t *testing.T, p mixture.Parameters, dim, classes int) *mixture.Model {
	t.Helper()
	m, err := mixture.New(p, dim, classes)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// On a circle the posterior mean and the total mass are plain sums over angles.
func TestDenoiserAndDensityMatchQuadrature(t *testing.T) {
	const angles = 20000
	m := mustOpen(t, mixture.Parameters{
		Centres: []float32{1, 0, 0.6, 0.8, 1, 0}, Kappas: []float32{2, 300, 1e5}, Weights: []float32{0.5, 0, 0.5, 0.2, 0.5, 0.3},
	}, 2, 1)
	for class := range 2 {
		for _, variance := range []float64{10, 0.1, 1e-3, 1e-5} {
			point := []float64{math.Cos(0.004), math.Sin(0.004)}
			got, want := make([]float64, 2), make([]float64, 2)
			var mass, evidence float64
			for i := range angles {
				sin, cos := math.Sincos(2 * math.Pi * float64(i) / angles)
				x := []float64{cos, sin}
				density := math.Exp(m.LogDensity(x, class))
				weight := density * math.Exp((floats.Dot(x, point)-1)/variance)
				mass, evidence = mass+density*2*math.Pi/angles, evidence+weight
				floats.AddScaled(want, weight, x)
			}
			floats.Scale(1/evidence, want)
			if m.Denoise(got, point, variance, class); !(floats.Distance(got, want, 2) < 1e-4*math.Sqrt(variance)) || !(math.Abs(mass-1) < 1e-6) {
				t.Errorf("class %d, variance %v: the estimate is %v, want %v; the mass is %v", class, variance, got, want, mass)
			}
		}
	}
}

func TestDrawsFollowTheWeightsAndWidths(t *testing.T) {
	const draws = 4000
	p := mixture.Parameters{Centres: []float32{1, 0, 0, 0, 1, 0, -1, 0, 0}, Kappas: []float32{100, 1, 1e4}, Weights: []float32{0.25, 0, 0.75, 0, 1, 0}}
	m, random := mustOpen(t, p, 3, 1), rand.New(rand.NewPCG(1, 0))
	var count, gaps float64
	for range draws {
		if x := m.Rand(make([]float64, 3), 0, random); x[0] > 0 {
			count, gaps = count+1, gaps+1-x[0]
		}
	}
	if !(math.Abs(count/draws-0.25) < 0.02 && math.Abs(100*gaps/count-1) < 0.1) {
		t.Errorf("the first component has %.3f of the draws, with κ = %.1f; want 0.25 and 100", count/draws, count/gaps)
	}
}

// With one component the posterior is a vMF law.
func TestDenoiserInEveryDimension(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for dim := 2; dim <= mixture.MaxDim; dim++ {
		for range 50 {
			kappa, variance := float32(math.Pow(10, 8*random.Float64()-1)), math.Pow(10, 1-9*random.Float64())
			point, got := make([]float64, dim), make([]float64, dim)
			sphere.Rand(point, random)
			p := mixture.Parameters{Centres: append([]float32{1}, make([]float32, dim-1)...), Kappas: []float32{kappa}, Weights: []float32{1, 1}}
			mustOpen(t, p, dim, 1).Denoise(got, point, variance, 0)
			want := floats.ScaleTo(make([]float64, dim), 1/variance, point)
			want[0] += float64(kappa)
			floats.Scale(vmf.MeanCosine(dim, sphere.Normalize(want)), want)
			if !(floats.Distance(got, want, 2) < 1e-4*math.Sqrt(variance)) {
				t.Fatalf("d = %d, κ = %v, variance %v: the estimate is %v, want %v", dim, kappa, variance, got, want)
			}
		}
	}
}

// clumps draws rows from twenty vMF laws, ten for each of two classes, and returns their mean log density.
func clumps(seed uint64, dim, count int, kappa float64) (rows []mixture.Row, logDensity float64) {
	random, means := rand.New(rand.NewPCG(0, 0)), make([][]float64, 20)
	for k := range means {
		means[k] = make([]float64, dim)
		sphere.Rand(means[k], random)
	}
	random = rand.New(rand.NewPCG(seed, 1))
	for range count {
		k := random.IntN(len(means))
		row, terms := mixture.Row{Direction: vmf.Rand(nil, means[k], kappa, random), Class: k / 10}, []float64(nil)
		for _, mean := range means[10*row.Class:][:10] {
			terms = append(terms, vmf.LogNormalizer(dim, kappa)+kappa*floats.Dot(mean, row.Direction)-math.Log(10))
		}
		rows, logDensity = append(rows, row), logDensity+floats.LogSumExp(terms)/float64(count)
	}
	return rows, logDensity
}

func fit(rows []mixture.Row) mixture.Parameters {
	data := mixture.Data{Trained: rows[200:], HeldOut: rows[:200], Classes: 2, Scale: 0.5}
	return mixture.Fit(data, rand.New(rand.NewPCG(2, 0)), func() bool { return false })
}

func TestFitFindsASharpLaw(t *testing.T) {
	for _, dim := range []int{2, 3, 7} {
		rows, _ := clumps(1, dim, 2000, 1e4)
		m := mustOpen(t, fit(rows), dim, 2)
		unseen, shortfall := clumps(2, dim, 1000, 1e4)
		for _, row := range unseen {
			shortfall -= m.LogDensity(row.Direction, row.Class) / float64(len(unseen))
		}
		if !(math.Abs(shortfall) < 0.05*float64(dim)) || !(m.Detail() > 0.001 && m.Detail() < 0.012) {
			t.Errorf("d = %d: the fit is %.3f nats short, and its detail is %.4f for a true 0.01", dim, shortfall, m.Detail())
		}
	}
}

func TestFitLeavesASmoothLaw(t *testing.T) {
	if rows, _ := clumps(1, 3, 2000, 20); len(fit(rows).Kappas) > 0 {
		t.Error("clumps 0.2 wide got a mixture")
	}
}

func TestFitIsTheSameOnAnyThreads(t *testing.T) {
	rows, _ := clumps(1, 3, 600, 1e4)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	alone := fit(rows)
	runtime.GOMAXPROCS(3)
	if len(alone.Kappas) == 0 || !reflect.DeepEqual(alone, fit(rows)) {
		t.Error("the fits differ, or are empty")
	}
}

func TestNoComponentSitsOnALoneRow(t *testing.T) {
	rows, _ := clumps(1, 3, 900, 1e4)
	lone, _ := clumps(3, 3, 20, 1)
	p := fit(slices.Concat(rows, lone))
	for k, kappa := range p.Kappas {
		centre := []float64{float64(p.Centres[3*k]), float64(p.Centres[3*k+1]), float64(p.Centres[3*k+2])}
		for _, row := range lone {
			if sphere.Angle(centre, row.Direction) < 1e-3 {
				t.Errorf("a component with κ = %v is at a row that has no neighbours", kappa)
			}
		}
	}
}

func TestFitTakesRowsThatAreAllRepeats(t *testing.T) {
	few, _ := clumps(1, 3, 8, 1e4)
	m := mustOpen(t, fit(slices.Repeat(few, 60)), 3, 2)
	if value := m.LogDensity([]float64{0, 0, 1}, 2); !(value > -20) {
		t.Errorf("the log density far from the rows is %v", value)
	}
}

func TestNewRefusesDamage(t *testing.T) {
	for name, p := range map[string]mixture.Parameters{
		"short centres":   {Centres: []float32{1}, Kappas: []float32{1}, Weights: []float32{1, 1}},
		"long centre":     {Centres: []float32{1, 1}, Kappas: []float32{1}, Weights: []float32{1, 1}},
		"negative κ":      {Centres: []float32{1, 0}, Kappas: []float32{-1}, Weights: []float32{1, 1}},
		"huge κ":          {Centres: []float32{1, 0}, Kappas: []float32{1e30}, Weights: []float32{1, 1}},
		"missing class":   {Centres: []float32{1, 0}, Kappas: []float32{1}, Weights: []float32{1}},
		"weights of zero": {Centres: []float32{1, 0}, Kappas: []float32{1}, Weights: []float32{1, 0}},
	} {
		if _, err := mixture.New(p, 2, 1); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}
