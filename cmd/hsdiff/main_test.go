package main

import (
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/atomicfile"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/synthetic"
	"github.com/hyperspherediff/hsdiff/internal/weightfile"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"hsdiff": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"gendata": gendata, "status": status, "waitfor": waitFor, "samefile": sameFile, "samemodel": sameModel,
		},
		Setup: func(env *testscript.Env) error {
			env.Setenv("HSDIFF_DATA", os.Getenv("HSDIFF_DATA"))
			env.Setenv("CUDA_VISIBLE_DEVICES", "")                 // results repeat exactly only on the CPU
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home")) // which also holds the cache
			return nil
		},
	})
}

// gendata vectors|images|towns FILE [ROWS [SEED]] writes rows of the classes a, b and c.
func gendata(ts *testscript.TestScript, _ bool, args []string) {
	numbers := []int{150, 1}
	for i, arg := range args[2:] {
		var err error
		numbers[i], err = strconv.Atoi(arg)
		ts.Check(err)
	}
	random := rand.New(rand.NewPCG(uint64(numbers[1]), 0))
	counts := slices.Repeat([]int{numbers[0] / 3}, 3)
	data := synthetic.Vectors(random, 8, counts...)
	if args[0] == "images" {
		data = synthetic.Images(random, 8, 8, 1, counts...)
	}
	if args[0] == "towns" { // two for each class, far apart and very small
		data = synthetic.Vectors(random, 3, counts...)
		for row := range data.Len() {
			for k := range data.Dim {
				data.Vector(row)[k] = float32(0.003 * random.NormFloat64())
			}
			data.Vector(row)[(data.Class(row)+row%2)%3] = 1
		}
	}
	data.Classes = []string{"a", "b", "c"}
	if filepath.Ext(args[1]) == ".safetensors" {
		arrays := network.Weights{"x": {Dims: []int{data.Len(), data.Dim}, Values: data.Vectors}}
		ts.Check(atomicfile.Write(ts.MkAbs(args[1]), func(w io.Writer) error { return weightfile.Write(w, arrays, nil) }))
		return
	}
	ts.Check(dataset.Save(ts.MkAbs(args[1]), data, dataset.WriteOptions{}))
}

// status N COMMAND... runs a command that must exit with status N.
func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// waitfor FILE waits until the file exists.
func waitFor(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(ts.MkAbs(args[0])); err == nil {
			return
		}
	}
	ts.Fatalf("%s did not appear", args[0])
}

// samefile A B is cmp for binary files, whose difference would be unreadable.
func sameFile(ts *testscript.TestScript, negated bool, args []string) {
	if same := ts.ReadFile(args[0]) == ts.ReadFile(args[1]); same == negated {
		ts.Fatalf("%s and %s: same is %v", args[0], args[1], same)
	}
}
