package dataset_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/hyperspherediff/hsdiff/dataset"
)

func Example() {
	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	path := filepath.Join(folder, "pets.csv")
	pets := &dataset.Dataset{
		Layout:  dataset.Layout{Dim: 2, Classes: []string{"cat", "dog"}},
		Vectors: []float32{1, 0, 0.6, 0.8, 0, 1},
		Labels:  []int32{0, 1, 1},
	}
	if err := dataset.Save(path, pets, dataset.WriteOptions{}); err != nil {
		log.Fatal(err)
	}

	loaded, err := dataset.Load(path, dataset.Options{})
	if err != nil {
		log.Fatal(err)
	}
	os.RemoveAll(folder)
	fmt.Println(loaded.Summary())
	fmt.Println(loaded.Source)
	// Output:
	// 3 vectors of 2 values, in 2 classes
	// CSV; rows from columns "x0", "x1"; labels from column "label"
}
