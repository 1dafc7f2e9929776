package dataset

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// textStyle writes the records of a CSV or JSON file.
type textStyle interface {
	// frame returns what comes before, between and after the records.
	frame() (start, between, end string)
	// real returns a record of the input with the mark added.
	real(record []byte) []byte
	// synthetic returns a function that appends a record like the given one, with other values and blank other cells.
	synthetic(like []byte) func(line []byte, values []float32) []byte
}

// textStyle returns nil unless the output's name asks for the input's format.
func (e *Extension) textStyle(t *table, in *input) textStyle {
	from, out := e.original.Source.origin, e.ending()
	switch {
	case from.format == formatJSON && (out == ".jsonl" || out == ".ndjson" || out == ".json"):
		return jsonStyle{from, t.names, out == ".json" && t.text.in != in}
	case from.format == formatCSV && (out == ending(in.path) && out != "" || out == separatedEnding(t.text.dialect.separator)):
		return csvStyle{from, t}
	}
	return nil
}

func separatedEnding(separator byte) string {
	if separator == '\t' {
		return ".tsv"
	}
	return ".csv"
}

// textCopy has copied the real records, as they were spelled.
type textCopy struct {
	outputFile
	between, end string
	// spell holds the writer of each class's synthetic records.
	spell []func(line []byte, values []float32) []byte
}

func (e *Extension) extendText(t *table, style textStyle) (_ extender, err error) {
	reader, err := t.text.blocks()
	if err != nil {
		return nil, err
	}
	c := &textCopy{spell: make([]func([]byte, []float32) []byte, len(e.Classes))}
	if c.outputFile, err = createOutputFile(e.path, e.force); err != nil {
		return nil, err
	}
	var before string
	before, c.between, c.end = style.frame()
	kept, total := e.inputRows()
	var b block
	for row, more := 0, true; more && err == nil; {
		more, err = reader.next(&b)
		for i, r := range b.records {
			if row == len(kept) || kept[row] != b.firstRow+i {
				continue
			}
			if class := e.original.Class(row); c.spell[class] == nil {
				c.spell[class] = style.synthetic(bytes.Clone(r.text))
			}
			_, _ = c.WriteString(before) // a buffered writer repeats its error on Flush
			_, _ = c.Write(style.real(r.text))
			before = c.between
			row++
		}
	}
	if err == nil && reader.rows != total {
		err = errChanged
	}
	if err != nil {
		c.abort()
		return nil, err
	}
	return c, nil
}

func (c *textCopy) finish(added *Dataset) error {
	values := storedValues(added)
	var line []byte
	for row := range added.Len() {
		line = c.spell[added.Class(row)](append(line[:0], c.between...), values(row))
		_, _ = c.Write(line)
	}
	_, _ = c.WriteString(c.end)
	return c.commit()
}

// storedValues returns a function that gives a row as tables hold it: the vector, or the latitude and longitude.
func storedValues(d *Dataset) func(row int) []float32 {
	if !d.LatLon {
		return d.Vector
	}
	degrees := globeColumns(d)
	return func(row int) []float32 { return []float32{degrees[0].Floats[row], degrees[1].Floats[row]} }
}

// appendListLike appends the values in the brackets, and with the separator, of another list.
func appendListLike(line, like []byte, values []float32) []byte {
	like = bytes.TrimSpace(like)
	body, _ := listBody(like)
	body = bytes.Trim(body, "[]")
	before, after, _ := bytes.Cut(like, body)
	separator := " "
	for _, known := range []string{",", ", ", ";"} {
		if bytes.Contains(body, []byte(known)) {
			separator = known
		}
	}
	line = append(line, before...)
	for _, value := range values {
		line = append(appendFloat(line, value), separator...)
	}
	return append(line[:len(line)-len(separator)], after...)
}

type csvStyle struct {
	origin
	*table
}

func (s csvStyle) frame() (start, between, end string) {
	if head := s.text.in.head; len(head) > 0 && (head[0] >= 0xfe || bytes.HasPrefix(head, []byte("\ufeff"))) {
		start = "\ufeff" // by which Excel knows Unicode
	}
	if s.text.header != nil {
		start += string(s.withCell(s.text.header, Synthetic)) + "\n"
	}
	return start, "\n", "\n"
}

