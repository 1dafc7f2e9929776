package dataset

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"runtime"
	"strings"
	"testing"
)

func safetensorsFile(header, data string) string {
	return littleEndian(uint64(len(header))) + header + data
}

const idxImages, idxLabels = "\x00\x00\x08\x03\x00\x00\x00\x02\x00\x00\x00\x08\x00\x00\x00\x09", "\x00\x00\x08\x01\x00\x00\x00\x02\x07\x03"

// arrayForms holds sixValues in each type, order and container.
var arrayForms = files{
	"f4.npy":      npy("<f4", sixValues, 3, 2),
	"f8.npy.gz":   gzipped(npy("<f8", []float64{0.5, -1.25, 2.5, 0.75, -3.5, 1.5}, 3, 2)),
	"f2.npy":      npy("<f2", []uint16{0x3800, 0xbd00, 0x4100, 0x3a00, 0xc300, 0x3e00}, 3, 2),
	"big.npy":     npy(">f4", must(binary.Append(nil, binary.BigEndian, sixValues)), 3, 2),
	"fortran.npy": strings.Replace(npy("<f4", []float32{0.5, 2.5, -3.5, -1.25, 0.75, 1.5}, 3, 2), "False", "True ", 1),
	"pooled.npy":  npy("<f4", sixValues, 3, 2, 1, 1),
	"one.npz":     files{"whatever.npy": npy("<f4", sixValues, 3, 2)}.zipped(),
	"bf16.safetensors": safetensorsFile(`{"__metadata__":{},"e":{"dtype":"BF16","shape":[3,2],"data_offsets":[0,12]}}`,
		littleEndian([]uint16{0x3f00, 0xbfa0, 0x4020, 0x3f40, 0xc060, 0x3fc0})),
}

