package hsdiff

import (
	"math"
	"slices"
	"sort"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/synthetic"
	"github.com/hyperspherediff/hsdiff/sphere"
)

// uneven returns two classes around the first two coordinate axes, whose rows differ widely in their angle to those.
func uneven(dim, perClass int) *dataset.Dataset {
	data, random := synthetic.Vectors(generator(1), dim, perClass, perClass), generator(2)
	for row := range data.Len() {
		x, spread := make([]float64, dim), (0.2+0.8*random.Float64())/math.Sqrt(float64(dim))
		for i := range x {
			x[i] = spread * random.NormFloat64()
		}
		x[data.Class(row)]++
		sphere.Normalize(x)
		convert(data.Vector(row), x)
	}
	return data
}

// trueAngles returns each row's angle to the coordinate axis of its class.
func trueAngles(data *dataset.Dataset) (angles []float64) {
	for row := range data.Len() {
		x := convert(make([]float64, data.Dim), data.Vector(row))
		sphere.Normalize(x)
		angles = append(angles, math.Acos(x[data.Class(row)]))
	}
	return angles
}

func TestSamplesLandInTheirBand(t *testing.T) {
	for _, c := range []struct {
		dim     int
		process string
	}{{3, "vmf"}, {48, "vmf"}, {48, "hybrid"}, {48, "gaussian"}} {
		data := uneven(c.dim, 1500)
		reals := slices.Sorted(slices.Values(trueAngles(data)))
		m := mustTrain(t, data, TrainOptions{Steps: 1, Process: c.process})
		for _, band := range []Band{{0.8, 1}, {0, 0.3}} {
			samples := mustSample(t, m, SampleOptions{PerClass: 40, Difficulty: band, Steps: 6})
			for row, angle := range trueAngles(samples) {
				want, got := float64(sort.SearchFloat64s(reals, angle))/float64(len(reals)), float64(samples.Extras[0].Floats[row])
				if !(math.Abs(got-want) < 0.06 && band.miss(got) < 1e-6) {
					t.Fatalf("%+v, band %v: a sample at quantile %.3f of the real angles is recorded as %.3f", c, band, want, got)
				}
			}
		}
	}
}

// A Gaussian in high dimension puts every sample at nearly one angle.
func TestSamplesVaryInDifficultyAsRealRowsDo(t *testing.T) {
	data := uneven(64, 500)
	m, want := mustTrain(t, data, TrainOptions{Steps: 1}), stat.StdDev(trueAngles(data), nil)
	spread := func(plain bool) float64 {
		return stat.StdDev(trueAngles(mustSample(t, m, SampleOptions{PerClass: 100, Plain: plain})), nil) / want
	}
	if told, plain := spread(false), spread(true); !(math.Abs(told-1) < 0.15 && plain < 0.5) {
		t.Errorf("angles spread %.2f times as widely as real ones, and %.2f times in plain samples", told, plain)
	}
}

func TestBoundarySamplesStayOnTheirOwnSide(t *testing.T) {
	m := mustTrain(t, uneven(16, 300), TrainOptions{Steps: 1})
	samples := mustSample(t, m, SampleOptions{Total: 100, Toward: "c1"})
	var margins []float64
	for row := range samples.Len() {
		margins = append(margins, float64(samples.Vector(row)[0]-samples.Vector(row)[1]))
	}
	// Real rows have a margin of 0.85.
	if !slices.Equal(samples.Counts(), []int{100, 0}) || slices.Min(margins) < -0.02 || stat.Mean(margins, nil) > 0.3 {
		t.Errorf("classes of %v samples have margins from %.2f, with mean %.2f", samples.Counts(), slices.Min(margins), stat.Mean(margins, nil))
	}
}

func TestAnImageRecordsItsMeasuredDifficulty(t *testing.T) {
	m := mustTrain(t, synthetic.Images(generator(3), 8, 8, 1, 60, 60), TrainOptions{Steps: 30, BatchSize: 8})
	m, err := Open(writeTemporary(t, fileBytes(t, m)))
	if err != nil {
		t.Fatal(err)
	}
	missed, band := 0, Band{0.3, 0.7}
	opts := SampleOptions{PerClass: 6, Steps: 4, Difficulty: band, Missed: func(count int) { missed += count }}
	samples := mustSample(t, m, opts)
	features, err := m.Extractor().Embed(t.Context(), samples, EmbedOptions{})
	if err != nil {
		t.Fatal(err)
	}
	outside := 0
	for row, got := range samples.Extras[0].Floats {
		class, cones := samples.Class(row), m.featureCones()
		angle := sphere.Angle(convert(make([]float64, features.Dim), features.Vector(row)), cones.axis(class))
		if want := cones.difficulty(class, angle); !(math.Abs(float64(got)-want) < 1e-3) {
			t.Errorf("sample %d is recorded as %v, and measures %v", row, got, want)
		}
		if band.miss(float64(got)) > 0 {
			outside++
		}
	}
	if outside != missed || outside > 2 {
		t.Errorf("%d of 12 samples lie outside the band, and %d were reported", outside, missed)
	}
	opts.PerClass, opts.Classes = 1, []string{"c1"}
	if !sameRows(mustSample(t, m, opts), samples.Select([]int{6})) && onOurBackend() {
		t.Error("a sample that was drawn again depends on its batch")
	}
}

func TestImagesFromBeyondTheRimAreDrawnAgain(t *testing.T) {
	m := mustTrain(t, synthetic.Images(generator(4), 8, 8, 1, 200, 200), TrainOptions{Steps: 30, BatchSize: 8})
	for class := range 2 { // narrower cones make the model look flawed
		radii := m.featureCones().radii(class)
		for level := range radii {
			radii[level] *= 0.7
		}
	}
	beyond := func(plain bool) (count int) {
		for _, difficulty := range mustSample(t, m, SampleOptions{Total: 60, Steps: 4, Plain: plain}).Extras[0].Floats {
			if difficulty > rim {
				count++
			}
		}
		return count
	}
	if plain, redrawn := beyond(true), beyond(false); plain < 12 || redrawn < 1 || redrawn > 7 {
		t.Errorf("of 60 images, %d plain ones lie beyond the rim and %d by default, where 3 real ones would", plain, redrawn)
	}
}

func TestSenselessSteeringIsRefused(t *testing.T) {
	m := mustTrain(t, uneven(8, 20), TrainOptions{Steps: 1})
	for _, c := range []struct {
		text string
		opts SampleOptions
	}{
		{"out of range", SampleOptions{Difficulty: Band{0.9, 0.1}}},
		{"out of range", SampleOptions{Difficulty: Band{0, math.NaN()}}},
		{"give one", SampleOptions{Difficulty: Band{0, 0.5}, Toward: "c0"}},
		{"give one", SampleOptions{Difficulty: Band{0, 0.5}, Sampler: "cone"}},
		{"with itself", SampleOptions{Classes: []string{"c0"}, Toward: "c0"}},
		{`no class "x"`, SampleOptions{Toward: "x"}},
	} {
		_, err := m.Sample(t.Context(), c.opts)
		wantInputError(t, err, c.text)
	}
}
