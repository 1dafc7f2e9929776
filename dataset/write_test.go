package dataset

import (
	"encoding/csv"
	"errors"
	"fmt"
	"image"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

var oddClasses = []string{
	"../x", "a/b", `a\b`, "Cat", "cat", "é", "e\u0301", "=1+1", "'=1", "-1", "007", "7", "NA", "nul", ".", "..", ".hidden", " pad ",
	"train", "test", "100%", "%41", "#1", "a,b;c", "say \"hi\"\nnow", "[1, 2]", "0,5", "猫", "label", "extras.csv", "__MACOSX",
}

// made returns a data set with a row for each class, or three if it has none.
func made(layout Layout, classes ...string) *Dataset {
	d := &Dataset{Layout: layout, Extras: []Extra{{Name: Difficulty}, {Name: Synthetic}}}
	d.Classes = classes
	for row := range max(3, len(classes)) {
		for i := range d.Dim {
			if d.IsImages() {
				d.Pixels = append(d.Pixels, uint8(row*31+i))
			} else {
				d.Vectors = append(d.Vectors, float32(math.Sin(float64(row*31+i))))
			}
		}
		if classes != nil {
			d.Labels = append(d.Labels, int32((row+1)%len(classes)))
		}
		d.Extras[0].Floats, d.Extras[1].Bools = append(d.Extras[0].Floats, float32(row)/7), append(d.Extras[1].Bools, row > 0)
	}
	return d
}

var (
	vectorLayout = Layout{Dim: 2}
	colourLayout = Layout{Dim: 8 * 9 * 3, Height: 8, Width: 9, Channels: 3}
	greyLayout   = Layout{Dim: 8 * 9, Height: 8, Width: 9, Channels: 1}
	vectorPaths  = []string{"o.npz", "o.npy", "o.csv", "o.tsv", "o.parquet", "o.jsonl"}
	imagePaths   = []string{"o.npz", "o.npy", "o.parquet", "o"}
)

// roundTrip writes a data set one row at a time, and says how it reads back differently.
func roundTrip(path string, want *Dataset) error {
	w := must(Create(path, want.Layout, want.Len(), WriteOptions{Force: true}))
	defer w.Abort()
	for row := range want.Len() {
		must(0, w.Write(want.Select([]int{row})))
	}
	must(0, w.Close())
	got, err := Load(path, Options{})
	if err != nil {
		return err
	}
	near := func(a, b float32) bool { return a == b || want.LatLon && math.Abs(float64(a-b)) < 1e-6 }
	byName := func(a, b Extra) int { return strings.Compare(a.Name, b.Name) }
	if !slices.EqualFunc(got.Vectors, want.Vectors, near) || !slices.Equal(got.Pixels, want.Pixels) || labelsOf(got) != labelsOf(want) ||
		got.imageShape() != want.imageShape() || got.LatLon != want.LatLon || want.IntegerLabels && !got.IntegerLabels ||
		!reflect.DeepEqual(slices.SortedFunc(slices.Values(got.Extras), byName), want.Extras) {
		return fmt.Errorf("%s: got %+v, want %+v", path, got, want)
	}
	return nil
}

func TestEverythingWrittenReadsBack(t *testing.T) {
	t.Chdir(t.TempDir())
	integers, globe, bare := made(vectorLayout, "-1", "2", "10"), made(Layout{Dim: 3, LatLon: true}, "a", "b"), made(vectorLayout)
	integers.IntegerLabels, bare.Extras = true, nil
	globe.Vectors = []float32{0, 0.6, 0.8, -1, 0, 0, 0.48, -0.64, -0.6}
	for _, d := range []*Dataset{
		made(vectorLayout, oddClasses...), integers, globe, bare, bare.Select([]int{0}),
		made(colourLayout, oddClasses...), made(greyLayout), made(greyLayout, "train", "test"), made(greyLayout, "images"),
	} {
		paths := vectorPaths
		if d.IsImages() {
			paths = imagePaths
		}
		for _, path := range paths {
			if err := roundTrip(path, d); err != nil {
				t.Error(err)
			}
		}
	}
	if left := must(filepath.Glob(".*")); left != nil {
		t.Errorf("left behind: %q", left)
	}
}

func TestAnyLabelAndValueSurvives(t *testing.T) {
	t.Chdir(t.TempDir())
	label := rapid.StringOfN(rapid.RuneFrom([]rune("aA1.,;'\"=-#[] \t\r\n/%é")), 1, 5, -1)
	rapid.Check(t, func(t *rapid.T) {
		classes := rapid.SliceOfNDistinct(label, 1, 4, rapid.ID).Draw(t, "classes")
		d := made(vectorLayout, classes...)
		d.Vectors[0] = rapid.Float32().Draw(t, "value")
		if err := roundTrip(rapid.SampledFrom(vectorPaths).Draw(t, "path"), d); err != nil {
			t.Fatal(err)
		}
	})
}

func TestTextLabelsStayText(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"o.npz", "o.npy", "o.parquet", "o.jsonl"} {
		must(0, Save(path, made(vectorLayout, "1", "2"), WriteOptions{}))
		if must(Load(path, Options{})).IntegerLabels {
			t.Errorf("%s: text became integers", path)
		}
	}
	for text, want := range map[string]string{"=1+1": "'=1+1", "@A1": "'@A1", "+1": "'+1", "-2+3": "'-2+3", "-1": "-1", `a,"b"`: `a,"b"`} {
		if got := must(csv.NewReader(strings.NewReader(CSVCell(text))).Read()); !slices.Equal(got, []string{want}) {
			t.Errorf("%q is written as %q, want %q", text, got, want)
		}
	}
}

