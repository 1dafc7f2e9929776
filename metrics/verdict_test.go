package metrics

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hyperspherediff/hsdiff/dataset"
)

// A spoiler turns real rows, which it may change, into faulty samples.
type spoiler struct {
	name  string
	want  Fault
	spoil func(rng *rand.Rand, samples, reals *dataset.Dataset)
}

var spoilers = []spoiler{
	{"noise", Unrealistic, func(rng *rand.Rand, samples, _ *dataset.Dataset) {
		for i := range samples.Len() {
			x := samples.Vector(i)
			length := lengthOf(x)
			for j := range x {
				x[j] = float32(rng.NormFloat64())
			}
			setLength(x, length)
		}
	}},
	{"one repeated sample", Repeated, func(_ *rand.Rand, samples, _ *dataset.Dataset) {
		for i := range samples.Len() {
			copy(samples.Vector(i), samples.Vector(0))
		}
	}},
	{"a fifth copied, with a little noise", Copied, func(rng *rand.Rand, samples, reals *dataset.Dataset) {
		copyRows(rng, samples, reals, samples.Len()/5)
	}},
	{"shuffled labels", Mislabelled, func(rng *rand.Rand, samples, _ *dataset.Dataset) {
		rng.Shuffle(len(samples.Labels), func(i, j int) { samples.Labels[i], samples.Labels[j] = samples.Labels[j], samples.Labels[i] })
	}},
	{"pulled toward the mean", TooEasy, func(_ *rand.Rand, samples, reals *dataset.Dataset) {
		pull(samples, reals, 0.3, func(int) bool { return true })
	}},
	{"too long", WrongLength, func(_ *rand.Rand, samples, _ *dataset.Dataset) {
		for i := range samples.Vectors {
			samples.Vectors[i] *= 1.2
		}
	}},
}

func copyRows(rng *rand.Rand, samples, reals *dataset.Dataset, count int) {
	for i, row := range rng.Perm(reals.Len())[:count] {
		for j, value := range reals.Vector(row) {
			samples.Vector(i)[j] = value * float32(1+1e-5*rng.NormFloat64())
		}
		if samples.Labels != nil {
			samples.Labels[i] = reals.Labels[row]
		}
	}
}

// pull moves the samples of some classes a share of the way to their real mean, and keeps their lengths.
func pull(samples, reals *dataset.Dataset, share float64, chosen func(class int) bool) {
	sets, _ := shareClasses(reals, samples)
	means := shuffled(sets[0], 0).byClass()
	for class, members := range shuffled(sets[1], 0).byClass() {
		if !chosen(class) || means[class].len() == 0 {
			continue
		}
		mean := means[class].mean()
		for i := range members.len() {
			x := members.vector(i)
			length := lengthOf(x)
			for j := range x {
				x[j] += float32(share * (mean[j] - float64(x[j])))
			}
			setLength(x, length)
		}
	}
}

func finding(result *Result, fault Fault) *Finding {
	if i := slices.IndexFunc(result.Findings, func(f Finding) bool { return f.Fault == fault }); i >= 0 {
		return &result.Findings[i]
	}
	return nil
}

// checkVerdicts wants real rows to pass, and each spoiler but the excused to be caught.
func checkVerdicts(t *testing.T, reals, fresh, holdout *dataset.Dataset, excused ...Fault) {
	t.Helper()
	if result := compare(t, reals, fresh, holdout); len(result.Findings) > 0 {
		t.Errorf("real rows fail: %v", result.Findings)
	}
	for _, s := range spoilers {
		if slices.Contains(excused, s.want) {
			continue
		}
		samples := clone(fresh)
		s.spoil(seeded(7), samples, reals)
		if result := compare(t, reals, samples, holdout); finding(result, s.want) == nil {
			t.Errorf("%s: no finding of %s among %v", s.name, s.want, result.Findings)
		}
	}
}

func TestVerdictCatchesEachFault(t *testing.T) {
	for _, w := range []world{{32, 10}, {64, 200}} {
		rng := seeded(1)
		reals, fresh, holdout := w.draw(rng, 1500), w.draw(rng, 500), w.draw(rng, 300)
		t.Run(fmt.Sprint(w), func(t *testing.T) { checkVerdicts(t, reals, fresh, holdout) })
		t.Run(fmt.Sprint(w, " with a split"), func(t *testing.T) { checkVerdicts(t, reals, fresh, nil) })
	}
	t.Run("unlabelled", func(t *testing.T) {
		rng, w := seeded(2), world{32, 1}
		reals, fresh := w.draw(rng, 1000), w.draw(rng, 400)
		reals.Labels, reals.Classes, fresh.Labels, fresh.Classes = nil, nil, nil, nil
		checkVerdicts(t, reals, fresh, nil, Mislabelled)
	})
}

