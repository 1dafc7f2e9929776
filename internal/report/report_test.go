package report

import (
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/metrics"
)

// hostile labels would run a script, or end the page's own, if they were not kept as text.
var hostile = []string{"<script>", `"><img src=x onerror="window.hacked=1">`, "</script><script>window.hacked=1</script>"}

// evaluate scores vectors whose class 1 is far too easy.
func evaluate(t *testing.T, layout dataset.Layout, classes, rows int) *Evaluation {
	t.Helper()
	rng := rand.New(rand.NewPCG(1, 2))
	for class := range classes {
		layout.Classes = append(layout.Classes, strconv.Itoa(class))
	}
	copy(layout.Classes, hostile)
	draw := func(rows int, widthOfClass1 float64) *dataset.Dataset {
		data := &dataset.Dataset{Layout: layout}
		for i := range rows {
			class, width := i%max(1, classes), 0.5
			if class == 1 {
				width = widthOfClass1
			}
			centre := rand.New(rand.NewPCG(uint64(class), 3))
			for range layout.Dim {
				data.Vectors = append(data.Vectors, float32(centre.NormFloat64()+width*rng.NormFloat64()))
			}
			if classes > 0 {
				data.Labels = append(data.Labels, int32(class))
			}
		}
		return data
	}
	reals, samples, holdout := draw(max(10, 2*rows), 0.5), draw(rows, 0.2), draw(rows, 0.5)
	result, err := metrics.Compare(t.Context(), reals, samples, metrics.Options{Holdout: holdout})
	if err != nil {
		t.Fatal(err)
	}
	return &Evaluation{Result: result, Real: reals, Samples: samples, SampleFeatures: samples, HoldoutFeatures: holdout}
}

// asImages shows the 64-value vectors of an evaluation as the 8×8 images that they might be the features of.
func asImages(e *Evaluation) *Evaluation {
	for _, data := range []**dataset.Dataset{&e.Real, &e.Samples} {
		images := **data
		for _, value := range images.Vectors {
			images.Pixels = append(images.Pixels, uint8(128+127*math.Tanh(float64(value))))
		}
		images.Vectors, images.Height, images.Width, images.Channels = nil, 8, 8, 1
		*data = &images
	}
	e.Extractor = "test features"
	return e
}

func page(t *testing.T, e *Evaluation, options Options) string {
	t.Helper()
	var html strings.Builder
	if err := e.WriteHTML(&html, options); err != nil {
		t.Fatal(err)
	}
	return html.String()
}

func TestPageIsWholeForOddData(t *testing.T) {
	broken := regexp.MustCompile(`NaN\b[^(]|Inf\b|ZgotmplZ|https?:|%!`)
	for _, dim := range []int{1, 2, 3, 5, 64} {
		for _, size := range [][2]int{{0, 1}, {0, 50}, {1, 3}, {2, 2}, {7, 30}, {40, 20}} {
			e := evaluate(t, dataset.Layout{Dim: dim + 1}, size[0], size[1])
			html := regexp.MustCompile(`base64,[^"]*`).ReplaceAllString(page(t, e, Options{Curve: []LossPoint{{1, 2, math.NaN()}}}), "")
			if found := broken.FindString(html); found != "" {
				t.Errorf("%d values, %d classes, %d rows: the page holds %q", dim+1, size[0], size[1], found)
			}
		}
	}
}

func TestOnlyInceptionGivesFID(t *testing.T) {
	e := asImages(evaluate(t, dataset.Layout{Dim: 64}, 3, 60))
	for _, e.FID = range []bool{false, true} {
		var text strings.Builder
		if err := e.WriteText(&text); err != nil {
			t.Fatal(err)
		}
		got := text.String()
		if strings.Contains(got, "  FID ") != e.FID || strings.Contains(got, "  Fréchet distance ") == e.FID || !strings.Contains(got, e.Extractor) {
			t.Errorf("with FID = %v:\n%s", e.FID, got)
		}
	}
}

func TestProjectionKeepsAnglesToTheAxis(t *testing.T) {
	e := evaluate(t, dataset.Layout{Dim: 64}, 10, 300)
	shown := e.showClasses(e.classesByConcern())
	s := e.scene(shown)
	for i, cone := range s.Cones {
		for j, row := range shown[i].samples {
			point := []float64{float64(cone.Generated[3*j]), float64(cone.Generated[3*j+1]), float64(cone.Generated[3*j+2])}
			got, want := floats.Dot(point, cone.Axis[:])/1e4, math.Cos(s.Scale*math.Acos(e.GeneratedRows[row].Cosine))
			if !(math.Abs(got-want) < 2e-4) {
				t.Fatalf("sample %d is drawn at cosine %v to its axis, want %v", row, got, want)
			}
		}
		for _, other := range s.Cones[:i] {
			if math.Acos(floats.Dot(cone.Axis[:], other.Axis[:])) < cone.Radius+other.Radius {
				t.Errorf("the cones of %q and %q overlap", cone.Label, other.Label)
			}
		}
	}
}

func TestNumbers(t *testing.T) {
	for value, want := range map[metrics.Figure]string{0: "0.00", 0.01234: "0.0123", -2.5e-6: "-2.5e-06", 123.4: "123", 4321.9: "4322", metrics.Figure(math.Inf(1)): unknown} {
		if got := number(value); got != want {
			t.Errorf("%v is written %q, want %q", value, got, want)
		}
	}
	if got := count(1234567); got != "1,234,567" {
		t.Error(got)
	}
}
