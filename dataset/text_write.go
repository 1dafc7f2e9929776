package dataset

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"
)

// coordinatePrefix starts the names of the columns that hold a vector in a CSV file.
const coordinatePrefix = "x"

// formulaStarts are the characters that make a spreadsheet run a cell.
const formulaStarts = "=+-@\t\r"

// looksLikeFormula also covers text that has apostrophes before such a start, so that guarding can be undone.
func looksLikeFormula(text string) bool {
	bare := strings.TrimLeft(text, "' ")
	if bare == "" || !strings.ContainsRune(formulaStarts, rune(bare[0])) {
		return false
	}
	_, err := strconv.ParseFloat(bare, 64)
	return err != nil || bare[0] != '-' || strings.Trim(bare, "-.0123456789") != ""
}

// CSVCell returns text as a cell of a CSV file: quoted where it must be, and behind an apostrophe if a
// spreadsheet would run it as a formula. Load removes that apostrophe.
func CSVCell(text string) string {
	if looksLikeFormula(text) {
		text = "'" + text
	}
	if strings.ContainsAny(text, ",;|\t\r\n\"#[") || strings.TrimSpace(text) != text {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

// appendFloat appends the shortest text that reads back as the value.
func appendFloat(line []byte, value float32) []byte {
	return strconv.AppendFloat(line, float64(value), 'g', -1, 32)
}

func (e Extra) appendText(line []byte, row int) []byte {
	switch {
	case e.Bools != nil:
		return strconv.AppendBool(line, e.Bools[row])
	case e.Texts != nil:
		return append(line, CSVCell(e.Texts[row])...)
	}
	return appendFloat(line, e.Floats[row])
}

// textSink writes a line for each row: the vector, the other columns, then the label.
type textSink struct {
	outputFile
	// header, if set, gives the first line.
	header func(batch *Dataset, columns []Extra) string
	line   func(line []byte, batch *Dataset, columns []Extra, row int) []byte
}

func (s *textSink) write(batch *Dataset) error {
	columns := batch.plainColumns()
	if s.header != nil {
		_, _ = s.WriteString(s.header(batch, columns)) // a buffered writer repeats its error
		s.header = nil
	}
	// Spelling numbers is the slow part, so all cores do it, a bounded number of rows at a time.
	lines := make([][]byte, min(batch.Len(), max(1, blockBytes/batch.Dim)))
	for first := 0; first < batch.Len(); first += len(lines) {
		lines = lines[:min(len(lines), batch.Len()-first)]
		parallelSpans(len(lines), batch.Dim, func(from, to int) {
			for i := from; i < to; i++ {
				lines[i] = s.line(lines[i][:0], batch, columns, first+i)
			}
		})
		for _, line := range lines {
			if _, err := s.Write(line); err != nil {
				return err
			}
		}
	}
	return nil
}

func createCSV(out output) (sink, error) {
	separator := byte(',')
	if strings.EqualFold(filepath.Ext(out.path), ".tsv") {
		separator = '\t'
	}
	coordinates := out.Dim
	if out.LatLon {
		coordinates = 0
	}
	var labels []string
	for _, class := range out.Classes {
		labels = append(labels, CSVCell(class))
	}
	header := func(_ *Dataset, columns []Extra) string {
		var names []string
		for i := range coordinates {
			names = append(names, coordinatePrefix+strconv.Itoa(i))
		}
		for _, e := range columns {
			names = append(names, CSVCell(e.Name))
		}
		if labels != nil {
			names = append(names, "label")
		}
		return strings.Join(names, string(separator)) + "\n"
	}
	line := func(line []byte, batch *Dataset, columns []Extra, row int) []byte {
		for _, value := range batch.Vector(row)[:coordinates] {
			line = append(appendFloat(line, value), separator)
		}
		for _, e := range columns {
			line = append(e.appendText(line, row), separator)
		}
		if labels != nil {
			line = append(append(line, labels[batch.Labels[row]]...), separator)
		}
		line[len(line)-1] = '\n'
		return line
	}
	file, err := createOutputFile(out.path, out.force)
	return &textSink{file, header, line}, err
}

func jsonText(text string) string {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return string(quoted)
}

// appendJSONFloat writes null for the numbers that JSON lacks.
func appendJSONFloat(line []byte, value float32) []byte {
	if math.IsNaN(float64(value)) || math.IsInf(float64(value), 0) {
		return append(line, "null"...)
	}
	return appendFloat(line, value)
}

func (e Extra) appendJSON(line []byte, row int) []byte {
	switch {
	case e.Bools != nil:
		return e.appendText(line, row)
	case e.Texts == nil:
		return appendJSONFloat(line, e.Floats[row])
	case e.Texts[row] == "":
		return append(line, "null"...)
	}
	return append(line, jsonText(e.Texts[row])...)
}

func createJSON(out output) (sink, error) {
	var labels []string
	for _, class := range out.Classes {
		if !out.IntegerLabels {
			class = jsonText(class)
		}
		labels = append(labels, `"label":`+class+",")
	}
	line := func(line []byte, batch *Dataset, columns []Extra, row int) []byte {
		line = append(line, '{')
		if !batch.LatLon {
			line = append(line, `"embedding":[`...)
			for _, value := range batch.Vector(row) {
				line = append(appendJSONFloat(line, value), ',')
			}
			line = append(line[:len(line)-1], "],"...)
		}
		for _, e := range columns {
			line = append(e.appendJSON(fmt.Append(line, jsonText(e.Name), ":"), row), ',')
		}
		if labels != nil {
			line = append(line, labels[batch.Labels[row]]...)
		}
		return append(line[:len(line)-1], "}\n"...)
	}
	file, err := createOutputFile(out.path, out.force)
	return &textSink{outputFile: file, line: line}, err
}
