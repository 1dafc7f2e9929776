package hsdiff

import (
	"math"
	"testing"

	"github.com/hyperspherediff/hsdiff/internal/rowset"
	"github.com/hyperspherediff/hsdiff/internal/synthetic"
	"github.com/hyperspherediff/hsdiff/sphere"
)

func TestConstantCoordinatesStayConstant(t *testing.T) {
	const dead, bias, rare = 5, 6, 7
	data := synthetic.Vectors(generator(1), 24, 30, 30)
	for row := range data.Len() {
		x := convert(make([]float64, data.Dim), data.Vector(row))
		if x[dead], x[bias] = 0, 0; row%20 != 1 {
			x[rare] = 0
		}
		sphere.Normalize(x)
		convert(data.Vector(row), x)
		data.Vector(row)[bias] = 0.75 // so every row has length 1.25
	}
	for _, process := range []string{"vmf", "hybrid", "gaussian"} {
		samples := mustSample(t, mustTrain(t, data, TrainOptions{Steps: 1, Process: process}), SampleOptions{Difficulty: Band{0.5, 1}})
		for row := range samples.Len() {
			if x := samples.Vector(row); x[dead] != 0 || x[bias] != 0.75 || x[rare] == 0 {
				t.Fatalf("%s: got %v, want 0, 0.75 and a value that varies", process, x[dead:rare+1])
			}
		}
		if lengths := samples.Lengths(); process == "vmf" && !(math.Abs(lengths.Min-1.25)+math.Abs(lengths.Max-1.25) < 1e-5) {
			t.Errorf("samples have lengths %+v, want 1.25", lengths)
		}
	}

	// Augment moves the samples of a class with fewer rows than values.
	added := mustAugment(t, data.Select(rowset.All(36)), AugmentOptions{Steps: 1}).Added
	if added.Len() == 0 {
		t.Fatal("no rows were added")
	}
	for row := range added.Len() {
		if x := added.Vector(row); x[dead] != 0 || x[bias] != 0.75 {
			t.Fatalf("an added row has %v, want 0 and 0.75", x[dead:rare])
		}
	}
}
