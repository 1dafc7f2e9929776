package metrics

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hyperspherediff/hsdiff/dataset"
)

func loadReal(t *testing.T, name, labels string) *dataset.Dataset {
	t.Helper()
	folder := os.Getenv("HSDIFF_DATA")
	if folder == "" {
		t.Skip("set HSDIFF_DATA to test on real data")
	}
	var options dataset.Options
	if labels != "" {
		options.Labels = filepath.Join(folder, labels)
	}
	data, err := dataset.Load(filepath.Join(folder, name), options)
	if err != nil {
		t.Fatal(err)
	}
	if data.IsImages() {
		data = data.Select(seeded(1).Perm(data.Len())[:2000])
		for _, pixel := range data.Pixels {
			data.Vectors = append(data.Vectors, float32(pixel)/255)
		}
		data.Pixels, data.Height, data.Width, data.Channels = nil, 0, 0, 0
	}
	return data
}

// deal gives three fifths of the rows to the real set, and a fifth each to the samples and the held-out set.
func deal(data *dataset.Dataset) (reals, fresh, holdout *dataset.Dataset) {
	rows := seeded(1).Perm(data.Len())
	fifth := len(rows) / 5
	return data.Select(rows[2*fifth:]), data.Select(rows[:fifth]), data.Select(rows[fifth : 2*fifth])
}

var realSets = []struct {
	name, file, labels string
	excused            []Fault
}{
	{name: "MNIST pixels", file: "mnist/t10k-images-idx3-ubyte.gz"},
	{name: "faces", file: "embeddings/faces128/faces.npz"},
	{name: "intents", file: "embeddings/intents384/extended_train_embeddings.npy", labels: "embeddings/intents384/extended_train.csv"},
	{name: "earthquakes", file: "earth/quakes_all.csv", excused: []Fault{Mislabelled}},
	{name: "floods", file: "earth/flood.csv", excused: []Fault{Mislabelled}},
}

func TestVerdictOnRealData(t *testing.T) {
	for _, set := range realSets {
		t.Run(set.name, func(t *testing.T) {
			reals, fresh, holdout := deal(loadReal(t, set.file, set.labels))
			checkVerdicts(t, reals, fresh, holdout, set.excused...)
		})
	}
}
