package metrics

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"testing"

	"github.com/hyperspherediff/hsdiff/dataset"
)

// A referenceCase comes from bench/metrics_reference.py, which computes Want with NumPy, SciPy and scikit-learn.
type referenceCase struct {
	Name                                        string
	Dim, Real, Generated, Holdout, Offset, Skew int
	Want                                        any
}

// sets builds the same rows as that script.
func (c referenceCase) sets() (reals, generated, holdout *dataset.Dataset) {
	uniform := func(stream, i int) float64 {
		return float64(splitMix(uint64(stream+7)<<32+uint64(i))>>40)/(1<<24) - 0.5
	}
	build := func(stream, rows, skew int, scale float64) *dataset.Dataset {
		set := &dataset.Dataset{Layout: dataset.Layout{Dim: c.Dim, Classes: []string{"a", "b", "c"}}}
		for i := range rows {
			class := i % (3 + skew) % 3
			set.Labels = append(set.Labels, int32(class))
			for j := range c.Dim {
				set.Vectors = append(set.Vectors, float32(uniform(0, class*c.Dim+j)+scale*uniform(stream, i*c.Dim+j)+float64(c.Offset)))
			}
		}
		return set
	}
	reals, generated, holdout = build(1, c.Real, 0, 1), build(2, c.Generated, c.Skew, 0.875), build(3, c.Holdout, 0, 1)
	for i := 3; i < 12; i++ {
		copy(reals.Vector(i), reals.Vector(0))
	}
	copy(generated.Vectors, reals.Vectors[:20*c.Dim])
	return reals, generated, holdout
}

func TestFiguresMatchNumPy(t *testing.T) {
	file, err := os.ReadFile("testdata/reference.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []referenceCase
	if err := json.Unmarshal(file, &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			reals, generated, holdout := c.sets()
			agree(t, "", asJSON(t, compare(t, reals, generated, holdout)), c.Want)
		})
	}
}

func asJSON(t *testing.T, result *Result) (tree any) {
	t.Helper()
	text, err := json.Marshal(result)
	if err == nil {
		err = json.Unmarshal(text, &tree)
	}
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

// agree checks every number in want, to 1e-6 of it or of one, whichever is more.
func agree(t *testing.T, path string, got, want any) {
	t.Helper()
	switch want := want.(type) {
	case map[string]any:
		for key := range want {
			agree(t, path+"."+key, got.(map[string]any)[key], want[key])
		}
	case []any:
		for i := range want {
			agree(t, fmt.Sprintf("%s[%d]", path, i), got.([]any)[i], want[i])
		}
	case float64:
		if number, ok := got.(float64); !ok || !(math.Abs(number-want) <= 1e-6*max(1, math.Abs(want))) {
			t.Errorf("%s = %v, want %v", path, got, want)
		}
	default:
		t.Errorf("%s: the reference holds %v", path, want)
	}
}
