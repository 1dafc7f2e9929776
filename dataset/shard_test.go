package dataset

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

func randomRows(layout Layout, rows int) *Dataset {
	random := rand.New(rand.NewPCG(1, 2))
	d := &Dataset{Layout: layout, Extras: []Extra{{Name: Difficulty, Floats: []float32{}}, {Name: Synthetic, Bools: []bool{}}}}
	for range rows {
		for range layout.Dim {
			if layout.IsImages() {
				d.Pixels = append(d.Pixels, uint8(random.Uint32()))
			} else {
				d.Vectors = append(d.Vectors, random.Float32())
			}
		}
		if len(layout.Classes) > 0 {
			d.Labels = append(d.Labels, random.Int32N(int32(len(layout.Classes))))
		}
		d.Extras[0].Floats, d.Extras[1].Bools = append(d.Extras[0].Floats, random.Float32()), append(d.Extras[1].Bools, random.IntN(2) == 0)
	}
	return d
}

// saveShard writes the rows from up to to, and opens the file again.
func saveShard(t *testing.T, d *Dataset, from, to int) *Shard {
	t.Helper()
	var rows []int
	for row := from; row < to; row++ {
		rows = append(rows, row)
	}
	path := filepath.Join(t.TempDir(), "shard.npz")
	w := must(CreateShard(path, d.Layout, len(rows), "origin", WriteOptions{}))
	must(0, errors.Join(w.Write(d.Select(rows)), w.Close()))
	return must(OpenShard(path))
}

func folderContents(folder string) map[string]string {
	contents, tree := map[string]string{}, os.DirFS(folder)
	must(0, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			contents[name] = string(must(fs.ReadFile(tree, name)))
		}
		return err
	}))
	return contents
}

// The longest rows fill several pages of a Parquet file, whose breaks must not follow those of the batches.
func TestShardsRewriteToTheBytesOfTheWhole(t *testing.T) {
	const rows = 150
	for _, layout := range []Layout{
		{Dim: 1000, Classes: []string{"a", "=b, é", "unused"}},
		{Dim: 2, Classes: []string{"-1", "20"}, IntegerLabels: true},
		{Dim: 3, LatLon: true},
		{Dim: 12, Height: 2, Width: 2, Channels: 3, Classes: []string{"cat", "dog"}},
	} {
		d, whole, joined := randomRows(layout, rows), t.TempDir(), t.TempDir()
		shards := []*Shard{saveShard(t, d, 0, 7), saveShard(t, d, 7, 7), saveShard(t, d, 7, 100), saveShard(t, d, 100, rows)}
		names := []string{"a.npz", "a.npy", "a.parquet", "a.csv", "a.jsonl"}
		if layout.IsImages() {
			names = append(names[:3], "a.png", "folder")
		}
		for _, name := range names {
			must(0, Save(filepath.Join(whole, name), d, WriteOptions{}))
			w := must(Create(filepath.Join(joined, name), shards[0].Layout, rows, WriteOptions{}))
			for _, shard := range shards {
				must(0, shard.Stream(w.Write))
			}
			must(0, w.Close())
			if !maps.Equal(folderContents(whole), folderContents(joined)) {
				t.Fatalf("%s differs for %+v", name, layout)
			}
		}
		if alone := must(Load(shards[0].Path, Options{})); alone.Len() != 7 {
			t.Errorf("a shard of 7 rows loads as %s", alone.Summary())
		}
	}
}

func TestAShardStreamsInBoundedBatches(t *testing.T) {
	d := randomRows(Layout{Dim: 1 << 15, Classes: []string{"a", "b"}}, 70)
	var sizes []int
	var values []float32
	must(0, saveShard(t, d, 0, 70).Stream(func(batch *Dataset) error {
		sizes, values = append(sizes, len(batch.Vectors)), append(values, batch.Vectors...)
		return nil
	}))
	if slices.Max(sizes) > shardBatchValues || !slices.Equal(values, d.Vectors) {
		t.Errorf("the batches held %v values, or the wrong ones", sizes)
	}
}

func TestADamagedShardIsRefusedOrUnharmed(t *testing.T) {
	d := randomRows(Layout{Dim: 2, Classes: []string{"a", "b"}}, 3)
	path := saveShard(t, d, 0, 3).Path
	whole := must(os.ReadFile(path))
	for at := 0; at < len(whole); at += 3 {
		flipped := bytes.Clone(whole)
		flipped[at] ^= 3
		for _, content := range [][]byte{flipped, whole[:at]} {
			must(0, os.WriteFile(path, content, 0o600))
			var got *Dataset
			shard, err := OpenShard(path)
			if err == nil {
				err = shard.Stream(func(batch *Dataset) error { got = batch; return nil })
			}
			if err != nil && (!errors.Is(err, badinput.Err) || !strings.Contains(err.Error(), path)) {
				t.Fatalf("byte %d: %v is not bad input that names the file", at, err)
			}
			if err == nil && (!slices.Equal(got.Vectors, d.Vectors) || !slices.Equal(got.Labels, d.Labels) || !slices.Equal(got.Extras[0].Floats, d.Extras[0].Floats)) {
				t.Fatalf("byte %d: the damage passed", at)
			}
		}
	}
}