func TestVerdictSeldomFailsRealRows(t *testing.T) {
	const runs, allowed = 200, 2
	var alarms []string
	for seed := range runs {
		rng := seeded(seed)
		w := world{[]int{2, 3, 16, 48}[seed%4], []int{1, 3, 10, 40, 150}[seed%5]}
		size := func() int { return 10 << rng.IntN(6) }
		result := compare(t, w.draw(rng, 2*size()+200), w.draw(rng, size()), w.draw(rng, size()))
		if len(result.Findings) > 0 {
			alarms = append(alarms, fmt.Sprintln(seed, w, result.Findings))
		}
	}
	t.Logf("%d false alarms in %d runs", len(alarms), runs)
	if len(alarms) > allowed {
		t.Errorf("%d false alarms in %d runs:\n%v", len(alarms), runs, alarms)
	}
}

func TestVerdictSentences(t *testing.T) {
	rng, w := seeded(3), world{32, 20}
	reals, fresh, holdout := w.draw(rng, 2000), w.draw(rng, 1000), w.draw(rng, 400)
	wantOnly := func(samples *dataset.Dataset, fault Fault, start string) {
		t.Helper()
		if found := compare(t, reals, samples, holdout).Findings; len(found) != 1 || found[0].Fault != fault || !strings.HasPrefix(found[0].Text, start) {
			t.Errorf("got %v, want only %q", found, start)
		}
	}
	samples := clone(fresh)
	pull(samples, reals, 0.4, func(class int) bool { return class == 6 })
	wantOnly(samples, TooEasy, "Class 6 is too easy")

	samples = clone(fresh)
	copyRows(rng, samples, reals, 40)
	wantOnly(samples, Copied, "4% of samples copy a training row")

	wantOnly(where(fresh, func(row int) bool { return fresh.Class(row) != 3 }), MissingClass, "There are no samples of class 3.")
}

func TestBalancedSamplesOfLongTailedDataPass(t *testing.T) {
	rng, w := seeded(4), world{32, 10}
	longTailed := func(rows int) *dataset.Dataset {
		set := w.draw(rng, rows)
		return where(set, func(row int) bool { return rng.IntN(1+2*set.Class(row)) == 0 })
	}
	if result := compare(t, longTailed(8000), w.draw(rng, 1000), longTailed(3000)); len(result.Findings) > 0 {
		t.Error(result.Findings)
	}
}

func TestLengthsThatVaryTooLittle(t *testing.T) {
	rng, w := seeded(5), world{32, 4}
	varied := func(rows int) *dataset.Dataset {
		set := w.draw(rng, rows)
		for i := range rows {
			setLength(set.Vector(i), 1+0.05*rng.NormFloat64())
		}
		return set
	}
	reals, holdout := varied(1000), varied(300)
	if result := compare(t, reals, w.draw(rng, 300), holdout); finding(result, WrongLength) == nil {
		t.Errorf("unit vectors give only %v", result.Findings)
	}
	if result := compare(t, reals, varied(300), holdout); len(result.Findings) > 0 {
		t.Error(result.Findings)
	}
}

// Files sorted by class, with equal classes, are where a careless shuffle or subsample shows as a bias.
func TestManySmallSortedClasses(t *testing.T) {
	rng, w := seeded(6), world{16, 200}
	sorted := func(perClass int) *dataset.Dataset {
		set, rows := w.draw(rng, 50*w.classes), []int{}
		for _, class := range shuffled(set, 0).byClass() {
			rows = append(rows, class.rows[:perClass]...)
		}
		return set.Select(rows)
	}
	reals, samples, holdout := sorted(20), sorted(20), sorted(3)
	pull(samples, reals, 0.7, func(class int) bool { return class == 17 })
	result := compare(t, reals, samples, holdout)
	if len(result.Findings) != 1 || !slices.Equal(result.Findings[0].Classes, []string{"17"}) {
		t.Errorf("got %v, want only class 17", result.Findings)
	}
	if got, want := result.Generated, result.Holdout; got.KID < -3*got.KIDSpread || got.Coverage < want.Coverage-0.025 {
		t.Errorf("KID %v ± %v; coverage %v beside %v", got.KID, got.KIDSpread, got.Coverage, want.Coverage)
	}
}

func TestDifficultyThatVariesTooLittle(t *testing.T) {
	rng, w := seeded(7), world{32, 4}
	reals, pool, holdout := w.draw(rng, 1000), w.draw(rng, 600), w.draw(rng, 300)
	rows := compare(t, reals, pool, holdout).GeneratedRows
	result := compare(t, reals, where(pool, func(row int) bool { return rows[row].SubCone > 0 && rows[row].SubCone < 4 }), holdout)
	if finding(result, TooEven) == nil || finding(result, TooEasy) != nil {
		t.Errorf("got %v", result.Findings)
	}
}
