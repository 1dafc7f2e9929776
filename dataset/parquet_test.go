package dataset

import (
	"bytes"
	"testing"

	"github.com/parquet-go/parquet-go"
)

func parquetOf[T any](rows []T, options ...parquet.WriterOption) string {
	var buffer bytes.Buffer
	must(0, parquet.Write(&buffer, rows, options...))
	return buffer.String()
}

type listRow struct {
	ID     int64     `parquet:"id"`
	Vector []float64 `parquet:"vector,list"`
	Label  string    `parquet:"label,dict"`
}

type wideRow struct {
	Year  int32    `parquet:"year"`
	E0    *float32 `parquet:"e0,dict"`
	E1    float64  `parquet:"e1,split"`
	Class int64    `parquet:"class,delta"`
}

var (
	listRows = []listRow{{5, []float64{0.5, -1.25}, "007"}, {6, []float64{2.5, 0.75}, "7"}, {7, []float64{-3.5, 1.5}, "007"}}
	wideRows = []wideRow{{1990, &sixValues[0], -1.25, 1}, {1991, nil, 1, 1}, {1992, &sixValues[2], 0.75, 0}, {1993, &sixValues[4], 1.5, 1}}
)

func TestParquet(t *testing.T) {
	file := func(content string) files { return files{"a.parquet": content} }
	ragged := append([]listRow{{1, nil, "7"}, {2, []float64{1, 2, 3}, "7"}}, listRows...)
	small := []parquet.WriterOption{parquet.DataPageVersion(1), parquet.MaxRowsPerRowGroup(2), parquet.Compression(&parquet.Zstd)}
	names := parquet.KeyValueMetadata("huggingface", `{"info":{"features":{"class":{"names":["cat","dog"]}}}}`)
	shards := files{
		"d/train-0-of-2.parquet": parquetOf(listRows[:1]), "d/train-1-of-2.parquet": parquetOf(listRows[1:]), "d/test-0-of-1.parquet": parquetOf(ragged),
	}
	runLoadCases(t, []loadCase{
		{name: "lists", files: file(parquetOf(listRows, small...)), values: sixValues, labels: "007|7|007", says: []string{`left out column "id"`}},
		{name: "ragged", files: file(parquetOf(ragged)), says: []string{"row 0", "no vector", "2 of 5"}},
		{name: "ragged skipped", files: file(parquetOf(ragged)), opts: Options{SkipBad: true}, values: sixValues, labels: "007|7|007"},
		{name: "null", files: file(parquetOf(wideRows)), says: []string{"row 1", "NaN"}},
		{name: "columns", files: file(parquetOf(wideRows, append(small, names)...)), opts: Options{SkipBad: true}, values: sixValues, labels: "dog|cat|dog"},
		{name: "shards", files: shards, path: "d", values: sixValues, labels: "007|7|007", says: []string{"test-0-of-1"}},
		{name: "cut", files: file(parquetOf(listRows)[:300]), says: []string{"cut short"}},
	})
}
