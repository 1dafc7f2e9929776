package main

import (
	"math"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/internal/weightfile"
)

// samemodel A B requires two models, whose networks must have learned, to agree to 1e-4 in every weight and loss.
func sameModel(ts *testscript.TestScript, _ bool, args []string) {
	var weights [2]map[string][]float32
	for i := range weights {
		model, err := hsdiff.Open(ts.MkAbs(args[i]))
		ts.Check(err)
		info := model.Info()
		if info.Kept.Step != info.Steps || info.Steps == 0 {
			ts.Fatalf("%s keeps the weights of step %d of %d", args[i], info.Kept.Step, info.Steps)
		}
		weights[i] = map[string][]float32{"losses": {float32(info.Kept.Training), float32(info.Kept.HeldOut)}}
		arrays, _, err := weightfile.Read(ts.MkAbs(args[i]))
		ts.Check(err)
		for name, array := range arrays {
			weights[i][name] = array.Values
		}
	}
	var worst float64
	for name, values := range weights[0] {
		for i, value := range values {
			worst = max(worst, math.Abs(float64(value-weights[1][name][i])))
		}
	}
	ts.Logf("the greatest difference is %.2g", worst)
	if !(worst <= 1e-4) {
		ts.Fatalf("%s and %s differ by %.2g", args[0], args[1], worst)
	}
}
