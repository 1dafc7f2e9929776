package main

import (
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/synthetic"
)

// manualInputs makes the files that a page may read without having written them.
var manualInputs = map[string]func(path string) error{
	"faces.npz": saving(faces, 1), "real.npz": saving(faces, 1), "model.safetensors": training(faces),
	"train.npz": saving(faces, 1), "test.npz": saving(faces, 2), "rows.npz": saving(faces, 2),
	"samples.npz": saving(faces, 3), "new.npz": saving(faces, 3), "embeddings.npz": saving(faces, 3),

	"photos": saving(photos, 1), "photos.safetensors": training(photos),
	"faces": saving(photos, 1), "train": saving(photos, 1), "test": saving(photos, 2), "samples": saving(photos, 3),
	"w600k_r50.onnx": func(path string) error { return synthetic.SaveONNX(path, 112) },

	"quakes.csv": saving(quakes, 1), "quakes.safetensors": training(quakes),
}

type maker func(*rand.Rand) *dataset.Dataset

func faces(random *rand.Rand) *dataset.Dataset {
	data := synthetic.Vectors(random, 64, 60, 40, 20)
	data.Classes = []string{"alice", "bob", "carol"}
	return data
}

func photos(random *rand.Rand) *dataset.Dataset {
	data := synthetic.Images(random, 8, 8, 1, 40, 30, 20)
	data.Classes = []string{"cat", "dog", "fox"}
	return data
}

func quakes(random *rand.Rand) *dataset.Dataset {
	data := synthetic.Vectors(random, 3, 60, 40)
	data.Classes, data.LatLon = []string{"deep", "shallow"}, true
	return data
}

func saving(data maker, seed uint64) func(string) error {
	return func(path string) error {
		return dataset.Save(path, data(rand.New(rand.NewPCG(seed, 0))), dataset.WriteOptions{})
	}
}

// training saves a model of the rows that saving gives with seed 1, as they read back.
func training(data maker) func(string) error {
	return func(path string) error {
		rows := data(rand.New(rand.NewPCG(1, 0)))
		source := path + ".npz"
		if rows.LatLon {
			source = path + ".csv"
		}
		if err := dataset.Save(source, rows, dataset.WriteOptions{}); err != nil {
			return err
		}
		_, err := hsdiff.Train(context.Background(), network.Must(dataset.Load(source, dataset.Options{})), hsdiff.TrainOptions{Steps: 2, BatchSize: 8, Output: path})
		return err
	}
}

// manualFiles makes each input once, and copies it to the pages that ask for it.
type manualFiles struct {
	folder      string
	made        map[string]func() error
	environment []string
}

func newManualFiles(t *testing.T) manualFiles {
	f := manualFiles{folder: t.TempDir(), made: map[string]func() error{}}
	for name, write := range manualInputs {
		f.made[name] = sync.OnceValue(func() error { return write(filepath.Join(f.folder, name)) })
	}
	// Idle workers poll, which on one thread costs nothing. The cache of extractors lies under HOME.
	f.environment = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + f.folder, "GOMAXPROCS=1", "SLURM_ARRAY_TASK_ID=0"}
	return f
}

// provide puts the inputs that a command line names into a folder, unless they are there.
func (f manualFiles) provide(folder string, args []string) error {
	for i := 1; i < len(args); i++ {
		name, _, _ := strings.Cut(strings.TrimSuffix(args[i], "/"), ":") // DATA:ROW
		from, to := filepath.Join(f.folder, name), filepath.Join(folder, name)
		if _, err := os.Stat(to); err == nil || f.made[name] == nil || args[i-1] == "-o" {
			continue
		}
		if err := f.made[name](); err != nil {
			return err
		}
		if filepath.Ext(name) == "" {
			if err := os.CopyFS(to, os.DirFS(from)); err != nil {
				return err
			}
		} else if err := os.WriteFile(to, network.Must(os.ReadFile(from)), 0o600); err != nil {
			return err
		}
	}
	return nil
}
