package dataset

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

var sixValues = []float32{0.5, -1.25, 2.5, 0.75, -3.5, 1.5}

const plainCSV = "e0,e1,label\n0.5,-1.25,007\n2.5,0.75,7\n-3.5,1.5,007\n"

// savedForms holds one table, as different programs and people save it.
var savedForms = files{
	"plain.csv":      plainCSV,
	"windows.csv":    "\ufeff" + strings.ReplaceAll(plainCSV, "\n", "\r\n"),
	"macintosh.csv":  strings.ReplaceAll(plainCSV, "\n", "\r"),
	"unicode.txt":    must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(plainCSV, ",", "\t"))),
	"zipped.csv.gz":  gzipped(plainCSV),
	"titled.csv":     "Results of May,,\n,,\n# a comment, with a comma\n\nE0, E1, Label\n0.5, -1.25, 007\n,,\n2.5, 0.75, 7\n-3.5, 1.5, 007",
	"units.csv":      "e0,e1,label\nm,m,-\n0.5,-1.25,007\n2.5,0.75,7\n-3.5,1.5,007\n",
	"german.csv":     "sep=;\ne0;e1;label;\n0,5;-1,25;007;\n2,5;0,75;7;\n-3,5;1,5;007;\n",
	"quoted.csv":     `"e0","e1","label"` + "\n" + `"0,5","-1,25","007"` + "\n" + `"2,5","0,75","7"` + "\n" + `"-3,5","1,5","007"`,
	"pandas.csv":     ",0,1,label\n0,0.5,-1.25,007\n1,2.5,0.75,7\n2,-3.5,1.5,007\n",
	"r.txt":          "\"V1\" \"V2\" \"class\"\n\"1\" 0.5 -1.25 007\n\"2\" 2.5 0.75 7\n\"3\" -3.5 1.5 007\n",
	"savetxt.txt":    "# x y label\n5.0e-01 -1.25e+00 007\n2.5E0 +.75 7\n−3.5 1.5 007\n",
	"shuffled.csv":   "label,user_id,e1,note,e0,year\n007,9,-1.25,5\" nail,0.5,1990\n7,4,0.75,\"a,\nb\",2.5,2001\n007,6,1.5,,-3.5,1990\n",
	"joined.csv":     "e0,e1,label\n0.5,-1.25,007\ne0,e1,label\n2.5,0.75,7\n-3.5,1.5,007\n",
	"lists.csv":      "id,vector,y\n1,\"[0.5, -1.25]\",007\n2,\"[ 2.5\n  0.75]\",7\n3,\"[np.float32(-3.5), np.float32(1.5)]\",007\n",
	"bare-lists.csv": "label,v\n007,[0.5,-1.25]\n7,[2.5, 0.75]\n007,\"tensor([-3.5, 1.5], device='cuda:0')\"\n",
	"lines.jsonl": `{"embedding":[0.5,-1.25],"meta":{"label":"007"},"score":NaN}` + "\n\n" +
		`{"meta":{"label":"7"},"embedding":[2.5,0.75]}` + "\n" + `{"embedding":"[-3.5,1.5]","meta":{"label":"00\u0037"}}`,
	"array.json": `[` + "\n" + `{"a":0.5,"b":-1.25,"label":"007"},{"a":2.5,"b":0.75,"label":"7"},` + "\n" + `{"a":-3.5,"b":"1.5","label":"007"}]`,
}

func TestEverySavedFormReadsAlike(t *testing.T) {
	var cases []loadCase
	for name, content := range savedForms {
		cases = append(cases, loadCase{name: name, files: files{name: content}, values: sixValues, labels: "007|7|007"})
	}
	runLoadCases(t, cases)
}

func csvFile(text string) files { return files{"a.csv": text} }

