package dataset

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"image"
	"image/png"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

// files maps paths to contents.
type files map[string]string

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// enter makes a folder of the files the current one.
func (f files) enter(t testing.TB) {
	t.Chdir(t.TempDir())
	for name, content := range f {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(content), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
}

func (f files) zipped() string {
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		must(must(archive.Create(name)).Write([]byte(f[name])))
	}
	must(0, archive.Close())
	return buffer.String()
}

func gzipped(content string) string {
	var buffer bytes.Buffer
	w := gzip.NewWriter(&buffer)
	must(w.Write([]byte(content)))
	must(0, w.Close())
	return buffer.String()
}

func littleEndian(values any) string {
	return string(must(binary.Append(nil, binary.LittleEndian, values)))
}

func npy(descr string, values any, shape ...int) string {
	return string(npyHeader(descr, shape...)) + littleEndian(values)
}

func pngOf(img image.Image) string {
	var buffer bytes.Buffer
	must(0, png.Encode(&buffer, img))
	return buffer.String()
}

// greyPNG returns an image of one shade, by which a test can tell it from others.
func greyPNG(width, height int, shade uint8) string {
	return pngOf(picture{imageShape{height, width, 1}, bytes.Repeat([]byte{shade}, width*height)}.image())
}

func labelsOf(d *Dataset) string { return strings.Join(gather(d.Classes, 1, widen(d.Labels)), "|") }

func widen(labels []int32) (indexes []int) {
	for _, label := range labels {
		indexes = append(indexes, int(label))
	}
	return indexes
}

// loadCase is a set of files, and what loading one of them must give.
type loadCase struct {
	name  string
	files files
	// path may be left out if there is one file.
	path string
	opts Options

	// values holds all the vectors, or the first byte of each image.
	values []float32
	shape  imageShape
	labels string
	// says holds the words that the error or, if values are expected, the Source must contain.
	says []string
}

func runLoadCases(t *testing.T, cases []loadCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			c.files.enter(t)
			for name := range c.files {
				if c.path == "" {
					c.path = name
				}
			}
			d, err := Load(c.path, c.opts)
			var said string
			switch {
			case c.values == nil && !errors.Is(err, badinput.Err):
				t.Fatalf("got %v, want bad input", err)
			case c.values == nil:
				said, c.says = err.Error(), append(c.says, c.path)
			case err != nil:
				t.Fatal(err)
			default:
				values := d.Vectors
				for row := 0; row < len(d.Pixels); row += d.Dim {
					values = append(values, float32(d.Pixels[row]))
				}
				if !slices.Equal(values, c.values) || labelsOf(d) != c.labels || d.imageShape() != c.shape {
					t.Errorf("got %v, labels %q and shape %v; want %v, %q and %v", values, labelsOf(d), d.imageShape(), c.values, c.labels, c.shape)
				}
				said = d.Source.String()
			}
			for _, words := range c.says {
				if !strings.Contains(filepath.ToSlash(said), words) {
					t.Errorf("%q does not say %q", said, words)
				}
			}
		})
	}
}
