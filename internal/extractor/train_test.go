package extractor

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/device"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/synthetic"
)

var must = network.Must[*Extractor]

func bands(height, width, channels int, counts ...int) *dataset.Dataset {
	return synthetic.Images(rand.New(rand.NewPCG(1, 2)), height, width, channels, counts...)
}

func embed(t *testing.T, e *Extractor, images *dataset.Dataset) *dataset.Dataset {
	t.Helper()
	features, err := e.Embed(t.Context(), images, false, nil)
	if err != nil {
		t.Fatal(err)
	}
	return features
}

func dot(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i] * b[i])
	}
	return sum
}

// An untrained network puts these classes within a right angle of each other; the loss must push them beyond it.
func TestTrainingSeparatesUnseenRows(t *testing.T) {
	data := bands(9, 7, 3, 60, 20, 10)
	e := must(Train(t.Context(), data, Options{Steps: 60, NoCache: true}))
	unseen := e.Unseen(data)
	if len(unseen) < 9 || len(unseen) > 10 {
		t.Fatalf("%d of 90 rows are held back, want a tenth", len(unseen))
	}
	features := embed(t, e, data)
	for _, a := range unseen {
		for b := range data.Len() {
			cosine, same := dot(features.Vector(a), features.Vector(b)), data.Class(a) == data.Class(b)
			if a == b && !(math.Abs(cosine-1) < 1e-5) || same && !(cosine > 0.7) || !same && !(cosine < 0.1) {
				t.Fatalf("rows %d and %d, of one class: %v, have cosine %.3f", a, b, same, cosine)
			}
		}
	}
}

func TestHeldBackRowsDoNotReachTraining(t *testing.T) {
	data := bands(8, 8, 1, 20, 20)
	l := newLesson(data, 3)
	unseen := (&record{Seen: l.seen()}).extractor(nil).Unseen(data)
	for _, row := range unseen {
		clear(data.Image(row)) // no other pixel is black
	}
	batches := l.batches()
	for step := range 3 {
		if images, _ := batches(step); len(unseen) == 0 || slices.Contains(images.Values, 0) {
			t.Fatalf("step %d shows one of the held-back rows %v", step, unseen)
		}
	}
}

func TestUnseenRowsOfOtherData(t *testing.T) {
	data := bands(8, 8, 1, 20, 20)
	l := newLesson(data, 0)
	e := (&record{Seen: l.seen()}).extractor(nil)
	held, seen := e.Unseen(data), l.members[0]
	if got := e.Unseen(data.Select([]int{seen[0], held[0], seen[1]})); !slices.Equal(got, []int{1}) {
		t.Errorf("of a subset: got %v, want [1]", got)
	}
	if none, all := e.Unseen(data.Select(seen)), e.Unseen(data.Select(held)); none == nil || len(none) > 0 || all != nil {
		t.Errorf("got %#v for trained rows and %#v for new ones, want an empty list and nil", none, all)
	}
}

func TestArcFaceLoss(t *testing.T) {
	const margin = 0.3
	sharpness := 8 + 2*math.Log(2)
	for _, angle := range []float64{0.7, 2.9} {
		features, axes := network.NewArray(1, featureCount), network.NewArray(2, featureCount)
		features.Values[0], features.Values[1] = float32(5*math.Cos(angle)), float32(5*math.Sin(angle))
		axes.Row(0)[1], axes.Row(1)[0] = 2, 3
		inputs := []network.Array{features, {Dims: []int{1, 1}, Values: []float32{1}}, {Values: []float32{margin}}}
		program := network.Must(network.Compile(network.Must(device.CPU()), func(s network.Scope, in []*network.Node) []*network.Node {
			return []*network.Node{arcFace(s, in[0], in[1], in[2], 2)}
		}, network.Weights{axesName: axes}, inputs))
		own := math.Cos(angle + margin)
		if angle > math.Pi/2 {
			own = math.Cos(angle) - math.Sin(margin)
		}
		want := math.Log1p(math.Exp(sharpness * (math.Sin(angle) - own)))
		if got := network.Must(program.Run(inputs))[0].Values[0]; !(math.Abs(float64(got)-want) < 1e-4) {
			t.Errorf("at angle %v: loss %v, want %v", angle, got, want)
		}
		program.Close()
	}
}

