package hsdiff

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/synthetic"
)

func TestShardsCoverEachRowOnceAndEvenly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		total, count := rapid.IntRange(1, maxSamples<<20).Draw(t, "total"), rapid.IntRange(1, 50).Draw(t, "count")
		next := 0
		for index := range count {
			from, to := Shard{index, count}.span(total)
			if extra := to - from - total/count; from != next || extra < 0 || extra > 1 {
				t.Fatalf("shard %d is %d to %d", index, from, to)
			}
			next = to
		}
		if next != total {
			t.Fatalf("the shards end at %d", next)
		}
	})
}

// writeShards samples each shard into a new folder, and returns the files, the last shard first.
func writeShards(t *testing.T, m *Model, opts SampleOptions, count int) (paths []string) {
	folder := t.TempDir()
	for index := count - 1; index >= 0; index-- {
		opts.Shard, paths = Shard{index, count}, append(paths, filepath.Join(folder, fmt.Sprint(index, ".npz")))
		network.Must(m.SampleTo(t.Context(), paths[len(paths)-1], opts, dataset.WriteOptions{}))
	}
	return paths
}

func TestMergedShardsEqualTheWholeRun(t *testing.T) {
	vectors := mustTrain(t, synthetic.Vectors(generator(1), 8, 30, 30, 30), TrainOptions{Steps: 3, BatchSize: 8})
	images := mustTrain(t, synthetic.Images(generator(1), 8, 8, 1, 10, 10), TrainOptions{Steps: 2, BatchSize: 4})
	renderer := mustTrain(t, synthetic.Images(generator(1), 8, 8, 1, 10, 10), TrainOptions{Steps: 1, BatchSize: 4, Condition: "embedding"})
	for name, c := range map[string]struct {
		model  *Model
		opts   SampleOptions
		shards int
	}{
		"uneven classes":        {vectors, SampleOptions{Total: 11, Seed: 4, Guidance: 1, Steps: 3}, 3},
		"more shards than rows": {vectors, SampleOptions{Total: 2, Steps: 3}, 4},
		"one shard":             {vectors, SampleOptions{PerClass: 2, Classes: []string{"c2", "c0"}, Steps: 3}, 1},
		"a stochastic sampler":  {vectors, SampleOptions{Total: 7, Sampler: "vmf", Steps: 5}, 2},
		"toward a class":        {vectors, SampleOptions{Total: 7, Toward: "c1", Steps: 3}, 2},
		"new classes":           {vectors, SampleOptions{NewClasses: 4, PerClass: 2, Steps: 3}, 3},
		"new images":            {renderer, SampleOptions{NewClasses: 2, Total: 3, Steps: 2}, 2},
		"given embeddings":      {renderer, SampleOptions{Embeddings: synthetic.Images(generator(2), 8, 8, 1, 1, 2, 2), Steps: 2}, 2},
		"images tried again":    {images, SampleOptions{Total: 5, Difficulty: Band{0.4, 0.6}, Steps: 2}, 2},
	} {
		whole, merged := filepath.Join(t.TempDir(), "whole.npz"), filepath.Join(t.TempDir(), "merged.npz")
		want := network.Must(c.model.SampleTo(t.Context(), whole, c.opts, dataset.WriteOptions{}))
		got := network.Must(Merge(t.Context(), writeShards(t, c.model, c.opts, c.shards), merged, MergeOptions{}))
		if got != want || !bytes.Equal(network.Must(os.ReadFile(whole)), network.Must(os.ReadFile(merged))) {
			t.Errorf("%s: the files differ", name)
		}
	}
}

// eachOption calls visit for every value in a struct of options, having made it alone other than zero.
func eachOption(options reflect.Value, visit func(name string)) {
	for field, value := range options.Fields() {
		switch zero := reflect.Zero(field.Type); {
		case value.Kind() == reflect.Func:
		case value.Kind() == reflect.Struct:
			eachOption(value, visit)
		default:
			switch value.Kind() {
			case reflect.Bool:
				value.SetBool(true)
			case reflect.String:
				value.SetString("a")
			case reflect.Slice:
				value.Set(reflect.MakeSlice(field.Type, 1, 1))
			case reflect.Pointer:
				value.Set(reflect.ValueOf(synthetic.Vectors(generator(1), 4, 2)))
			default:
				value.Set(reflect.ValueOf(1).Convert(field.Type))
			}
			visit(field.Name)
			value.Set(zero)
		}
	}
}

func TestAShardRecordsEveryOption(t *testing.T) {
	var opts SampleOptions
	seen := map[string]bool{}
	eachOption(reflect.ValueOf(&opts).Elem(), func(name string) {
		record := map[string]string{}
		err := recordFields(record, "", reflect.ValueOf(opts))
		if text := fmt.Sprint(record); err != nil || len(record) != 1 || seen[text] {
			t.Errorf("%s is recorded as %s: %v", name, text, err)
		}
		seen[fmt.Sprint(record)] = true
	})
	record := map[string]string{}
	for _, seed := range []uint64{1, 2} {
		network.Must(0, recordFields(record, fmt.Sprint(seed), reflect.ValueOf(synthetic.Vectors(generator(seed), 4, 2))))
	}
	if record["1"] == record["2"] {
		t.Errorf("two data sets are both recorded as %s", record["1"])
	}
}

// reorigin writes a shard again with a changed record.
func reorigin(path string, change func(*shardOrigin)) {
	shard := network.Must(dataset.OpenShard(path))
	var origin shardOrigin
	network.Must(0, json.Unmarshal(shard.Origin, &origin))
	change(&origin)
	writer := network.Must(dataset.CreateShard(path, shard.Layout, shard.Rows, origin, dataset.WriteOptions{Force: true}))
	network.Must(0, errors.Join(shard.Stream(writer.Write), writer.Close()))
}

func TestMergeChecksTheBackendAndTheRecord(t *testing.T) {
	m := mustTrain(t, synthetic.Vectors(generator(1), 8, 20), TrainOptions{Steps: 1, BatchSize: 4})
	paths, output := writeShards(t, m, SampleOptions{Total: 6, Steps: 2}, 3), filepath.Join(t.TempDir(), "out.csv")

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Merge(cancelled, paths, output, MergeOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted merge gave %v", err)
	}

	reorigin(paths[0], func(o *shardOrigin) { o.Backend = "an abacus" })
	_, err := Merge(t.Context(), paths, output, MergeOptions{})
	wantInputError(t, err, paths[0]+" is of another run than "+paths[2]+": the backend is an abacus")
	wantInputError(t, err, "--mixed-backends")
	if left := network.Must(os.ReadDir(filepath.Dir(output))); len(left) > 0 {
		t.Errorf("failed merges left %v", left)
	}
	if got := network.Must(Merge(t.Context(), paths, output, MergeOptions{MixedBackends: true})); got.Rows != 6 {
		t.Errorf("merged %d rows", got.Rows)
	}

	reorigin(paths[1], func(o *shardOrigin) { o.Total = 60 })
	_, err = Merge(t.Context(), paths, output, MergeOptions{MixedBackends: true, Force: true})
	wantInputError(t, err, paths[1]+": the record of its run is damaged")
}
