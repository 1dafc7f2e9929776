package dataset

import (
	"bytes"
	"slices"
	"strings"
)

// dialect splits delimited text. Unlike encoding/csv, it takes stray quotes and unquoted lists as people mean
// them, and lets many cores split one file without copying it.
type dialect struct {
	// separator is a space for any run of blanks, and 0 in a file of one column.
	separator, newline byte
}

// closingQuote returns the length of the quoted cell that data starts with; 0 if the quote is just a character
// of the text; and -1 if data ends too soon to tell.
func (d dialect) closingQuote(data []byte, atEOF bool) int {
	for i := 1; ; i++ {
		next := bytes.IndexByte(data[i:], '"')
		if next < 0 {
			break
		}
		i += next + 1
		if i < len(data) && data[i] == '"' {
			continue
		}
		after := data[i:]
		if d.separator != ' ' {
			after = bytes.TrimLeft(after, " ")
		}
		switch {
		case len(after) == 0 && !atEOF:
			return -1
		case len(after) == 0 || after[0] == d.separator || after[0] == '\n' || after[0] == '\r':
			return i
		}
		return 0
	}
	if atEOF {
		return 0
	}
	return -1
}

// recordEnd finds the first line end outside quotes.
func (d dialect) recordEnd(data []byte, atEOF bool) int {
	for at, end := 0, -1; ; {
		if end < at {
			switch next := bytes.IndexByte(data[at:], d.newline); {
			case next >= 0:
				end = at + next
			case atEOF:
				end = len(data)
			default:
				return -1
			}
		}
		next := bytes.IndexByte(data[at:end], '"')
		if next < 0 {
			return end
		}
		at += next
		length := 0
		if before := bytes.TrimRight(data[:at], " "); len(before) == 0 || before[len(before)-1] == d.separator || d.separator == ' ' && len(before) < at {
			if length = d.closingQuote(data[at:], atEOF); length < 0 {
				return -1
			}
		}
		at += max(length, 1)
	}
}

// split appends the cells of a record, without their quotes or the blanks around them.
func (d dialect) split(cells [][]byte, text []byte) [][]byte {
	if d.separator == ' ' {
		text = bytes.TrimSpace(text)
	}
	for {
		for len(text) > 0 && text[0] == ' ' {
			text = text[1:]
		}
		// A quoted cell or a list may hold the separator.
		quoted, listed := 0, 0
		if len(text) > 0 && text[0] == '"' {
			quoted = d.closingQuote(text, true)
		} else if len(text) > 1 && text[0] == '[' && strings.IndexByte("+-.0123456789 [", text[1]) >= 0 {
			listed = bytes.IndexByte(text, ']') + 1
		}
		end := len(text)
		if next := bytes.IndexByte(text[quoted+listed:], d.separator); next >= 0 {
			end = quoted + listed + next
		}
		cell := text[:end]
		switch {
		case quoted > 0:
			if cell = text[1 : quoted-1]; bytes.IndexByte(cell, '"') >= 0 {
				cell = bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
			}
		case end > 0 && (cell[0]-'!' > '~'-'!' || cell[end-1]-'!' > '~'-'!'):
			cell = bytes.TrimSpace(cell)
		}
		if cells = append(cells, cell); end == len(text) {
			return cells
		}
		text = text[end+1:]
	}
}

func (d dialect) cells(r record) []string {
	var cells []string
	for _, cell := range d.split(nil, r.text) {
		cells = append(cells, string(cell))
	}
	return cells
}

// isBlank also covers the rows of bare separators that spreadsheets write.
func (d dialect) isBlank(text []byte) bool {
	return bytes.IndexFunc(text, func(r rune) bool { return r > ' ' && r != rune(d.separator) && r != '"' && r != '\u00a0' }) < 0
}

// isComment tells a comment from a row of the given width whose first cell is text such as #ff0000.
// A width of 0 stands for any.
func (d dialect) isComment(text []byte, width int) bool {
	if text = bytes.TrimLeft(text, " "); len(text) == 0 || text[0] != '#' {
		return false
	}
	cells := d.split(nil, text[1:])
	_, numeric := parseNumber(cells[0], false)
	return len(text) == 1 || text[1] == ' ' || text[1] == '#' || numeric || width > 0 && len(cells) != width
}

// use makes the file split by the dialect, and skip its blank rows and comments.
func (f *textFile) use(d dialect, width int) {
	f.recordEnd = d.recordEnd
	f.keep = func(r record) bool { return !d.isBlank(r.text) && !d.isComment(r.text, width) }
}

// chooseDialect takes the separator that splits most rows alike and leaves the most of the text as numbers.
// It returns the usual number of cells too.
func (f *textFile) chooseDialect() (best dialect, bestWidth int, err error) {
	const rowsJudged = 40
	best, bestWidth = dialect{0, f.newline}, 1
	bestShare := -1.0
	for _, separator := range []byte("\t;,| ") {
		d := dialect{separator, f.newline}
		f.use(d, 0)
		records, err := f.first(rowsJudged, 0)
		if err != nil {
			return best, 0, err
		}
		records = records[len(records)/3:] // past any title
		var widths []int
		for _, r := range records {
			widths = append(widths, len(d.split(nil, r.text)))
		}
		width := mostCommon(widths)
		if width < 2 || 2*len(slices.DeleteFunc(widths, func(w int) bool { return w < 2 })) <= len(records) {
			continue
		}
		share := d.numericShare(records)
		if separator == ' ' && share <= 0.5 && !isImageName(d.cells(records[len(records)-1])[0]) {
			continue // words of one label
		}
		if share > bestShare {
			best, bestWidth, bestShare = d, width, share
		}
	}
	f.use(best, bestWidth)
	return best, bestWidth, nil
}

func (d dialect) numericShare(records []record) float64 {
	const cellsJudged = 64
	numeric, total := 0, 1
	for _, r := range records {
		cells := d.split(nil, r.text)
		for _, cell := range cells[:min(len(cells), cellsJudged)] {
			kind, _ := classify(string(cell), hasDecimalComma(string(cell)))
			// The separator after each cell counts too, or else the finest split would always win.
			if total += len(cell) + 1; kind == columnNumber || kind == columnList {
				numeric += len(cell) + 1
			}
		}
	}
	return float64(numeric) / float64(max(1, total-1))
}

func hasDecimalComma(cell string) bool {
	if !strings.Contains(cell, ",") {
		return false
	}
	_, ok := parseNumber([]byte(cell), true)
	return ok
}

// cellLabel undoes what keeps a spreadsheet from reading text as a formula.
func cellLabel(cell []byte) string {
	text := string(cell)
	if strings.HasPrefix(text, "'") && looksLikeFormula(text) {
		return text[1:]
	}
	return text
}