func TestColumnsAreChosenOrQueried(t *testing.T) {
	const numbered = "0.5,-1.25,1\n2.5,0.75,0\n-3.5,1.5,1\n"
	const twoLists = "title,body\n\"[0.5,-1.25]\",\"[1,2]\"\n\"[2.5,0.75]\",\"[1,2]\"\n\"[-3.5,1.5]\",\"[1,2]\"\n"
	runLoadCases(t, []loadCase{
		{name: "numeric label", files: csvFile(numbered), says: []string{`--labels "3"`, "--vectors"}},
		{name: "label by number", files: csvFile(numbered), opts: Options{Labels: "3"}, values: sixValues, labels: "1|0|1"},
		{name: "range", files: csvFile(numbered), opts: Options{Vectors: "1:2"}, values: sixValues, says: []string{`left out column "3"`}},
		{name: "label in a series", files: csvFile("V1,V2,V3\n" + strings.Repeat(numbered, 3)), says: []string{`--labels "V3"`}},
		{name: "saved as floats", files: csvFile("a,b,y\n.1,.2,1.0\n.3,.4,1.000000000000000000e+01\n"), values: []float32{.1, .2, .3, .4}, labels: "1|10"},
		{name: "versions", files: csvFile("a,b,label\n.1,.2,1.0\n.3,.4,1.10\n"), values: []float32{.1, .2, .3, .4}, labels: "1.0|1.10"},
		{name: "regression", files: csvFile("a,b,target\n.1,.2,1.7\n.3,.4,2.9\n"), values: []float32{.1, .2, .3, .4}},
		{name: "score beside numbered", files: csvFile("0,1,2,score\n.1,.2,.3,.9\n.4,.5,.6,.8\n"), values: []float32{.1, .2, .3, .4, .5, .6}},
		{name: "reformatted header", files: csvFile("0.0E+00,1,2,3\n.1,.2,.3,.4\n.5,.6,.7,.8\n"), values: []float32{.1, .2, .3, .4, .5, .6, .7, .8}},
		{name: "weight beside axes", files: csvFile("x,y,z,mass\n.1,.2,.3,.9\n"), values: []float32{.1, .2, .3}},
		{name: "labels as index", files: csvFile(",a,b\np,.1,.2\np,.3,.4\n"), values: []float32{.1, .2, .3, .4}, labels: "p|p"},
		{name: "matrices", files: files{"a.jsonl": `{"x":[[1,2],[3,4]]}`}, says: []string{"--vectors"}},
		{name: "one object", files: files{"a.json": `{"x":{"0":[1,2],"1":[3,4]}}`}, says: []string{"orient='records'"}},
		{name: "one class", files: csvFile("0.5,-1.25,1\n2.5,0.75,1\n"), says: []string{`column "3"`}},
		{name: "unnamed id", files: csvFile("a,serial,b\n0.5,17,1.5\n2.5,4,0.75\n"), says: []string{`column "serial"`}},
		{name: "index", files: csvFile("0,1.5,2.5\n1,1.5,2.5\n2,1.5,2.5\n3,1.5,2.5\n"), values: slices.Repeat([]float32{1.5, 2.5}, 4)},
		{name: "quantised", files: csvFile("-3,7,9\n4,-2,-1\n"), values: []float32{-3, 7, 9, 4, -2, -1}},
		{name: "quantised and labelled", files: csvFile("-3,7,1\n4,-2,0\n"), says: []string{`column "3"`}},
		{name: "x y z", files: csvFile("z,y,x\n0,1,0\n0.6,0,0.8\n"), values: []float32{0, 1, 0, 0.8, 0, 0.6}},
		{name: "first row is no header", files: csvFile("0.0,1.0\n0.6,0.8\n"), values: []float32{0, 1, 0.6, 0.8}},
		{name: "no labels wanted", files: csvFile("a,b,label\n" + numbered), opts: Options{Labels: NoLabels}, values: sixValues},
		{name: "two lists", files: csvFile(twoLists), says: []string{`"title", "body"`, "--vectors"}},
		{name: "one of two lists", files: csvFile(twoLists), opts: Options{Vectors: "Title"}, values: sixValues},
		{name: "two series", files: csvFile("a1,a2,b1,b2\n.1,.2,.3,.4\n"), says: []string{"--vectors"}},
		{name: "pattern", files: csvFile("a1,a2,b1,b2\n.1,.2,.3,.4\n"), opts: Options{Vectors: "b*"}, values: []float32{.3, .4}},
		{name: "two labels", files: csvFile("a,b,class,target\n.1,.2,p,q\n"), says: []string{`"class", "target"`, "--labels"}},
		{name: "unknown label", files: csvFile(plainCSV), opts: Options{Labels: "kind"}, says: []string{"neither a file nor", `"label"`}},
		{name: "hash label", files: csvFile("label,a,b\n#f00,.1,.2\n#.3,.4,.5\n"), values: []float32{.1, .2}, labels: "#f00"},
		{name: "word2vec", files: files{"w.vec": "2 3\nthe .1 .2 .3 \nof .4 .5 .6 \n"}, values: []float32{.1, .2, .3, .4, .5, .6}},
	})
}

