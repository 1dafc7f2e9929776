package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

// extend adds one row to the last class: 0.5, 0.25, …, the north pole, or a grey image. It returns the notes.
func extend(t *testing.T, in, out string, opts Options) string {
	t.Helper()
	original := must(Load(in, opts))
	added := original.Select([]int{0})
	added.Labels[0] = int32(len(original.Classes) - 1)
	for i := range added.Vectors {
		added.Vectors[i] = 1 / float32(int(2)<<i)
	}
	if added.LatLon {
		added.Vectors = []float32{0, 0, 1}
	}
	for i := range added.Pixels {
		added.Pixels[i] = 128
	}
	e, err := Extend(out, original, WriteOptions{Force: true})
	if err == nil {
		err = e.Finish(added)
	}
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(e.Notes, "\n")
}

func TestExtendText(t *testing.T) {
	for _, c := range []struct {
		name, in, out string
		files         files
		opts          Options
		want          string
	}{
		{
			name: "other columns, their order and every digit stay", in: "d.csv", out: "o.csv", opts: Options{SkipBad: true},
			files: files{"d.csv": "id,e1,class,text,e0\r\n7,0.12345678901234567,a,\"two\nlines\",1.5\r\n8,nan,a,bad,1\r\n9,1e-3,\"b,c\",=1+1,2.5\r\n"},
			want:  "id,e1,class,text,e0,synthetic\n7,0.12345678901234567,a,\"two\nlines\",1.5,false\n9,1e-3,\"b,c\",=1+1,2.5,false\n,0.25,\"b,c\",,0.5,true\n",
		},
		{
			name: "a spreadsheet's dialect", in: "d.csv", out: "o.csv",
			files: files{"d.csv": "\ufeffa;b;label;\n0,1;0,2;p;\n0,3;0,4;q;\n"},
			want:  "\ufeffa;b;label;synthetic\n0,1;0,2;p;false\n0,3;0,4;q;false\n0,5;0,25;q;true\n",
		},
		{
			name: "a list in a cell, and labels saved as floats", in: "d.csv.gz", out: "o.csv",
			files: files{"d.csv.gz": gzipped("label,v\n1.0,\"[0.1, 0.2]\"\n2.0,\"[0.3, 0.4]\"\n")},
			want:  "label,v,synthetic\n1.0,\"[0.1, 0.2]\",false\n2.0,\"[0.3, 0.4]\",false\n2.0,\"[0.5, 0.25]\",true\n",
		},
		{
			name: "no header", in: "d.txt", out: "o.txt", opts: Options{Labels: "3"},
			files: files{"d.txt": "0.1 0.2 1\n0.3  0.4 2 \n"},
			want:  "0.1 0.2 1 false\n0.3  0.4 2 false\n0.5 0.25 2 true\n",
		},
		{
			name: "places", in: "d.tsv", out: "o.tsv",
			files: files{"d.tsv": "lon\tlat\tlabel\tname\n10.123456789\t20\ta\tX\n"},
			want:  "lon\tlat\tlabel\tname\tsynthetic\n10.123456789\t20\ta\tX\tfalse\n0\t90\ta\t\ttrue\n",
		},
		{
			name: "nested JSON", in: "d.jsonl", out: "o.jsonl",
			files: files{"d.jsonl": `{"text": "hi", "meta": {"label": 3, "tags": ["p"]}, "vector": [0.1, 0.2]}` + "\n"},
			want: `{"text": "hi", "meta": {"label": 3, "tags": ["p"]}, "vector": [0.1, 0.2],"synthetic":false}` + "\n" +
				`{"text":null,"meta":{"label":3,"tags":null},"vector":[0.5, 0.25],"synthetic":true}` + "\n",
		},
		{
			name: "a JSON array", in: "d.json", out: "o.json",
			files: files{"d.json": `[{"e1": 0.1, "e0": 0.2, "label": "a"}]`},
			want:  "[\n" + `{"e1":0.1,"e0":0.2,"label":"a","synthetic":false},` + "\n" + `{"e1":0.25,"e0":0.5,"label":"a","synthetic":true}` + "\n]\n",
		},
		{
			name: "another format takes the other columns as text", in: "d.csv", out: "o.jsonl", opts: Options{Labels: "kind"},
			files: files{"d.csv": "text,e0,e1,kind,label\nhi,0.1,0.2,a,old\n"},
			want: `{"embedding":[0.1,0.2],"text":"hi","input_label":"old","synthetic":false,"label":"a"}` + "\n" +
				`{"embedding":[0.5,0.25],"text":null,"input_label":null,"synthetic":true,"label":"a"}` + "\n",
		},
		{
			name: "the columns beside the labels", in: "d.npy", out: "o.csv", opts: Options{Labels: "l.csv", SkipBad: true},
			files: files{"d.npy": npy("<f4", []float32{0, 0, 1, 2, 3, 4}, 3, 2), "l.csv": "text,label\nbad,a\n\"hi, you\",a\nbye,b\n"},
			want:  "x0,x1,text,synthetic,label\n1,2,\"hi, you\",false,a\n3,4,bye,false,b\n0.5,0.25,,true,b\n",
		},
		{
			name: "and matched by id", in: "d.csv", out: "o.csv", opts: Options{Labels: "l.csv"},
			files: files{"d.csv": "id,e0,e1\np,0.1,0.2\nq,0.3,0.4\n", "l.csv": "id,text,label\nq,bye,b\np,hi,a\n"},
			want:  "x0,x1,id,text,synthetic,label\n0.1,0.2,p,hi,false,a\n0.3,0.4,q,bye,false,b\n0.5,0.25,,,true,b\n",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.files.enter(t)
			extend(t, c.in, c.out, c.opts)
			if got := string(must(os.ReadFile(c.out))); got != c.want {
				t.Errorf("got\n%s\nwant\n%s", got, c.want)
			}
		})
	}
}