func TestFolderNamesAreDistinctEverywhere(t *testing.T) {
	seen := map[string]bool{}
	for _, name := range must(folderNames(oddClasses)) {
		if seen[strings.ToLower(name)] || !filepath.IsLocal(name) || strings.ContainsAny(name, `/\:"`) || name == "nul" || strings.Trim(name, ". ") != name {
			t.Errorf("%q is unsafe or taken", name)
		}
		seen[strings.ToLower(name)] = true
	}
}

func TestOtherExtrasAreNoCoordinates(t *testing.T) {
	t.Chdir(t.TempDir())
	d := made(vectorLayout)
	d.Extras = []Extra{{Name: "p1", Floats: sixValues[:3]}, {Name: "p2", Floats: sixValues[3:]}, {Name: "p3", Floats: sixValues[3:]}, {Name: "kept", Bools: []bool{true, true, true}}}
	for _, path := range vectorPaths {
		must(0, Save(path, d, WriteOptions{}))
		if got := must(Load(path, Options{})); !slices.Equal(got.Vectors, d.Vectors) || got.Labels != nil {
			t.Errorf("%s: got %+v", path, got)
		}
	}
}

func TestCreateRefusesAtOnce(t *testing.T) {
	files{"old.npz": "mine", "x.labels.npz": "mine", "photos/cat/00001.png": shade(1)}.enter(t)
	must(0, Save("added", made(greyLayout, "a"), WriteOptions{}))
	must(0, Save("ours", made(greyLayout, "a"), WriteOptions{}))
	must(0, os.WriteFile("added/a/notes.txt", nil, 0o666))
	for _, c := range []struct {
		path   string
		layout Layout
		force  bool
	}{
		{"old.npz", vectorLayout, false}, {"x.npy", vectorLayout, false}, {"ours", greyLayout, false},
		{"photos", greyLayout, true}, {"added", greyLayout, true}, {".", greyLayout, true}, {"missing/o.npz", vectorLayout, true},
		{"o.png", vectorLayout, true}, {"o", vectorLayout, true}, {"o.csv", greyLayout, true}, {"o.jpg", greyLayout, true},
	} {
		if _, err := Create(c.path, c.layout, 1, WriteOptions{Force: c.force}); !errors.Is(err, badinput.Err) {
			t.Errorf("%s: got %v", c.path, err)
		}
	}
	if left := must(filepath.Glob("*")); !slices.Equal(left, []string{"added", "old.npz", "ours", "photos", "x.labels.npz"}) {
		t.Errorf("the folder holds %q", left)
	}
}

func TestUnfinishedOutputLeavesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	for d, paths := range map[*Dataset][]string{made(vectorLayout, "a"): vectorPaths, made(greyLayout, "a"): {"o", "o.png"}} {
		for _, path := range paths {
			aborted := must(Create(path, d.Layout, 9, WriteOptions{}))
			must(0, aborted.Write(d))
			aborted.Abort()
			short := must(Create(path, d.Layout, 9, WriteOptions{}))
			must(0, short.Write(d))
			if err, left := short.Close(), must(filepath.Glob("*")); err == nil || left != nil {
				t.Fatalf("%s: Close gave %v, and left %q", path, err, left)
			}
		}
	}
}

func TestGridIsBounded(t *testing.T) {
	t.Chdir(t.TempDir())
	for classes, want := range map[int]int{1: 256, 10: 160, 100: 40 * 16} {
		d := made(greyLayout, positions(classes)...)
		w := must(Create("o.png", d.Layout, 100*d.Len(), WriteOptions{Force: true}))
		for range 100 {
			must(0, w.Write(d))
		}
		must(0, w.Close())
		config, _, err := image.DecodeConfig(strings.NewReader(string(must(os.ReadFile("o.png")))))
		if w.Shown() != want || w.Note() == "" || err != nil || config.Height > 3000 {
			t.Errorf("%d classes: %d shown in %+v (%v), want %d", classes, w.Shown(), config, err, want)
		}
	}
}