func TestAnyShapeOfData(t *testing.T) {
	unlabelled := bands(8, 8, 1, 5, 5)
	unlabelled.Labels, unlabelled.Classes = nil, nil
	for name, data := range map[string]*dataset.Dataset{
		"one pixel": bands(1, 1, 3, 3, 3), "tall": bands(112, 9, 1, 3, 3), "an empty class": bands(8, 8, 1, 4, 0, 4),
		"10,000 classes":            bands(4, 4, 1, slices.Repeat([]int{1}, 10_000)...),
		"without labels, one class": bands(8, 8, 1, 6), "without labels, one image": bands(8, 8, 1, 1), "without labels": unlabelled,
	} {
		t.Run(name, func(t *testing.T) {
			e := must(Train(t.Context(), data, Options{Steps: 2, NoCache: true}))
			if strings.Contains(e.Name, "without labels") != strings.Contains(name, "without labels") {
				t.Errorf("the extractor is %q", e.Name)
			}
			if features := embed(t, e, bands(5, 6, 3, 1, 2)); features.Len() != 3 || features.Validate() != nil {
				t.Errorf("got %s: %v", features.Summary(), features.Validate())
			}
		})
	}
}

func TestResultIgnoresThreadsAndBatches(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	data := bands(8, 8, 1, 70, 70)
	features := func(threads int, seed uint64, rows *dataset.Dataset) []float32 {
		runtime.GOMAXPROCS(threads)
		vectors := embed(t, must(Train(t.Context(), data, Options{Steps: 4, Seed: seed, NoCache: true})), rows).Vectors
		return vectors[len(vectors)-featureCount:]
	}
	last := data.Select([]int{data.Len() - 1})
	if first := features(1, 0, data); !slices.Equal(first, features(3, 0, last)) || slices.Equal(first, features(1, 1, last)) {
		t.Error("the features must follow the seed, and nothing else")
	}
}

func TestCache(t *testing.T) {
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
	folder := filepath.Join(network.Must(os.UserCacheDir()), "hsdiff", "extractors")
	data := bands(8, 8, 1, 10, 10)
	get := func(why string, wantTraining bool, opts Options) *Extractor {
		t.Helper()
		trained := false
		opts.Steps, opts.Progress = max(opts.Steps, 1), func(int, int) { trained = true }
		e := must(Train(t.Context(), data, opts))
		if trained != wantTraining {
			t.Fatalf("%s: trained is %v", why, trained)
		}
		return e
	}
	first, second := get("empty", true, Options{}), get("filled", false, Options{})
	if !slices.Equal(embed(t, first, data).Vectors, embed(t, second, data).Vectors) || !slices.Equal(first.Unseen(data), second.Unseen(data)) {
		t.Error("the cached extractor differs")
	}
	if mode := network.Must(os.Stat(folder)).Mode(); mode.Perm() != 0o700 && runtime.GOOS != "windows" {
		t.Errorf("the cache has mode %v", mode)
	}

	path := network.Must(filepath.Glob(filepath.Join(folder, "*.safetensors")))[0]
	whole := network.Must(os.ReadFile(path))
	flipped := slices.Clone(whole)
	flipped[len(flipped)-4] ^= 1
	for _, damaged := range [][]byte{flipped, whole[:len(whole)/2]} {
		network.Must(0, os.WriteFile(path, damaged, 0o600))
		get("damaged", true, Options{})
		if !bytes.Equal(network.Must(os.ReadFile(path)), whole) {
			t.Error("the damaged file was not mended")
		}
	}

	get("another seed", true, Options{Seed: 1})
	get("more steps", true, Options{Steps: 2})
	data.Labels[0] = 1
	get("another label", true, Options{})
	data.Pixels[0]++
	get("another pixel", true, Options{})

	network.Must(0, errors.Join(os.RemoveAll(folder), os.WriteFile(folder, nil, 0o600)))
	get("unwritable", true, Options{})
}

func TestRefusals(t *testing.T) {
	data := bands(8, 8, 1, 3, 3)
	for _, bad := range []*dataset.Dataset{synthetic.Vectors(rand.New(rand.NewPCG(1, 1)), 4, 3, 3), data.Select(nil)} {
		if _, err := Train(t.Context(), bad, Options{NoCache: true}); !errors.Is(err, badinput.Err) {
			t.Errorf("%s: got %v, want bad input", bad.Summary(), err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if e, err := Train(ctx, data, Options{NoCache: true, Progress: func(int, int) { cancel() }}); e != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted run gave %v, %v", e, err)
	}
}
