package cone

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/sphere"
	"github.com/hyperspherediff/hsdiff/vmf"
)

func checkNear(t *testing.T, name string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v ± %.1e", name, got, want, tolerance)
	}
}

func mustFit(t *testing.T, rows Rows, classes int) *Cones {
	t.Helper()
	cones, err := Fit(rows, classes)
	if err != nil {
		t.Fatal(err)
	}
	return cones
}

// world is a set of vMF classes with random axes and mean cosines.
type world struct {
	axes   [][]float64
	kappas []float64
	rng    *rand.Rand
}

func newWorld(d, classes int, loosest, tightest float64) *world {
	w := &world{rng: rand.New(rand.NewPCG(1, 2))}
	for range classes {
		axis := make([]float64, d)
		sphere.Rand(axis, w.rng)
		w.axes = append(w.axes, axis)
		w.kappas = append(w.kappas, vmf.Concentration(d, loosest+(tightest-loosest)*w.rng.Float64()))
	}
	return w
}

// draw returns rows of varied length. Class k has sizes[k % len(sizes)] of them.
func (w *world) draw(sizes ...int) Rows {
	rows := Rows{Dim: len(w.axes[0])}
	for k, axis := range w.axes {
		for range sizes[k%len(sizes)] {
			length := math.Exp(3 * w.rng.NormFloat64())
			for _, v := range vmf.Rand(nil, axis, w.kappas[k], w.rng) {
				rows.Values = append(rows.Values, float32(length*v))
			}
			rows.Classes = append(rows.Classes, int32(k))
		}
	}
	return rows
}

// meanDirection is the plain way to find an axis: it adds up the rows that keep accepts.
func meanDirection(rows Rows, keep func(i int) bool) []float64 {
	sum := make([]float64, rows.Dim)
	for i := range rows.len() {
		if keep(i) {
			unit := make([]float64, rows.Dim)
			for j, v := range rows.row(i) {
				unit[j] = float64(v)
			}
			floats.AddScaled(sum, 1/floats.Norm(unit, 2), unit)
		}
	}
	sphere.Normalize(sum)
	return sum
}

func TestAxesAndAnglesMatchTheirDefinitions(t *testing.T) {
	for _, d := range []int{2, 3, 70} {
		rows := newWorld(d, 4, 0.3, 0.99).draw(2, 3, 9, 40)
		cones := mustFit(t, rows, 4)
		for i, class := range rows.Classes {
			axis := meanDirection(rows, func(j int) bool { return rows.Classes[j] == class })
			others := meanDirection(rows, func(j int) bool { return rows.Classes[j] == class && j != i })
			self := meanDirection(rows, func(j int) bool { return j == i })
			checkNear(t, "the error of the axis", sphere.Angle(cones.Axis(int(class)), axis), 0, 1e-14)
			checkNear(t, "the leave-one-out angle", cones.Angles()[i], sphere.Angle(self, others), 1e-10)
			checkNear(t, "the angle to the axis", cones.Angle(int(class), rows.row(i)), sphere.Angle(self, axis), 1e-10)
		}
	}
}

func TestQuantilesOfKnownAngles(t *testing.T) {
	// The held-out angles are 0.1, 0.2, … 2.4, so the k-th has coverage k / 25.
	heldOut := Rows{Dim: 2}
	for k := 1.0; k <= 24; k++ {
		heldOut.Values = append(heldOut.Values, float32(math.Cos(k/10)), float32(math.Sin(k/10)))
	}
	cones, err := mustFit(t, Rows{Dim: 2, Values: []float32{3, 0}}, 0).Calibrate(heldOut)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ angle, quantile, p float64 }{{0.15, 0.06, 0.96}, {1.25, 0.5, 0.52}, {2.375, 0.95, 0.08}} {
		checkNear(t, "the radius", cones.Radius(0, c.quantile), c.angle, 1e-6)
		checkNear(t, "the difficulty", cones.Difficulty(0, c.angle), c.quantile, 1e-6)
		checkNear(t, "the p-value", cones.PValue(0, c.angle), c.p, 1e-15)
	}
	for i, got := range cones.Difficulties() {
		checkNear(t, "a row's difficulty", got, float64(i+1)/25, 1e-15)
	}
	checkNear(t, "the largest angle", cones.MaxAngle(0), 2.4, 1e-6)
	checkNear(t, "the difficulty on the axis", cones.Difficulty(0, 0), 0, 0)
	checkNear(t, "the difficulty beyond the rim", cones.Difficulty(0, 3), 1, 0)
	checkNear(t, "the p-value beyond the rim", cones.PValue(0, 3), 0.04, 1e-15)
	if got := []float64{cones.Radius(0, 1.1), cones.Difficulty(0, math.NaN()), cones.PValue(0, math.NaN())}; floats.Count(math.IsNaN, got) != 3 {
		t.Errorf("arguments out of range give %v, want NaN", got)
	}
}

