package dataset

import (
	"bytes"
	"compress/gzip"
	"image"
	"image/png"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

// fuzzFile feeds a file of that name to the loader, and checks what it accepts.
func fuzzFile(f *testing.F, name string, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		in, err := memoryInput(name, data)
		if err != nil {
			return
		}
		if list, err := openLabelTable(in, formatCSV, "", 3); err == nil {
			_, _, _ = list.labels("", -1)
		}
		l := newLoader(name, Options{SkipBad: true})
		if l.readInput(in, "") != nil {
			return
		}
		d, err := l.finish()
		if err != nil {
			return
		}
		infinite := func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) }
		if d.Len() == 0 || d.Len() != l.rows-len(d.Source.SkippedRows) || d.Labels != nil && len(d.Labels) != d.Len() ||
			slices.ContainsFunc(d.Vectors, infinite) {
			t.Errorf("accepted %+v", d)
		}
	})
}

func seedsIn(forms files, endings ...string) (seeds []string) {
	for name, content := range forms {
		if slices.Contains(endings, ending(name)) {
			seeds = append(seeds, content)
		}
	}
	return seeds
}

func FuzzCSV(f *testing.F) {
	fuzzFile(f, "a.csv", append(seedsIn(savedForms, ".csv", ".txt"), "lat,lon,difficulty\n1,2,.5\n", "1.5,2,3\n0.5,4,5\n")...)
}

func FuzzJSON(f *testing.F) { fuzzFile(f, "a.json", seedsIn(savedForms, ".json", ".jsonl")...) }

func FuzzArrays(f *testing.F) {
	pixels := strings.Repeat("\x05", 144)
	fuzzFile(f, "a", append(seedsIn(arrayForms, ".npy", ".npz", ".safetensors"), idxImages+pixels, npy("|u1", []byte(pixels), 1, 4, 6, 6),
		safetensorsFile(`{"x":{"dtype":"I8","shape":[2,3],"data_offsets":[0,6]},"y":{"dtype":"U8","shape":[2],"data_offsets":[6,8]},`+
			`"lat":{"dtype":"I8","shape":[2],"data_offsets":[0,2]},"lon":{"dtype":"I8","shape":[2],"data_offsets":[0,2]}}`, "abcdefgh"))...)
}

func FuzzParquet(f *testing.F) {
	fuzzFile(f, "a.parquet", parquetOf(listRows), parquetOf(listRows, parquet.DataPageVersion(1)), parquetOf(wideRows, parquet.Compression(&parquet.Snappy)))
}

func FuzzArchives(f *testing.F) {
	listed := files{"1.pgm": "P5 1 1 255 a", "2.pgm": "P5 1 1 255 b", "labels.csv": "file,label\n1.pgm,a\n2,b\n"}
	fuzzFile(f, "a", pets.zipped(), listed.zipped(), string(must(io.ReadAll(must(gzip.NewReader(strings.NewReader(listed.tarred())))))))
}

// FuzzImages calls our own decoders directly, since decodePicture would hide their panics.
func FuzzImages(f *testing.F) {
	f.Add(slices.Insert(jpegOf(waves(image.Pt(17, 9), 3)), 2, exifSegment(6)...))
	f.Add(jpegOf(waves(image.Pt(9, 20), 1)))
	for _, seed := range []string{pngOf(waves(image.Pt(5, 4), 3).image()), "P5 2 1 255\nab", "P3 1 1 9 1 2 3", "P4 3 2 ab", "RIFF....WEBPEXIF\x08\x00\x00\x00II*\x00\x08\x00\x00\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		orientationOf(data)
		if isNetpbm(data) {
			_, _ = decodeNetpbm(data)
		}
		if file := parseJPEG(data); file != nil {
			file.reduce(image.Pt(3, 2))
		}
		if got, ok := decodePlainPNG(data); ok {
			if img, err := png.Decode(bytes.NewReader(data)); err == nil && !bytes.Equal(got.pixels, flatten(img, got.channels).pixels) {
				t.Error("image/png gives other pixels")
			}
		}
	})
}

func FuzzMat(f *testing.F) {
	f.Add([]byte(matFile(carAnnotations("fname", "1.jpg", "2.jpg"), carNames)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if variables, err := parseMat(data); (variables == nil) == (err == nil) {
			t.Errorf("got %v and %v", variables, err)
		}
	})
}