func TestBadRowsAreNamedOrSkipped(t *testing.T) {
	var cases []loadCase
	for row, fault := range map[string]string{
		"nan,1.5,7": "NaN", "1e39,1.5,7": "too large", "0,-0.0,7": "all zeros", "1.5,7": "2 cells", "1.5,2.5,3.5,7": "4 cells",
		",1.5,7": `no value in column "e0"`, "1.5x,1.5,7": `"1.5x"`, "1.5,2.5,": "no label", "1.5,2.5,caf\xe9": "UTF-8",
	} {
		bad := csvFile(strings.Replace(plainCSV, "2.5", row+"\n2.5", 1))
		cases = append(cases,
			loadCase{name: fault, files: bad, says: []string{"line 3", fault, "--skip-bad"}},
			loadCase{name: fault, files: bad, opts: Options{SkipBad: true}, values: sixValues, labels: "007|7|007", says: []string{"1 bad row"}})
	}
	runLoadCases(t, append(cases, []loadCase{
		{name: "bad first row", files: csvFile("NA,NA\n.1,.2\n.3,.4\n"), says: []string{"line 1"}},
		{name: "short first row", files: csvFile(".1,.2\n.1,.2,.3\n.3,.4,.5\n"), says: []string{"line 1", "2 cells"}},
		{name: "thousands", files: csvFile("a;b\n0,5;1,5\n1.234;2,5\n"), says: []string{"line 3", "1.234"}},
		{name: "shortened", files: csvFile("v,label\n[0.1 0.2 ... 0.3],a\n"), says: []string{"shortened"}},
		{name: "swapped", files: csvFile("lat,lon\n10,20\n120,45\n"), says: []string{"line 3", "latitude 120"}},
		{name: "ragged", files: files{"a.jsonl": "[1,2,3]\n[1,2]\n[4,5,6]\n"}, says: []string{"line 2", "2 values"}},
		{name: "cut line", files: files{"a.jsonl": "{\"x\":[1,2]}\n{\"x\":[1,2"}, says: []string{"line 2", "JSON"}},
		{name: "cut gzip", files: files{"a.csv.gz": gzipped(strings.Repeat("0.5,1.5\n", 999))[:50]}, says: []string{"cut short"}},
		{name: "only a header", files: csvFile("a,b\n"), says: []string{"no rows"}},
	}...))
}