// Whatever the size of a class, and whether or not the classes are alike, new rows must fall in a cone as often
// as its coverage says.
func TestConesCoverNewRows(t *testing.T) {
	const classes = 1200
	for _, d := range []int{3, 128} {
		for _, cosines := range [][2]float64{{0.8, 0.8}, {0.7, 0.9}} {
			for _, sizes := range [][]int{{2}, {9}, {1, 2, 5, 40}} {
				w := newWorld(d, classes, cosines[0], cosines[1])
				fitted := mustFit(t, w.draw(sizes...), classes)
				calibrated, err := fitted.Calibrate(w.draw(1, 3, 0))
				if err != nil {
					t.Fatal(err)
				}
				fresh := w.draw(5)
				for _, cones := range []*Cones{fitted, calibrated} {
					for _, size := range sizes {
						name := fmt.Sprintf("in d = %d, at cosines %v, with %d rows among %v, the coverage", d, cosines, size, sizes)
						checkNear(t, name, coverage(cones, fresh, size, 0.5), 0.5, 0.08)
						checkNear(t, name, coverage(cones, fresh, size, 0.95), 0.95, 0.04)
					}
				}
			}
		}
	}
}

// coverage returns the share of rows within the given cone, among the classes of the given size.
func coverage(cones *Cones, rows Rows, size int, wanted float64) float64 {
	var inside, total float64
	for i := range rows.len() {
		if class := int(rows.Classes[i]); cones.Count(class) == size {
			total++
			if cones.Angle(class, rows.row(i)) <= cones.Radius(class, wanted) {
				inside++
			}
		}
	}
	return inside / total
}

func TestSmallClassesKeepTheirOwnWidthAndOrder(t *testing.T) {
	w := newWorld(128, 200, 0.5, 0.95)
	rows := w.draw(9)
	cones := mustFit(t, rows, 200)
	fresh, err := cones.Calibrate(w.draw(100))
	if err != nil {
		t.Fatal(err)
	}
	var borrowedError, ownError float64
	for k := range cones.Len() {
		angles, difficulties := cones.Angles()[9*k:][:9], cones.Difficulties()[9*k:][:9]
		borrowedError += math.Abs(cones.Radius(k, 0.5) - fresh.Radius(k, 0.5))
		ownError += math.Abs(slices.Sorted(slices.Values(angles))[4] - fresh.Radius(k, 0.5))
		if floats.MaxIdx(angles) != floats.MaxIdx(difficulties) || floats.MinIdx(angles) != floats.MinIdx(difficulties) {
			t.Errorf("the angles %v have difficulties %v", angles, difficulties)
		}
		checkNear(t, "the largest angle", cones.MaxAngle(k), max(floats.Max(angles), cones.Radius(k, 0.95)), 0)
		checkNear(t, "the difficulty of a radius", cones.Difficulty(k, cones.Radius(k, 0.3)), 0.3, 1e-9)
	}
	// The medians run from 0.3 to 1.1, so one width for all the classes would be far worse.
	if !(borrowedError < ownError) {
		t.Errorf("the borrowed medians are off by %v in all, and the classes' own by only %v", borrowedError, ownError)
	}
}

