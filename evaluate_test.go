package hsdiff_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/synthetic"
)

func ExampleEvaluate() {
	random := rand.New(rand.NewPCG(1, 2))
	train, test := synthetic.Vectors(random, 16, 300, 300, 300), synthetic.Vectors(random, 16, 100, 100, 100)
	samples := synthetic.Vectors(random, 16, 150, 150) // from a generator that has forgotten a class

	evaluation, err := hsdiff.Evaluate(context.Background(), train, samples, hsdiff.EvaluateOptions{Holdout: test})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("Accuracy %.2f beside %.2f.\n", evaluation.Generated.Accuracy, evaluation.Holdout.Accuracy)
	for _, finding := range evaluation.Findings {
		fmt.Println(finding.Text)
	}
	// Output:
	// Accuracy 1.00 beside 1.00.
	// There are no samples of class "c2".
}

func TestEvaluateUsesTheModelsSplit(t *testing.T) {
	reals := synthetic.Vectors(rand.New(rand.NewPCG(1, 2)), 16, 100, 100)
	model, err := hsdiff.Train(t.Context(), reals, hsdiff.TrainOptions{Steps: 1})
	if err != nil {
		t.Fatal(err)
	}
	trained, heldOut, err := model.Split(reals)
	if err != nil {
		t.Fatal(err)
	}
	e, err := hsdiff.Evaluate(t.Context(), reals, reals.Select(trained), hsdiff.EvaluateOptions{Model: model})
	if err != nil {
		t.Fatal(err)
	}
	if e.Holdout.Rows != len(heldOut) || e.RealRows != len(trained) || len(e.Uncalibrated) > 0 {
		t.Errorf("%d held-out and %d real rows; uncalibrated: %v", e.Holdout.Rows, e.RealRows, e.Uncalibrated)
	}
	for i, row := range e.GeneratedRows {
		if !row.Copy || row.Nearest != trained[i] {
			t.Fatalf("the copy of row %d is placed at %+v", trained[i], row)
		}
	}
}

func TestEvaluateHoldsOutOnlyWhatTheExtractorNeverSaw(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	reals, samples := synthetic.Images(random, 8, 8, 1, 200, 200), synthetic.Images(random, 8, 8, 1, 30, 30)
	extractor, err := hsdiff.TrainExtractor(t.Context(), reals, hsdiff.ExtractorOptions{NoCache: true, Steps: 10})
	if err != nil {
		t.Fatal(err)
	}
	unseen := extractor.Unseen(reals)
	var seen []int
	for row := range reals.Len() {
		if !slices.Contains(unseen, row) {
			seen = append(seen, row)
		}
	}
	evaluate := func(reals, holdout *dataset.Dataset) (*hsdiff.Evaluation, error) {
		return hsdiff.Evaluate(t.Context(), reals, samples, hsdiff.EvaluateOptions{Extractor: extractor, Holdout: holdout})
	}

	e, err := evaluate(reals, nil)
	if err != nil {
		t.Fatal(err)
	}
	if want := (len(unseen) + 1) / 2; e.Holdout.Rows != want || e.Extractor != extractor.Name() || e.FID {
		t.Errorf("%d rows held out, want %d; extractor %q, FID %v", e.Holdout.Rows, want, e.Extractor, e.FID)
	}
	var page strings.Builder
	if err := e.WriteReport(&page, hsdiff.ReportOptions{}); err != nil || !strings.Contains(page.String(), extractor.Name()) {
		t.Errorf("the report does not name the extractor: %v", err)
	}
	if e, err = evaluate(reals.Select(seen[50:]), reals.Select(slices.Concat(seen[:50], unseen))); err != nil || e.Holdout.Rows != len(unseen) {
		t.Errorf("want %d rows held out: %v", len(unseen), err)
	}
	if _, err = evaluate(reals.Select(seen[50:]), reals.Select(seen[:50])); !errors.Is(err, hsdiff.ErrInput) {
		t.Errorf("held-out rows that the extractor trained on give %v", err)
	}
}