func TestArrays(t *testing.T) {
	var cases []loadCase
	for name, content := range arrayForms {
		cases = append(cases, loadCase{name: name, files: files{name: content}, values: sixValues})
	}
	x, other := npy("<f4", sixValues, 3, 2), npy("|i1", []int8{1, -2}, 1, 2)
	npz := func(members files) files { return files{"a.npz": members.zipped()} }
	withLabels := func(y string) files { return npz(files{"X.npy": x, "y.npy": y}) }
	splits := npz(files{"x_train.npy": x, "y_train.npy": npy("|u1", []byte{1, 2, 3}, 3), "x_test.npy": other, "y_test.npy": npy("|u1", []byte{9}, 1)})
	pixels := strings.Repeat("\x05", 72) + strings.Repeat("\x06", 72)
	damaged := []byte(files{"x.npy": x}.zipped())
	damaged[strings.Index(string(damaged), "PK\x01\x02")+16]++ // the checksum in the directory
	runLoadCases(t, append(cases, []loadCase{
		{name: "text labels", files: withLabels(npy("<U2", []rune("é\x0007猫\x00"), 3)), values: sixValues, labels: "é|07|猫"},
		{name: "whole floats", files: withLabels(npy("<f8", []float64{2, -1, 10}, 3, 1)), values: sixValues, labels: "2|-1|10"},
		{name: "one-hot", files: withLabels(npy("|u1", []byte{0, 1, 1, 0, 0, 1}, 3, 2)), values: sixValues, labels: "1|0|1"},
		{name: "fractions", files: withLabels(npy("<f4", []float32{2, 0.5, 1}, 3)), says: []string{"0.5", "--labels none"}},
		{name: "label count", files: withLabels(npy("|u1", []byte{1, 2}, 2)), says: []string{"3 rows", "2 labels"}},
		{name: "pickled labels", files: withLabels(npy("|O", []byte("cos"), 3)), says: []string{`key "y"`, "pickled"}},
		{name: "pickled", files: files{"a.npy": npy("|O", []byte("cos"), 3)}, says: []string{"pickled"}},
		{name: "two keys", files: npz(files{"p.npy": x, "q.npy": x}), says: []string{`"p", "q"`, "--vectors"}},
		{name: "train split", files: splits, values: sixValues, labels: "1|2|3", says: []string{`left out "x_test", "y_test"`}},
		{name: "test split", files: splits, opts: Options{Vectors: "x_test"}, values: []float32{1, -2}, labels: "9"},
		{name: "checksum", files: files{"a.npz": string(damaged)}, says: []string{"damaged"}},
		{name: "cut npz", files: files{"a.npz": string(damaged[:99])}, says: []string{"cut short"}},
		{name: "NaN", files: files{"a.npy": npy("<f4", []float32{1, 2, float32(math.NaN()), 1}, 2, 2)}, says: []string{"row 1", "NaN"}},
		{name: "extreme", files: files{"a.npy": npy("<f4", []float32{1e-30, 0, 3e38, 1}, 2, 2)}, values: []float32{1e-30, 0, 3e38, 1}},
		{name: "one vector", files: files{"a.npy": npy("<f4", sixValues, 6)}, opts: Options{Dim: 6}, values: sixValues},
		{name: "a mere list", files: files{"a.npy": npy("<f4", sixValues, 6)}, says: []string{"[rows, values]"}},
		{
			name: "one image", files: files{"a.npy": npy("|u1", []byte(pixels), 8, 6, 3)}, opts: Options{Height: 8, Width: 6, Dim: 144},
			values: []float32{5}, shape: imageShape{8, 6, 3},
		},
		{name: "standardised images", files: files{"a.npy": npy("<f4", sixValues, 1, 2, 3)}, says: []string{"-3.5", "uint8"}},
		{
			name: "IDX", files: files{"t10k-images-idx3-ubyte.gz": gzipped(idxImages + pixels), "t10k-labels-idx1-ubyte": idxLabels},
			path: "t10k-images-idx3-ubyte.gz", values: []float32{5, 6}, shape: imageShape{8, 9, 1}, labels: "7|3",
		},
		{
			name: "forced shape", files: files{"a.idx": idxImages + pixels}, opts: Options{Height: 4, Width: 6, Channels: 3},
			values: []float32{5, 6}, shape: imageShape{4, 6, 3}, says: []string{"from 9×8 grey to 6×4 colour"},
		},
	}...))
}

func TestFalseClaimsAllocateNothing(t *testing.T) {
	huge := npy("<f4", sixValues, 1_000_000, 512)
	hugePNG := []byte(greyPNG(8, 8, 0))
	copy(hugePNG[16:], "\x00\x00\x30\x00\x00\x00\x30\x00")
	binary.BigEndian.PutUint32(hugePNG[29:], crc32.ChecksumIEEE(hugePNG[12:29]))
	claims := files{
		"a.npy": huge, "a.npy.gz": gzipped(huge), "a.npz": files{"x.npy": huge}.zipped(),
		"overflow.npy": npy("<f4", sixValues, 1<<62, 4), "header.npy": "\x93NUMPY\x02\x00\xff\xff\xff\xff",
		"a.idx":         "\x00\x00\x08\x03\x00\x10\x00\x00\x00\x00\x00\x1c\x00\x00\x00\x1c",
		"a.safetensors": safetensorsFile(`{"x":{"dtype":"F32","shape":[1000000,512],"data_offsets":[0,2048000000]}}`, ""),
		"b.safetensors": "\xff\xff\xff\x7f\x00\x00\x00\x00{}", "a.parquet": "PAR1....\xff\xff\xff\x7fPAR1",
		"a.png": string(hugePNG), "a.pgm": "P5 16000 16000 255\n.",
	}
	claims.enter(t)
	for name := range claims {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Load(name, Options{})
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; err == nil || allocated > 8<<20 {
			t.Errorf("%s: allocated %d bytes, and got %v", name, allocated, err)
		}
	}
}
