package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// record is one row of a text file, without its line end.
type record struct {
	text []byte
	line int
}

// textFile is a CSV or JSON Lines file, read block by block so that it is never in memory whole.
type textFile struct {
	in      *input
	newline byte
	// recordEnd returns the length of the record that data starts with, or -1 if that takes more data.
	recordEnd func(data []byte, atEOF bool) int
	// keep tells the rows from blank lines, comments and headers.
	keep func(r record) bool
	// newSplitter returns a function that splits a record into its cells, or says what is wrong with it.
	// Each worker has its own, and the cells last until the next call.
	newSplitter func() func(text []byte) (cells [][]byte, fault string)
	// label turns a cell into the text that it stands for.
	label        func(cell []byte) string
	decimalComma bool
	// A CSV file has a dialect, and perhaps a header.
	dialect dialect
	header  []byte
}

func (in *input) openText() (io.Reader, error) {
	stream, err := in.open()
	return transform.NewReader(stream, unicode.BOMOverride(transform.Nop)), err
}

// newTextFile starts with one record for each line that is not blank.
func newTextFile(in *input) (*textFile, error) {
	text, err := in.openText()
	if err != nil {
		return nil, err
	}
	start, err := io.ReadAll(io.LimitReader(text, blockBytes))
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(start[:min(len(start), 4096)], 0) >= 0 {
		return nil, errors.New("it is not UTF-8 text, nor any format that hsdiff reads (.npy, .npz, .safetensors, .parquet, .jsonl, .csv, IDX, CIFAR, images)")
	}
	f := &textFile{in: in, newline: '\n', keep: func(r record) bool { return len(bytes.TrimSpace(r.text)) > 0 }}
	if bytes.Count(start, []byte("\r")) > 2*bytes.Count(start, []byte("\n")) {
		f.newline = '\r' // Excel's "CSV (Macintosh)"
	}
	f.recordEnd = f.lineEnd
	return f, nil
}

func (f *textFile) lineEnd(data []byte, atEOF bool) int {
	end := bytes.IndexByte(data, f.newline)
	if end < 0 && atEOF {
		return len(data)
	}
	return end
}

// blockReader hands out a file's records a block at a time.
type blockReader struct {
	*textFile
	text io.Reader
	// rest is the start of a record that the last block cut.
	rest       []byte
	line, rows int
	atEOF      bool
}

// block holds consecutive records, of which the first is the row of that number.
type block struct {
	buffer   []byte
	records  []record
	firstRow int
}

func (f *textFile) blocks() (*blockReader, error) {
	text, err := f.in.openText()
	return &blockReader{textFile: f, text: text, line: 1}, err
}

// next reuses b for the following records, and reports false at the end of the file.
func (r *blockReader) next(b *block) (bool, error) {
	b.records, b.firstRow = b.records[:0], r.rows
	for len(b.records) == 0 && !r.atEOF {
		if len(r.rest) > maxRecord {
			return false, fmt.Errorf("line %d runs on for more than %d MB, which is the limit; is a quote left open?", r.line, maxRecord>>20)
		}
		if size := 2*len(r.rest) + min(blockBytes/4, 2*r.in.mostBytes()+1); len(b.buffer) < size {
			b.buffer = make([]byte, size+size/2)
		}
		filled := copy(b.buffer, r.rest)
		// io.ReadFull would not tell the end of the text from a gzip stream that is cut short.
		for filled < len(b.buffer) && !r.atEOF {
			n, err := r.text.Read(b.buffer[filled:])
			if filled, r.atEOF = filled+n, err != nil; err != nil && !errors.Is(err, io.EOF) {
				return false, err
			}
		}
		data := b.buffer[:filled]
		for len(data) > 0 {
			end := r.recordEnd(data, r.atEOF)
			if end < 0 {
				break
			}
			if found := (record{bytes.TrimRight(data[:end], "\r\x1a"), r.line}); r.keep(found) {
				b.records = append(b.records, found)
			}
			r.line += 1 + bytes.Count(data[:end], []byte{r.newline})
			data = data[min(end+1, len(data)):]
		}
		r.rest = append(r.rest[:0], data...)
	}
	r.rows += len(b.records)
	return len(b.records) > 0, nil
}

// first returns up to so many records, and stops early once it has a few that fill so many bytes.
func (f *textFile) first(records, size int) ([]record, error) {
	const few = 50
	reader, err := f.blocks()
	var found []record
	for more := true; more && err == nil; {
		var b block
		more, err = reader.next(&b)
		for _, r := range b.records {
			if size -= len(r.text); len(found) == records || size < 0 && len(found) >= few {
				return found, err
			}
			found = append(found, r)
		}
	}
	return found, err
}

// countRows takes a quick pass, so that the table is allocated once and at its size.
func (f *textFile) countRows() (int, error) {
	reader, err := f.blocks()
	var b block
	for more := true; more && err == nil; {
		more, err = reader.next(&b)
	}
	return reader.rows, err
}

// read is table.read for a file with the given columns.
func (f *textFile) read(l *loader, t *table, s selection) ([][]string, error) {
	rows, err := f.countRows()
	if err != nil {
		return nil, err
	}
	if l.Vectors, err = allocate[float32](rows, l.Dim); err != nil {
		return nil, err
	}
	l.expect(rows)
	lines, texts := make([]int, rows), make([][]string, len(s.texts))
	for i := range texts {
		texts[i] = make([]string, rows)
	}
	l.place = func(row int) string { return fmt.Sprintf("line %d", lines[row]) }

	reader, err := f.blocks()
	if err != nil {
		return nil, err
	}
	var turn sync.Mutex
	return texts, parallel(runtime.GOMAXPROCS(0), func(int) error {
		var b block
		split := f.newSplitter()
		for {
			turn.Lock()
			more, err := reader.next(&b)
			turn.Unlock()
			if !more {
				return err
			}
			if b.firstRow+len(b.records) > rows {
				return errors.New("it grew while it was being read; try again once it is complete")
			}
			for i, r := range b.records {
				row := b.firstRow + i
				lines[row] = r.line
				cells, fault := split(r.text)
				if fault == "" {
					fault = f.parseRow(l.Vector(row), t, s.rows, cells)
					for j, column := range s.texts {
						texts[j][row] = f.label(cells[column])
					}
				}
				if fault != "" {
					l.reject(row, "%s", fault)
				}
			}
		}
	})
}

// parseRow fills a vector from the cells of the given columns, or says what is wrong with them.
func (f *textFile) parseRow(vector []float32, t *table, columns []int, cells [][]byte) (fault string) {
	if len(columns) == 1 { // a list
		switch length, bad := parseList(vector, cells[columns[0]]); {
		case string(bad) == "...":
			return `holds a vector that was shortened with "..." when it was saved (save lists, by .tolist(), or use Parquet)`
		case bad != nil:
			return fmt.Sprintf("has %s in its vector, which is not a number", quote(string(bad)))
		case length != len(vector):
			return raggedFault(length, len(vector))
		}
		return ""
	}
	for axis, column := range columns {
		var ok bool
		if vector[axis], ok = parseNumber(cells[column], f.decimalComma); ok {
			continue
		}
		if len(cells[column]) == 0 {
			return "has no value in column " + quote(t.names[column])
		}
		return fmt.Sprintf("has %s in column %s, which is not a number like the others", quote(string(cells[column])), quote(t.names[column]))
	}
	return ""
}

func raggedFault(length, usual int) string {
	return fmt.Sprintf("has a vector of %s where others have %d", count(length, "value"), usual)
}
