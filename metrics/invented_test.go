package metrics

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/hyperspherediff/hsdiff/dataset"
)

// people draws rows around centres that depend on their number alone, with one shift added to them all.
func people(seed int, prefix string, first, classes, rows int, width, shift float64) *dataset.Dataset {
	const dim = 32
	rng, set := seeded(seed), &dataset.Dataset{Layout: dataset.Layout{Dim: dim}}
	for class := range classes {
		set.Classes = append(set.Classes, prefix+strconv.Itoa(class))
		for range rows {
			centre := seeded(-1 - first - class)
			for range dim {
				set.Vectors = append(set.Vectors, float32(centre.NormFloat64()+shift+width*rng.NormFloat64()))
			}
			set.Labels = append(set.Labels, int32(class))
			setLength(set.Vector(set.Len()-1), 1)
		}
	}
	return set
}

func faults(r *Result) (all []Fault) {
	for _, f := range r.Findings {
		all = append(all, f.Fault)
	}
	return all
}

func TestInventedFiguresByHand(t *testing.T) {
	onCircle := func(labels []string, degrees ...float64) *dataset.Dataset {
		set := &dataset.Dataset{Layout: dataset.Layout{Dim: 2, Classes: labels}}
		for i, angle := range degrees {
			sin, cos := math.Sincos(angle * math.Pi / 180)
			set.Vectors = append(set.Vectors, float32(i+1)*float32(cos), float32(i+1)*float32(sin))
			set.Labels = append(set.Labels, int32(i*len(labels)/len(degrees)))
		}
		return set
	}
	reals := onCircle([]string{"a", "b"}, -6, -2, 2, 6, 84, 88, 92, 96)
	r := compare(t, reals, onCircle([]string{"x", "y"}, 20, 40, 135, 165), onCircle([]string{"a", "b"}, 1, 91))
	cos := func(degrees float64) float64 { return math.Cos(degrees * math.Pi / 180) }
	got, want := r.Invented.Generated, r.Invented.Real
	for i, c := range [][2]float64{
		{float64(got.Consistency), (cos(20) + cos(30)) / 2}, {float64(want.Consistency), (3*cos(4) + 2*cos(8) + cos(12)) / 6},
		{float64(got.Separation), 1 - cos(120)}, {float64(want.Separation), 1}, {float64(got.MaxCosine), cos(120)},
		{float64(got.NearestReal), (cos(30) + cos(60)) / 2}, {float64(want.NearestReal), 0}, {float64(got.MaxNearestReal), cos(30)},
	} {
		if !(math.Abs(c[0]-c[1]) < 1e-6) {
			t.Errorf("figure %d is %v, want %v", i, c[0], c[1])
		}
	}
	if got.Classes[0].NearestLabel != "a" || got.Classes[1].NearestLabel != "b" || len(r.MissingClasses) > 0 || len(r.UnknownClasses) != 2 {
		t.Errorf("classes %+v, missing %v, unknown %v", got.Classes, r.MissingClasses, r.UnknownClasses)
	}
}

func TestVerdictOnInventedClasses(t *testing.T) {
	reals, sameClasses, otherClasses := people(1, "r", 0, 60, 8, 0.5, 0), people(2, "r", 0, 60, 2, 0.5, 0), people(3, "h", 100, 40, 6, 0.5, 0)
	for name, c := range map[string]struct {
		samples *dataset.Dataset
		want    []Fault
	}{
		"like real":      {people(4, "n", 200, 150, 5, 0.5, 0), nil},
		"loose":          {people(4, "n", 200, 50, 5, 0.7, 0), []Fault{Inconsistent}},
		"tight":          {people(4, "n", 200, 50, 5, 0.35, 0), []Fault{LowVariety}},
		"crowded":        {people(4, "n", 200, 50, 5, 0.7, 1), []Fault{Crowded}},
		"partly real":    {people(4, "n", 40, 50, 5, 0.5, 0), []Fault{Lookalike}},
		"wrongly named":  {people(4, "n", 0, 2, 5, 0.5, 0), []Fault{Lookalike}},
		"one row apiece": {people(4, "n", 200, 50, 1, 0.5, 0), nil},
	} {
		for _, holdout := range []*dataset.Dataset{sameClasses, otherClasses, nil} {
			r := compare(t, reals, c.samples, holdout)
			if !slices.Equal(faults(r), c.want) || r.Invented.HeldOut != (holdout == otherClasses) {
				t.Errorf("%s, with held-out classes %v: %v, want %v", name, r.Invented.HeldOut, r.Findings, c.want)
			}
		}
	}
}

func TestTrainedFeaturesDoNotCalibrateInventedClasses(t *testing.T) {
	reals, loose := people(1, "r", 0, 60, 8, 0.5, 0), people(4, "n", 200, 50, 5, 0.7, 0)
	r, err := Compare(t.Context(), reals, loose, Options{Holdout: people(2, "r", 0, 60, 2, 0.5, 0), Unseen: []int{0, 8}})
	if err != nil {
		t.Fatal(err)
	}
	if len(r.Findings) > 0 || !slices.Contains(r.Uncalibrated, "consistency") {
		t.Errorf("findings %v, uncalibrated %v", r.Findings, r.Uncalibrated)
	}
}

func TestHeldOutClassesMayHaveInventedLabels(t *testing.T) {
	reals, samples := people(1, "r", 0, 60, 8, 0.5, 0), people(4, "n", 200, 150, 3, 0.5, 0)
	same, other := compare(t, reals, samples, people(3, "n", 100, 10, 12, 0.5, 0)), compare(t, reals, samples, people(3, "h", 100, 10, 12, 0.5, 0))
	if same.Generated.Sized != other.Generated.Sized || same.Invented.Real.Consistency != other.Invented.Real.Consistency || !slices.Equal(same.Notes, other.Notes) {
		t.Errorf("with the same labels: %+v, %q; with others: %+v, %q", same.Generated.Sized, same.Notes, other.Generated.Sized, other.Notes)
	}
}
