package dataset

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func meanDifference(a, b []uint8) float64 {
	sum := 0.0
	for i := range a {
		sum += math.Abs(float64(a[i]) - float64(b[i]))
	}
	return sum / float64(len(a))
}

func waves(size image.Point, channels int) picture {
	p := newPicture(size, channels)
	for i := range p.pixels {
		x, y, c := float64(i/channels%size.X), float64(i/channels/size.X), float64(i%channels)
		p.pixels[i] = uint8(128 + 60*math.Sin(x/(17+5*c)+y/40) + 30*math.Cos(y/(9+c)) + 20*math.Sin(x*y))
	}
	return p
}

func jpegOf(p picture) []byte {
	var buffer bytes.Buffer
	must(0, jpeg.Encode(&buffer, p.image(), &jpeg.Options{Quality: 95}))
	return buffer.Bytes()
}

func TestResizeAveragesDetailAndCropsTheCentre(t *testing.T) {
	p := newPicture(image.Pt(301, 100), 1)
	for i := range p.pixels {
		if x := i % 301; x > 75 && x < 225 { // the margins stay black
			p.pixels[i] = uint8(100 + 100*(i%2))
		}
	}
	if got := p.resize(image.Pt(10, 10)).pixels; slices.Min(got) < 149 || slices.Max(got) > 151 {
		t.Errorf("a chequerboard of 100 and 200 became %v", got)
	}
}

func TestReducedJPEGMatchesTheWholeOne(t *testing.T) {
	size := image.Pt(24, 20)
	for _, stored := range []image.Point{{70, 65}, {131, 97}, {203, 310}, {640, 480}, {900, 700}} {
		for _, channels := range []int{1, 3} {
			data := jpegOf(waves(stored, channels))
			want := flatten(must(jpeg.Decode(bytes.NewReader(data))), channels).resize(size)
			got, ok := parseJPEG(data).reduce(size)
			if !ok || got.imageShape != want.imageShape || !(meanDifference(got.pixels, want.pixels) < 1.5) {
				t.Errorf("%v with %d channels: got %v and %v, off by %.2f", stored, channels, got, ok, meanDifference(got.pixels, want.pixels))
			}
			if _, _, err := decodePicture(data[:len(data)*3/4], size); err == nil {
				t.Errorf("%v: a cut file was read", stored)
			}
		}
	}
}

func TestPlainPNGsDecodeExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := waves(image.Pt(rapid.IntRange(1, 40).Draw(t, "width"), rapid.IntRange(1, 40).Draw(t, "height")), 1+2*rapid.IntRange(0, 1).Draw(t, "colour"))
		copy(want.pixels, rapid.SliceOf(rapid.Byte()).Draw(t, "noise"))
		if got, ok := decodePlainPNG([]byte(pngOf(want.image()))); !ok || got.imageShape != want.imageShape || !bytes.Equal(got.pixels, want.pixels) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

// exifSegment is a JPEG's APP1 segment with just the orientation.
func exifSegment(turn byte) []byte {
	return append([]byte("\xff\xe1\x00\x22Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00"), turn, 0, 0, 0, 0, 0, 0)
}

func TestOrientations(t *testing.T) {
	stored := picture{imageShape{2, 3, 1}, []byte("abcdef")}
	// By EXIF 2.3, which gives the sides that the stored first row and column are shown on.
	for i, want := range []string{"abcdef", "cbafed", "fedcba", "defabc", "adbecf", "daebfc", "fcebda", "cfbead"} {
		turn := orientationOf(slices.Insert(jpegOf(stored), 2, exifSegment(byte(i+1))...))
		if got := turn.apply(stored); string(got.pixels) != want || (got.width == 2) != (i >= 4) {
			t.Errorf("orientation %d gives %s, %d wide; want %s", i+1, got.pixels, got.width, want)
		}
	}
}

func TestPixelValues(t *testing.T) {
	translucent := image.NewNRGBA(image.Rect(0, 0, 2, 1))
	translucent.SetNRGBA(1, 0, color.NRGBA{R: 255, A: 51})
	for data, want := range map[string][]uint8{
		"P5 2 1 255\n\n ": {10, 32},
		"P5\n# a comment\n2 1\n1000 \x03\xe8\x01\xf4": {255, 128},
		"P2 2 1 15 3\n15":  {51, 255},
		"P6 1 1 255 abc":   []byte("abc"),
		"P1 3 1 01 0":      {255, 0, 255},
		"P4 3 2 \x40\xa0":  {255, 0, 255, 0, 255, 0},
		pngOf(translucent): {255, 255, 255, 255, 204, 204},
		pngOf(&image.Gray16{Pix: []byte{7, 200}, Stride: 2, Rect: image.Rect(0, 0, 1, 1)}): {7},
	} {
		if got, _, err := decodePicture([]byte(data), image.Point{}); err != nil || !bytes.Equal(got.pixels, want) {
			t.Errorf("%q: got %v and %v, want %v", data, got.pixels, err, want)
		}
	}
}

func TestLossyWebPSpansBlackToWhite(t *testing.T) {
	img := image.NewYCbCr(image.Rect(0, 0, 2, 1), image.YCbCrSubsampleRatio420)
	img.Y[0], img.Y[1], img.Cb[0], img.Cr[0] = 16, 235, 128, 128
	widenVideoRange(img)
	if got := flatten(img, 3).pixels; !bytes.Equal(got, []byte{0, 0, 0, 255, 255, 255}) {
		t.Errorf("got %v", got)
	}
}

func TestRealData(t *testing.T) {
	root := os.Getenv("HSDIFF_DATA")
	if root == "" {
		t.Skip("HSDIFF_DATA is not set")
	}
	for path, want := range map[string]string{
		"mnist/test":                             "10000 images, 28×28 grey, in 10 classes",
		"cifar10/test_batch.bin":                 "1000 images, 32×32 colour, in 10 classes",
		"orl_faces":                              "400 images, 92×112 grey, in 40 classes",
		"pngsuite":                               "161 images, 32×32 colour, unlabelled",
		"jpeg_variants":                          "7 images, 32×32 colour, unlabelled",
		"earth/quakes_all.csv":                   "6120 points on the globe, unlabelled",
		"embeddings/faces128/faces.npz":          "2921 vectors of 128 values, in 353 classes",
		"embeddings/news1024/embeddings.parquet": "1389 vectors of 1024 values, in 2 classes",
	} {
		d := must(Load(filepath.Join(root, path), Options{SkipBad: true}))
		if skipped := d.Source.SkippedRows; d.Summary() != want || skipped != nil && !slices.Equal(skipped, []int{170, 296, 627, 999}) {
			t.Errorf("%s: got %s without rows %v, want %s", path, d.Summary(), skipped, want)
		}
	}
	// One landscape under four orientations, with a different digit drawn on each.
	turned := must(Load(filepath.Join(root, "exif_orientation"), Options{}))
	for i := range 4 {
		if difference := meanDifference(turned.Image(0), turned.Image(i)); !(difference < 2) {
			t.Errorf("picture %d differs from the upright one by %.1f", i, difference)
		}
	}
}