func TestLabelsFromASecondFile(t *testing.T) {
	x := npy("<f4", sixValues, 3, 2)
	var cases []loadCase
	for name, content := range (files{
		"lines.txt": "a b\nc\na b\n", "header.csv": "Class\na b\nc\na b\n", "unknown-header.csv": "intent\na b\nc\na b\n",
		"series.csv": ",0\n0,a b\n1,c\n2,a b\n", "texts.tsv": "text\tlabel\nsay \"hi\ta b\nyes\tc\nno\ta b\n",
		"y.jsonl": "\"a b\"\n\"c\"\n\"a b\"\n", "y.npy": npy("|S3", []byte("a bc\x00\x00a b"), 3),
	}) {
		cases = append(cases, loadCase{name, files{"x.npy": x, name: content}, "x.npy", Options{Labels: name}, sixValues, imageShape{}, "a b|c|a b", nil})
	}
	with := func(name, content string) files { return files{"x.npy": x, name: content} }
	runLoadCases(t, append(cases, []loadCase{
		{name: "one too many", files: with("y.txt", "a\nb\nb\nb\n"), path: "x.npy", opts: Options{Labels: "y.txt"}, says: []string{"3 rows", "4 labels"}},
		{name: "which column", files: with("y.csv", "p,q\na,b\nc,d\ne,f\n"), path: "x.npy", opts: Options{Labels: "y.csv"}, says: []string{"FILE:NAME"}},
		{name: "that column", files: with("y.csv", "p,q\na,b\nc,d\ne,f\n"), path: "x.npy", opts: Options{Labels: "y.csv:q"}, values: sixValues, labels: "b|d|f"},
		{
			name: "joined by id", files: files{"x.csv": "id,a,b\n7,.1,.2\n3,.3,.4\n", "y.csv": "id,label\n3,cat\n5,ant\n7,dog\n"},
			path: "x.csv", opts: Options{Labels: "y.csv"}, values: []float32{.1, .2, .3, .4}, labels: "dog|cat",
		},
		{
			name: "projector", files: files{"tensors.tsv": "0.5\t-1.25\n2.5\t0.75\n-3.5\t1.5\n", "metadata.tsv": "a\nb\na\n"},
			path: "tensors.tsv", values: sixValues, labels: "a|b|a",
		},
	}...))
}

func TestPlacesBecomeUnitVectors(t *testing.T) {
	csvFile("Longitude (°),mag,LAT\n0,5.5,0\n90,6.1,0\n10,7.2,90\n-180,4.4,-30\n").enter(t)
	d := must(Load("a.csv", Options{}))
	for i, want := range []float64{1, 0, 0, 0, 1, 0, 0, 0, 1, -math.Sqrt(0.75), 0, -0.5} {
		if !d.LatLon || !(math.Abs(float64(d.Vectors[i])-want) < 1e-7) {
			t.Fatalf("got %v", d.Vectors)
		}
	}
}

func TestRowsKeepTheirOrderAcrossBlocks(t *testing.T) {
	const rows = 40_000
	text := []byte("e0,e1,note,label\n")
	for row := range rows {
		text = fmt.Appendf(text, "%d.5,1,\"two\nlines, \"\"quoted\"\"\",%d\n", row, row%12)
	}
	csvFile(string(text) + "0,0,,1\n").enter(t)
	d := must(Load("a.csv", Options{SkipBad: true}))
	for row := range rows {
		if d.Vector(row)[0] != float32(row)+0.5 || d.Class(row) != row%12 {
			t.Fatalf("row %d is %v, of class %d", row, d.Vector(row), d.Class(row))
		}
	}
	if !strings.Contains(d.Source.String(), "line 80002") || !slices.Equal(d.Source.SkippedRows, []int{rows}) || !d.IntegerLabels {
		t.Errorf("got %+v", d.Source)
	}
}

func TestNumbersReadAsStrconvReadsThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		form := rapid.SampledFrom([]byte("efg")).Draw(t, "form")
		text := strconv.FormatFloat(float64(rapid.Float32().Draw(t, "value")), form, rapid.IntRange(-1, 20).Draw(t, "digits"), 32)
		want, _ := strconv.ParseFloat(text, 64)
		if got, ok := parseNumber([]byte(text), false); !ok || got != float32(want) {
			t.Fatalf("%s reads as %v", text, got)
		}
	})
}

func TestClassesAreInNaturalOrder(t *testing.T) {
	for labels, want := range map[string]string{"10 2 -1 -20": "-20 -1 2 10", "s10 s2 S3 s02": "S3 s02 s2 s10"} {
		csvFile("a,b,label\n.1,.2," + strings.ReplaceAll(labels, " ", "\n.1,.2,")).enter(t)
		if got := strings.Join(must(Load("a.csv", Options{})).Classes, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
