package report

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/metrics"
)

// relabel scores the samples of an evaluation again under new labels, which makes each class a lookalike.
func relabel(t *testing.T, e *Evaluation) *Evaluation {
	t.Helper()
	e.Samples.Classes = slices.Clone(e.Samples.Classes)
	for i := range e.Samples.Classes {
		e.Samples.Classes[i] += "-new"
	}
	var err error
	if e.Result, err = metrics.Compare(t.Context(), e.Real, e.Samples, metrics.Options{Holdout: e.HoldoutFeatures}); err != nil {
		t.Fatal(err)
	}
	return e
}

func TestInventedClassesAreShown(t *testing.T) {
	broken := regexp.MustCompile(`NaN\b[^(]|Inf\b|ZgotmplZ|%!|<img src=x|<script>window`)
	for _, size := range [][3]int{{1, 1, 3}, {2, 2, 64}, {20, 100, 2}, {20, 100, 64}} {
		e := relabel(t, evaluate(t, dataset.Layout{Dim: size[2]}, size[0], size[1]))
		html := regexp.MustCompile(`base64,[^"]*`).ReplaceAllString(page(t, e, Options{}), "")
		if found := broken.FindString(html); found != "" || !strings.Contains(html, `id="invented"`) {
			t.Errorf("classes, rows and values %v: the page holds %q, or lacks the invented classes", size, found)
		}
	}

	e := relabel(t, evaluate(t, dataset.Layout{Dim: 64}, 20, 100))
	var text strings.Builder
	if err := e.WriteText(&text); err != nil {
		t.Fatal(err)
	}
	if got := text.String(); !regexp.MustCompile(`! Lookalikes +100.0% +0.0%`).MatchString(got) || strings.Contains(got, "HDS") {
		t.Error(got)
	}
	pairs := asImages(e).inventedSection().Pairs
	if len(pairs) != mostShown || float64(pairs[0].NearestReal) != float64(e.Invented.Generated.MaxNearestReal) {
		t.Fatalf("%d classes are shown, the first at cosine %v", len(pairs), pairs[0].NearestReal)
	}
	for _, pair := range pairs {
		if !strings.HasSuffix(pair.Real[0].Title+"-new", "class "+pair.Label) || !strings.HasSuffix(pair.Generated[0].Title, "class "+pair.Label) {
			t.Errorf("%q is shown as %q beside %q", pair.Label, pair.Generated[0].Title, pair.Real[0].Title)
		}
	}
}
