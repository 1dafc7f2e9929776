package metrics

import (
	"context"
	"errors"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

func hasNote(result *Result, words string) bool {
	return slices.ContainsFunc(result.Notes, func(note string) bool { return strings.Contains(note, words) })
}

func TestClassesAreMatchedByText(t *testing.T) {
	rng, w := seeded(1), world{16, 4}
	reals, samples, holdout := w.draw(rng, 400), w.draw(rng, 200), w.draw(rng, 200)
	want := asJSON(t, compare(t, reals, samples, holdout))
	slices.Reverse(samples.Classes)
	for i := range samples.Labels {
		samples.Labels[i] = 3 - samples.Labels[i]
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if got := asJSON(t, compare(t, reals, samples, holdout)); !reflect.DeepEqual(got, want) {
		t.Error("the result depends on the order of the classes, or on the number of cores")
	}

	samples.Classes[0] = "new"
	result := compare(t, reals, samples, holdout)
	if !slices.Equal(result.MissingClasses, []string{"3"}) || !slices.Equal(result.UnknownClasses, []string{"new"}) ||
		finding(result, MissingClass) == nil || finding(result, UnknownClass) == nil {
		t.Errorf("missing %v, unknown %v, findings %v", result.MissingClasses, result.UnknownClasses, result.Findings)
	}
	if result.Generated.Accuracy < 0.95 || !result.Generated.HDS.Known() {
		t.Errorf("the unknown class spoils the others: %+v", result.Generated)
	}
}

func TestSizesAreMatched(t *testing.T) {
	rng, w := seeded(2), world{48, 3}
	result := compare(t, w.draw(rng, 2000), w.draw(rng, 2000), w.draw(rng, 150))
	got, want := result.Generated, result.Holdout
	if ratio := got.Frechet / want.Frechet; !(ratio > 0.7 && ratio < 1.4) || math.Abs(float64(got.Coverage-want.Coverage)) > 0.1 {
		t.Errorf("real rows score %+v beside %+v", got.Sized, want.Sized)
	}
	if result.MatchedRows != 150 || !(result.AllRows.Frechet < want.Frechet/3) || !result.FrechetTrusted {
		t.Errorf("%d rows matched, trusted %v; all rows score %+v", result.MatchedRows, result.FrechetTrusted, result.AllRows)
	}
}

func TestFrechetWithFewRows(t *testing.T) {
	rng, w := seeded(3), world{300, 2}
	reals := w.draw(rng, 40)
	result := compare(t, reals, w.draw(rng, 12), w.draw(rng, 12))
	if got := result.Generated.Frechet; !got.Known() || got <= 0 || result.FrechetTrusted || !hasNote(result, "too few to trust") {
		t.Errorf("distance %v, trusted %v, notes %v", got, result.FrechetTrusted, result.Notes)
	}
	for _, set := range []*dataset.Dataset{reals, w.draw(rng, 400)} {
		if got := Frechet(set, set); !(got >= 0 && got < 1e-9) {
			t.Errorf("%d rows are %v from themselves", set.Len(), got)
		}
	}
	// A repeated row has no covariance, whether or not it has more rows than dimensions.
	few, many := reals.Select(make([]int, 2)), reals.Select(make([]int, 400))
	if a, b := Frechet(reals, few), Frechet(reals, many); !(math.Abs(a-b) < 1e-9) {
		t.Errorf("a repeated row is at %v and at %v", a, b)
	}
}

func TestSplitFindsCopiesOfEveryRealRow(t *testing.T) {
	reals := world{16, 5}.draw(seeded(4), 500)
	result := compare(t, reals, clone(reals), nil)
	if result.Generated.Copies != 1 || !slices.Contains(result.Uncalibrated, "copies") || !hasNote(result, "cannot calibrate copies") {
		t.Errorf("copies %v, uncalibrated %v, notes %v", result.Generated.Copies, result.Uncalibrated, result.Notes)
	}
	for i, row := range result.GeneratedRows {
		if row.Nearest != i {
			t.Fatalf("the copy of row %d is nearest to row %d", i, row.Nearest)
		}
	}
	if result.Holdout.Rows != 100 || !(result.AllRows.Frechet < 1e-9) {
		t.Errorf("%d rows held out; distance to all real rows %v", result.Holdout.Rows, result.AllRows.Frechet)
	}
}

func TestConesAreMeasuredOnUnseenRows(t *testing.T) {
	rng, w := seeded(5), world{32, 3}
	reals := w.draw(rng, 1500)
	seen := &dataset.Dataset{Layout: reals.Layout, Vectors: reals.Vectors[500*w.dim:], Labels: reals.Labels[500:]}
	pull(seen, clone(reals), 0.3, func(int) bool { return true })
	result, err := Compare(t.Context(), reals, w.draw(rng, 600), Options{Holdout: w.draw(rng, 600), Unseen: rng.Perm(500)})
	if err != nil {
		t.Fatal(err)
	}
	if math.Abs(float64(result.Holdout.HDS)-0.5) > 0.06 || len(result.Findings) > 0 {
		t.Errorf("held-out HDS %v, findings %v", result.Holdout.HDS, result.Findings)
	}
}

func TestTinyAndOddSetsGiveJSON(t *testing.T) {
	rng := seeded(6)
	for _, w := range []world{{2, 1}, {5, 3}, {5, 100}} {
		for rows := 1; rows < 9; rows++ {
			samples := w.draw(rng, rows)
			asJSON(t, compare(t, w.draw(rng, 7+rows), samples, nil))
			asJSON(t, compare(t, w.draw(rng, 7), samples, w.draw(rng, 9-rows)))
		}
	}
}

func TestBadInput(t *testing.T) {
	rng, w := seeded(7), world{8, 2}
	reals, samples, broken := w.draw(rng, 100), w.draw(rng, 50), w.draw(rng, 50)
	broken.Vector(17)[2] = float32(math.Inf(1))
	for want, sets := range map[string][3]*dataset.Dataset{
		"generated data: row 17":            {reals, broken},
		"have 9 values and the real rows 8": {reals, samples, world{9, 2}.draw(rng, 5)},
		"generated data has no rows":        {reals, {}},
		"too few":                           {w.draw(rng, 7), samples},
		"also among the real rows":          {reals, samples, reals},
	} {
		_, err := Compare(t.Context(), sets[0], sets[1], Options{Holdout: sets[2]})
		if !errors.Is(err, badinput.Err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestProgressAndCancelling(t *testing.T) {
	rng, w := seeded(8), world{8, 2}
	reals, samples := w.draw(rng, 1200), w.draw(rng, 600)
	left := -1
	_, err := Compare(t.Context(), reals, samples, Options{Progress: func(done, total int) { left = total - done }})
	if err != nil || left != 0 {
		t.Errorf("%d pairs left, error %v", left, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err = Compare(ctx, reals, samples, Options{Progress: func(int, int) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
}