func (s csvStyle) real(record []byte) []byte { return s.withCell(record, "false") }

// withCell adds a cell right after the table's last column, in place of any stray separators.
func (s csvStyle) withCell(record []byte, cell string) []byte {
	d := s.text.dialect
	if d.separator == ' ' {
		record = bytes.TrimRight(record, " \t")
	} else if bytes.HasSuffix(bytes.TrimRight(record, ` "`), []byte{d.separator}) {
		for range len(d.split(nil, record)) - len(s.names) {
			record = record[:bytes.LastIndexByte(record, d.separator)]
		}
	}
	return slices.Concat(record, []byte{d.separator}, []byte(cell))
}

func (s csvStyle) synthetic(like []byte) func([]byte, []float32) []byte {
	d := s.text.dialect
	given, blank := d.split(nil, like), make([][]byte, len(s.names))
	blank[s.label] = bytes.Clone(given[s.label])
	return func(line []byte, values []float32) []byte {
		cells := slices.Clone(blank)
		if len(s.rows) == 1 {
			cells[s.rows[0]] = appendListLike(nil, given[s.rows[0]], values)
		} else {
			for axis, column := range s.rows {
				if cells[column] = appendFloat(nil, values[axis]); s.text.decimalComma {
					cells[column] = bytes.Replace(cells[column], []byte("."), []byte(","), 1)
				}
			}
		}
		for _, cell := range cells {
			if bytes.ContainsAny(cell, "\"\r\n#") || bytes.IndexByte(cell, d.separator) >= 0 ||
				len(bytes.TrimSpace(cell)) < len(cell) || len(cell) == 0 && d.separator == ' ' {
				cell = slices.Concat([]byte(`"`), bytes.ReplaceAll(cell, []byte(`"`), []byte(`""`)), []byte(`"`))
			}
			line = append(append(line, cell...), d.separator)
		}
		return strconv.AppendBool(line, true)
	}
}

type jsonStyle struct {
	origin
	names nameList
	// isArray says that the records are the items of one array.
	isArray bool
}

func (s jsonStyle) frame() (start, between, end string) {
	if s.isArray {
		return "[\n", ",\n", "\n]\n"
	}
	return "", "\n", "\n"
}

func (jsonStyle) real(record []byte) []byte { return appendMark(bytes.Clone(record), false) }

// appendMark adds a last field to the object that the line ends in.
func appendMark(line []byte, synthetic bool) []byte {
	line = append(line[:bytes.LastIndexByte(line, '}')], `,"`+Synthetic+`":`...)
	return append(strconv.AppendBool(line, synthetic), '}')
}

func (s jsonStyle) synthetic(like []byte) func([]byte, []float32) []byte {
	// The record is its fixed pieces, with one of the rows' columns after each but the last.
	var axes []int
	pieces := []string{""}
	axisOf := make(map[string]int, len(s.rows))
	for axis, column := range s.rows {
		axisOf[s.names[column]] = axis
	}
	var list []byte
	var walk func(prefix string, object gjson.Result)
	walk = func(prefix string, object gjson.Result) {
		write := func(text string) { pieces[len(pieces)-1] += text }
		opening := "{"
		object.ForEach(func(key, value gjson.Result) bool {
			write(opening + key.Raw + ":")
			opening = ","
			axis, isRows := axisOf[prefix+key.Str]
			switch {
			case isRows:
				axes, pieces, list = append(axes, axis), append(pieces, ""), []byte(value.Raw)
			case prefix+key.Str == s.names[s.label]:
				write(strings.TrimSpace(value.Raw))
			case value.IsObject() && len(value.Map()) > 0:
				walk(prefix+key.Str+".", value)
			default:
				write("null")
			}
			return true
		})
		write("}")
	}
	walk("", gjson.ParseBytes(like))
	return func(line []byte, values []float32) []byte {
		for i, axis := range axes {
			switch line = append(line, pieces[i]...); {
			case len(s.rows) > 1:
				line = appendFloat(line, values[axis])
			case list[0] == '"':
				line = append(line, jsonText(string(appendListLike(nil, []byte(jsonLabel(list)), values)))...)
			default:
				line = appendListLike(line, list, values)
			}
		}
		return appendMark(append(line, pieces[len(axes)]...), true)
	}
}