func TestExtendArrays(t *testing.T) {
	const third = 1.0 / 3 // which float32 would round
	columnMajor := strings.Replace(npy("<f8", []float64{third, 0, 3, 2, 0, 4}, 3, 2), "False", "True ", 1)
	files{"d.npz": files{
		"embeddings.npy": columnMajor, "labels.npy": npy("<i4", []int32{5, 5, 6}, 3), "id.npy": npy("<i2", []int16{7, 8, 9}, 3),
		"text.npy": npy("<U1", []rune("pqr"), 3), "version.npy": npy("<f4", []float32{2}), "objects.npy": npy("|O", []byte{1}, 3),
	}.zipped()}.enter(t)
	if notes := extend(t, "d.npz", "o.npz", Options{SkipBad: true}); !strings.Contains(notes, `"objects"`) {
		t.Errorf("the notes %q do not name the pickled array", notes)
	}
	out := must(openInput("o.npz"))
	defer out.close()
	for name, want := range map[string]string{
		"x": npy("<f8", []float64{third, 2, 3, 4, 0.5, 0.25}, 3, 2), "y": npy("<i8", []int64{5, 6, 6}, 3),
		"synthetic": npy("|b1", []bool{false, false, true}, 3), "id": npy("<i2", []int16{7, 9, -1}, 3),
		"text": npy("<U1", []rune("pr\x00"), 3), "version": npy("<f4", []float32{2}), "objects": npy("|O", []byte{1}, 3),
	} {
		if got := string(must(readMember(out, name+".npy"))); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	extend(t, "d.npz", "o.npy", Options{SkipBad: true})
	if d := must(Load("o.npy", Options{})); labelsOf(d) != "5|6|6" || d.Vector(2)[1] != 0.25 {
		t.Errorf("the .npy file has labels %s and values %v", labelsOf(d), d.Vectors)
	}
}

func TestExtendParquet(t *testing.T) {
	type meta struct {
		Label int32 `parquet:"label"`
		Year  int64 `parquet:"year"`
	}
	type before struct {
		Text   string    `parquet:"text"`
		Vector []float64 `parquet:"vector,list"`
		Tags   []string  `parquet:"tags,list"`
		Meta   meta      `parquet:"meta"`
	}
	var file bytes.Buffer
	must(0, parquet.Write(&file, []before{
		{"hi", []float64{1.0 / 3, 2}, []string{"p", "q"}, meta{1, 1999}}, {"bad", []float64{math.NaN()}, nil, meta{1, 0}}, {"bye", []float64{3, 4}, nil, meta{2, 2000}},
	}))
	files{"d.parquet": file.String()}.enter(t)
	extend(t, "d.parquet", "o.parquet", Options{SkipBad: true})

	type newMeta struct {
		Label int32  `parquet:"label"`
		Year  *int64 `parquet:"year"`
	}
	type after struct {
		Text      *string   `parquet:"text"`
		Vector    []float64 `parquet:"vector,list"`
		Tags      []string  `parquet:"tags,list,optional"`
		Meta      newMeta   `parquet:"meta"`
		Synthetic bool      `parquet:"synthetic"`
	}
	want := []after{
		{new("hi"), []float64{1.0 / 3, 2}, []string{"p", "q"}, newMeta{1, new(int64(1999))}, false},
		{new("bye"), []float64{3, 4}, []string{}, newMeta{2, new(int64(2000))}, false},
		{nil, []float64{0.5, 0.25}, nil, newMeta{2, nil}, true},
	}
	if got := must(parquet.ReadFile[after]("o.parquet")); !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
	out := must(openInput("o.parquet"))
	defer out.close()
	if names := strings.Join(must(openParquet(out)).names, " "); names != "text vector tags meta.label meta.year synthetic" {
		t.Errorf("the columns are %s", names)
	}

	extend(t, "d.parquet", "o.csv", Options{SkipBad: true})
	if notes := extend(t, "d.parquet", "o.npz", Options{SkipBad: true}); !strings.Contains(notes, `"tags"`) {
		t.Errorf("the notes %q do not name the column that is lost", notes)
	}
}

func TestNullableForPandas(t *testing.T) {
	const columns = `{"columns": [{"field_name": "id", "pandas_type": "uint64", "numpy_type": "%s"}, ` +
		`{"field_name": "y", "pandas_type": "int8", "numpy_type": "int8"}, {"field_name": "seen", "pandas_type": "bool", "numpy_type": "%s"}, ` +
		`{"field_name": "kind", "pandas_type": "categorical", "numpy_type": "int8"}]}`
	if got := nullableForPandas(fmt.Sprintf(columns, "uint64", "bool"), "y"); got != fmt.Sprintf(columns, "UInt64", "boolean") {
		t.Errorf("got %s", got)
	}
}

func TestExtendImages(t *testing.T) {
	large := greyPNG(200, 150, 9)
	photos := files{"p/cat/big.png": large, "p/dog/x/1.png": greyPNG(20, 20, 1), "p/dog/y/1.png": greyPNG(20, 20, 2)}
	for _, in := range []string{"p", "p.zip"} {
		files{"p.zip": photos.zipped(), "p/cat/big.png": large, "p/dog/x/1.png": photos["p/dog/x/1.png"], "p/dog/y/1.png": photos["p/dog/y/1.png"]}.enter(t)
		extend(t, in, "out", Options{})
		if notes := extend(t, in, "out", Options{}); !strings.Contains(notes, "32×32") { // replacing the first
			t.Errorf("the notes %q do not give the size of the new images", notes)
		}
		if string(must(os.ReadFile("out/cat/big.png"))) != large {
			t.Error("a real image changed")
		}
		const list = "hsdiff_file,synthetic\ncat/big.png,false\ndog/x/1.png,false\ndog/y/1.png,false\ndog/synthetic-00000.png,true\n"
		if got := string(must(os.ReadFile("out/" + extrasFile))); got != list {
			t.Errorf("the list is %q", got)
		}
		if d := must(Load("out", Options{})); labelsOf(d) != "cat|dog|dog|dog" || !slices.Equal(d.Extras[0].Bools, []bool{false, false, false, true}) {
			t.Errorf("read back labels %s and extras %v", labelsOf(d), d.Extras)
		}
	}

	files{"p/a.png": large, "p/b.png": large, "p/metadata.csv": "file_name,caption,label\nb.png,a dog,dog\na.png,a cat,cat\n"}.enter(t)
	extend(t, "p", "out", Options{})
	const list = "hsdiff_file,caption,synthetic\ncat/a.png,a cat,false\ndog/b.png,a dog,false\ndog/synthetic-00000.png,,true\n"
	if got := string(must(os.ReadFile("out/" + extrasFile))); got != list {
		t.Errorf("the list is %q", got)
	}

	extend(t, "p", "p.parquet", Options{})
	if d := must(Load("p.parquet", Options{})); labelsOf(d) != "cat|dog|dog" || d.Image(2)[0] != 128 {
		t.Errorf("read back labels %s", labelsOf(d))
	}
}

func TestExtendRefuses(t *testing.T) {
	const table = "e0,e1,label\n0.1,0.2,a\n"
	files{
		"d.csv": table, "changes.csv": table, "marked.csv": "e0,e1,label,synthetic\n0.1,0.2,a,false\n", "p/cat/a.png": greyPNG(8, 8, 1),
		"p/dog/a.png": greyPNG(8, 8, 2), "mine/a.png": greyPNG(8, 8, 1),
	}.enter(t)
	for _, c := range []struct{ in, out, says string }{
		{"d.csv", "marked.csv", "--force"},
		{"d.csv", "o.xlsx", "end its name in"},
		{"marked.csv", "o.csv", `"synthetic" already`},
		{"changes.csv", "o.csv", "has changed"},
		{"p", "p/more", "one inside the other"},
		{"p", "o.png", "only some"},
		{"p", "mine", "did not write"},
	} {
		original := must(Load(c.in, Options{}))
		if c.in == "changes.csv" {
			must(0, os.WriteFile(c.in, []byte(table+"0.3,0.4,a\n"), 0o666))
		}
		if _, err := Extend(c.out, original, WriteOptions{}); !errors.Is(err, badinput.Err) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s to %s: got %v, want bad input that says %q", c.in, c.out, err, c.says)
		}
	}
	if entries := must(os.ReadDir(".")); len(entries) != 5 {
		t.Errorf("left behind: %v", entries)
	}
}
