package dataset

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// sampleBytes bounds the sample of a wide table.
const sampleBytes = 1 << 20

// csvStart is the start of a CSV file, from which its header and its columns are judged.
type csvStart struct {
	dialect
	width        int
	decimalComma bool
	records      []record
	cells        [][]string
}

func readCSVStart(f *textFile, rows, size int) (s csvStart, err error) {
	if s.dialect, s.width, err = f.chooseDialect(); err != nil {
		return s, err
	}
	if s.records, err = f.first(rows, size); err != nil {
		return s, err
	}
	if len(s.records) == 0 {
		return s, errNoRows
	}
	commas, points := 0, 0
	for i, r := range s.records {
		s.cells = append(s.cells, s.dialect.cells(r))
		for _, cell := range s.cells[i] {
			if hasDecimalComma(cell) {
				commas++
			} else if value, length := plainDecimal([]byte(cell), '.'); length == len(cell) && value != 0 && strings.Contains(cell, ".") {
				points++
			}
		}
	}
	s.decimalComma = commas > points
	return s, nil
}

// transpose returns the columns of those rows that have the given width.
func transpose(rows [][]string, width int) [][]string {
	columns := make([][]string, width)
	for _, cells := range rows {
		if len(cells) >= width && strings.Join(cells[width:], "") == "" {
			for i := range columns {
				columns[i] = append(columns[i], cells[i])
			}
		}
	}
	return columns
}

func (s csvStart) columns(rows [][]string) []column {
	var columns []column
	for _, cells := range transpose(rows, s.width) {
		columns = append(columns, sampledColumn(cells, s.decimalComma))
	}
	return columns
}

func openCSV(in *input, l *loader) (*table, error) {
	f, err := newTextFile(in)
	if err != nil {
		return nil, err
	}
	s, err := readCSVStart(f, sampleRows, sampleBytes)
	if err != nil {
		return nil, err
	}
	header, body := s.findHeader()
	if body == len(s.records) {
		return nil, errNoRows
	}
	t := &table{names: positions(s.width), columns: s.columns(s.cells[body:]), text: f}
	var headerText []byte
	if header >= 0 {
		t.names, headerText = headerNames(s.cells[header], s.width), s.records[header].text
		f.header = headerText
	} else if names := s.commentedHeader(f, s.records[body].line); names != nil {
		t.names = names
		f.header = []byte("# " + strings.Join(names, string(s.separator)))
	}
	if titles := body - min(1, header+1); titles > 0 {
		l.leaveOut("%s above line %d (a title or note)", count(titles, "line"), s.records[body].line)
	}
	// A separator at the end of every line makes no column.
	for last := s.width - 1; last > 0 && (header < 0 || t.names[last] == "") && strings.Join(t.columns[last].sample(), "") == ""; last-- {
		t.names, t.columns = t.names[:last], t.columns[:last]
	}

	isRow, firstLine := f.keep, s.records[body].line
	f.keep = func(r record) bool { // files that were joined repeat their header
		return r.line >= firstLine && isRow(r) && !bytes.Equal(bytes.TrimPrefix(r.text, []byte("\ufeff")), headerText)
	}
	f.dialect, f.decimalComma, f.label = s.dialect, s.decimalComma, cellLabel
	f.newSplitter = func() func([]byte) ([][]byte, string) {
		var cells [][]byte
		return func(text []byte) ([][]byte, string) {
			cells = s.split(cells[:0], text)
			if width := len(t.names); len(cells) < width || len(bytes.Join(cells[width:], nil)) > 0 {
				return nil, fmt.Sprintf("has %s where others have %d", count(len(cells), "cell"), width)
			}
			return cells, ""
		}
	}
	t.read = func(l *loader, chosen selection) ([][]string, error) { return f.read(l, t, chosen) }
	if s.separator == '\t' {
		l.Source.Format = "TSV"
	}
	if s.decimalComma {
		l.Source.Format += " with decimal commas"
	}
	return t, nil
}

// headerNames pads a header to the table's width. R leaves out the name of its first column, the row names.
func headerNames(cells []string, width int) nameList {
	if len(cells) == width-1 && !slices.Contains(cells, "") {
		cells = append([]string{""}, cells...)
	}
	names := make(nameList, width)
	for i := range min(width, len(cells)) {
		names[i] = strings.TrimSpace(cells[i])
	}
	names[0] = strings.TrimLeft(names[0], "# ")
	seen := map[string]int{}
	for i, name := range names {
		if seen[name]++; seen[name] > 1 && name != "" {
			names[i] = fmt.Sprintf("%s.%d", name, seen[name]-1) // as pandas tells repeated names apart
		}
	}
	return names
}