func TestDegenerateClasses(t *testing.T) {
	const empty, single, identical, opposite, withZero = 0, 1, 2, 3, 4
	rows := Rows{
		Dim:     2,
		Values:  []float32{1, 2, 0, 3, 0, 3, 0, 3, 3, 4, -3, -4, 1, 0, 0, 0, 0, 1},
		Classes: []int32{single, identical, identical, identical, opposite, opposite, withZero, withZero, withZero},
	}
	cones, nan := mustFit(t, rows, 5), math.NaN()
	want := []float64{nan, 0, 0, 0, math.Pi, math.Pi, math.Pi / 2, nan, math.Pi / 2}
	if !floats.EqualFunc(cones.Angles(), want, func(a, b float64) bool {
		return math.Abs(a-b) < 1e-7 || math.IsNaN(a) && math.IsNaN(b)
	}) {
		t.Errorf("the angles are %v, want %v", cones.Angles(), want)
	}
	if cones.Axis(empty) != nil || !math.IsNaN(cones.Angle(empty, rows.row(0))) || cones.Count(withZero) != 2 {
		t.Error("an empty class has an axis, or a row of zeros was counted")
	}
	checkNear(t, "the length of an axis that cancels", floats.Norm(cones.Axis(opposite), 2), 1, 1e-15)
	checkNear(t, "the angle of a zero vector", cones.Angle(single, []float32{0, 0}), math.Pi/2, 0)
}

// Coordinates of −1, 0 and 1 make zero rows, repeats, ties and cancellations common.
func TestEveryAnswerIsInRange(t *testing.T) {
	const classes = 4
	rng := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		rows := Rows{Dim: 2, Classes: []int32{}}
		values := 1 + rng.IntN(3)
		for range rng.IntN(1 << rng.IntN(8)) {
			rows.Values = append(rows.Values, float32(1-rng.IntN(values)), float32(1-rng.IntN(values)))
			rows.Classes = append(rows.Classes, rng.Int32N(1+rng.Int32N(classes)))
		}
		fitted := mustFit(t, rows, classes)
		few := rng.IntN(rows.len() + 1)
		calibrated, err := fitted.Calibrate(Rows{2, rows.Values[:2*few], rows.Classes[:few]})
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range []*Cones{fitted, calibrated} {
			shares := slices.Clone(c.Difficulties())
			for k := range classes {
				shares = append(shares, c.Difficulty(k, 1), c.PValue(k, 1), c.Radius(k, 0)/math.Pi, c.MaxAngle(k)/math.Pi)
				if !(c.Radius(k, 0.2) <= c.Radius(k, 0.95) && c.Radius(k, 0.95) <= c.MaxAngle(k)) {
					t.Fatalf("the cones of class %d are not nested, for %v", k, rows)
				}
			}
			if slices.ContainsFunc(shares, func(v float64) bool { return !(v >= 0 && v <= 1) }) {
				t.Fatalf("%v are not all in [0, 1], for %v", shares, rows)
			}
		}
	}
}

func TestNoAnglesMeansNoKnowledge(t *testing.T) {
	cones := mustFit(t, Rows{2, []float32{1, 0, 0, 1}, []int32{0, 1}}, 2)
	got := []float64{cones.Radius(0, 0.5), cones.MaxAngle(0), cones.Difficulty(0, 1), cones.Difficulties()[1], cones.PValue(0, 3)}
	if want := []float64{math.Pi, math.Pi, 0.5, 0.5, 1}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestResultIgnoresTheNumberOfCores(t *testing.T) {
	rows := newWorld(200, 3, 0.5, 0.9).draw(600)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	alone := mustFit(t, rows, 3)
	runtime.GOMAXPROCS(5)
	if !slices.Equal(mustFit(t, rows, 3).Angles(), alone.Angles()) {
		t.Error("the angles differ between one core and five")
	}
}

func TestBadRowsAreRefused(t *testing.T) {
	two := []float32{1, 0, 0, 1}
	good := mustFit(t, Rows{2, two, nil}, 2)
	for name, rows := range map[string]Rows{
		"no dimension":     {0, two, nil},
		"one dimension":    {1, two, nil},
		"a ragged table":   {2, two[:3], nil},
		"too few classes":  {2, two, []int32{0}},
		"a negative class": {2, two, []int32{0, -1}},
		"a class too high": {2, two, []int32{0, 2}},
		"NaN":              {2, []float32{1, float32(math.NaN())}, nil},
		"infinity":         {2, []float32{1, float32(math.Inf(1))}, nil},
	} {
		if _, err := Fit(rows, 2); err == nil {
			t.Errorf("Fit accepted %s", name)
		}
		if _, err := good.Calibrate(rows); err == nil {
			t.Errorf("Calibrate accepted %s", name)
		}
	}
}
