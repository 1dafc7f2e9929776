package hsdiff

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/rawbytes"
	"github.com/hyperspherediff/hsdiff/internal/synthetic"
	"github.com/hyperspherediff/hsdiff/internal/weightfile"
)

func writeTemporary(t testing.TB, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model.safetensors")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestASavedModelOpensWholeAndHoldsNoRow(t *testing.T) {
	data := synthetic.Vectors(generator(1), 12, 40, 40)
	m := mustTrain(t, data, TrainOptions{Steps: 20})
	path := filepath.Join(t.TempDir(), "model.safetensors")
	if err := m.Save(path); err != nil {
		t.Fatal(err)
	}
	opened, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	if !IsModel(path) || !reflect.DeepEqual(opened.Info(), m.Info()) || !bytes.Equal(fileBytes(t, opened), fileBytes(t, m)) ||
		!sameRows(mustSample(t, opened, SampleOptions{}), mustSample(t, m, SampleOptions{})) {
		t.Error("the opened model differs from the saved one")
	}
	for row := range data.Len() {
		if bytes.Contains(fileBytes(t, m), rawbytes.Of(data.Vector(row))) {
			t.Fatalf("the file holds row %d", row)
		}
	}
}

func TestDamagedModelsAreRefused(t *testing.T) {
	good := fileBytes(t, mustTrain(t, synthetic.Images(generator(2), 8, 8, 1, 10, 10), TrainOptions{Steps: 1, BatchSize: 2}))
	rewrite := func(change func(arrays network.Weights, metadata map[string]string)) []byte {
		arrays, metadata, err := weightfile.Read(writeTemporary(t, good))
		if err != nil {
			t.Fatal(err)
		}
		change(arrays, metadata)
		var file bytes.Buffer
		if err := weightfile.Write(&file, arrays, metadata); err != nil {
			t.Fatal(err)
		}
		return file.Bytes()
	}
	replace := func(old, with string) []byte {
		return rewrite(func(_ network.Weights, metadata map[string]string) {
			metadata[recordKey] = strings.Replace(metadata[recordKey], old, with, 1)
		})
	}
	for _, c := range []struct {
		text string
		file []byte
	}{
		{"not a safetensors", nil},
		{"not a safetensors", binary.LittleEndian.AppendUint64(nil, 1<<60)},
		{"not a whole", good[:100]},
		{"cut short", good[:len(good)-1]},
		{"no model", rewrite(func(_ network.Weights, m map[string]string) { clear(m) })},
		{"upgrade hsdiff", rewrite(func(_ network.Weights, m map[string]string) { m[versionKey] = "99" })},
		{"not finite", rewrite(func(a network.Weights, _ map[string]string) { a["gaussian/means"].Values[0] = float32(math.NaN()) })},
		{"not positive", rewrite(func(a network.Weights, _ map[string]string) { a["gaussian/within"].Values[0] = 0 })},
		{"is missing", rewrite(func(a network.Weights, _ map[string]string) { delete(a, "weights/stem.weight") })},
		{"do not fit", rewrite(func(a network.Weights, _ map[string]string) { delete(a, "gaussian/basis") })},
		{"has shape", replace(`"context":`, `"context":1`)},
		{"out of range", replace(`"widths":[`, `"widths":[999999999,`)},
		{"are not", replace(`"height":8`, `"height":999999999999`)},
		{"out of range", replace(`"held_out":[`, `"held_out":[-1,`)},
		{"unknown", replace(`"hybrid"`, `"other"`)},
	} {
		_, err := Open(writeTemporary(t, c.file))
		wantInputError(t, err, c.text)
	}
}

// FuzzOpen changes the record of a model, which must then be refused or give samples.
func FuzzOpen(f *testing.F) {
	m := mustTrain(f, synthetic.Vectors(generator(3), 4, 10, 10), TrainOptions{Steps: 1, Process: "hybrid"})
	arrays, metadata, err := weightfile.Read(writeTemporary(f, fileBytes(f, m)))
	if err != nil {
		f.Fatal(err)
	}
	f.Add(metadata[recordKey])
	f.Fuzz(func(t *testing.T, record string) {
		m, err := assemble(map[string]string{recordKey: record}, arrays)
		if err != nil {
			return
		}
		if samples, err := m.Sample(t.Context(), SampleOptions{Total: 1, Steps: 1}); err == nil && samples.Len() != 1 {
			t.Errorf("got %d samples of %+v", samples.Len(), m.Info())
		}
	})
}