// findHeader returns the index of the header, or -1, and that of the first row. Lines above them are titles.
func (s csvStart) findHeader() (header, body int) {
	later := s.columns(s.cells[len(s.cells)/2:])
	body = slices.IndexFunc(s.cells, func(cells []string) bool { return s.looksLikeRow(cells, later) })
	if body < 0 {
		return 0, 1
	}
	header = -1
	for i, cells := range s.cells[:body] {
		if !s.fillsRow(cells) {
			continue
		}
		// The last full line is the header, unless it is a line of units under one.
		if header < 0 || hasUsualName(cells) || !hasUsualName(s.cells[header]) {
			header = i
		}
	}
	if header < 0 && body+1 < len(s.cells) && s.isNumberedHeader(s.cells[body], s.cells[body+1], later) {
		return body, body + 1
	}
	return header, body
}

func hasUsualName(names nameList) bool {
	return names.usual(names.where(func(int) bool { return true }), slices.Concat(labelNames, vectorNames, latitudeNames)) != nil
}

// fillsRow tells a header from a title, which spreadsheets pad with empty cells.
func (s csvStart) fillsRow(cells []string) bool {
	filled := len(slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return cell == "" }))
	return len(cells) >= s.width-1 && filled <= s.width && (2*filled > s.width || filled > 0 && cells[0] == "" && s.width == 2)
}

// looksLikeRow reports whether a line has numbers, or gaps for them, where the later rows have numbers.
// It need not be a good row: a bad one is reported, where a title would be passed over.
func (s csvStart) looksLikeRow(cells []string, later []column) bool {
	if s.separator == ' ' && len(cells) == 2 && s.width > 2 && integer(cells[1]) == int64(s.width-1) {
		return false // word2vec's count of rows and values
	}
	alike, unlike := 0, 0
	for i, cell := range cells {
		kind, _ := classify(cell, hasDecimalComma(cell))
		switch expected := later[min(i, s.width-1)].kind; {
		case expected != columnNumber && expected != columnList && len(cells) == s.width:
		case kind == columnText || kind == columnNumber && expected == columnList:
			unlike++
		case cell != "" && cell != "-":
			alike++
		}
	}
	return alike > 0 && alike >= unlike
}

// isNumberedHeader recognises the header 0, 1, 2, … that pandas gives to unnamed columns.
func (s csvStart) isNumberedHeader(cells, next []string, later []column) bool {
	var numbers, below []string
	for i, cell := range cells[:min(len(cells), len(next), s.width)] {
		if value, ok := parseNumber([]byte(cell), s.decimalComma); ok {
			under, _ := parseNumber([]byte(next[i]), s.decimalComma)
			numbers, below = append(numbers, numberText(float64(value), 32)), append(below, numberText(float64(under), 32))
		} else if kind, _ := classify(cell, s.decimalComma); kind != columnText && cell != "" || kind == columnText && later[i].kind == columnList {
			return false
		}
	}
	// A column of labels that was joined on is called 0 again.
	if last := len(numbers) - 1; last > 2 && numbers[last] == "0" {
		numbers = numbers[:last]
	} else if last > 2 && numbers[1] == "0" {
		numbers = numbers[1:]
	}
	const beyondChance = 5
	if !counts(numbers) || numbers[0] != "0" && numbers[0] != "1" {
		return false
	}
	// A first row may be the vector (0, 1), but then it is written like the other rows, as 0.0 and 1.0.
	return len(numbers) >= beyondChance || !allIntegers(below) && (len(numbers) > 2 || slices.Contains(cells, "1"))
}

// commentedHeader returns the names in a comment right above the first row, where numpy.savetxt puts them.
func (s csvStart) commentedHeader(f *textFile, firstLine int) nameList {
	above := *f
	above.keep = func(record) bool { return true }
	records, _ := above.first(firstLine-1, sampleBytes) // this text has been read once already
	if len(records) == 0 || !s.isComment(records[len(records)-1].text, s.width) {
		return nil
	}
	names := nameList(s.dialect.cells(record{text: bytes.TrimLeft(records[len(records)-1].text, "# ")}))
	if len(names) != s.width || !hasUsualName(names) {
		return nil
	}
	return names
}
