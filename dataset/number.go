package dataset

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unsafe"
)

// parseNumber reads a decimal number as pandas does, by way of float64. Too large a one becomes infinite.
func parseNumber(cell []byte, decimalComma bool) (float32, bool) {
	point := byte('.')
	if decimalComma {
		point = ','
	}
	if value, length := plainDecimal(cell, point); length == len(cell) && length > 0 {
		return value, true
	}
	text := unsafe.String(unsafe.SliceData(cell), len(cell))
	if decimalComma {
		if strings.Contains(text, ".") {
			return 0, false // a mark between thousands, or a number in another convention
		}
		text = strings.Replace(text, ",", ".", 1)
	}
	value, err := strconv.ParseFloat(text, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		value, err = strconv.ParseFloat(strings.Trim(strings.ReplaceAll(text, "−", "-"), ` "°`), 64)
	}
	return float32(value), !errors.Is(err, strconv.ErrSyntax)
}

var powersOfTen = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
}

// plainDecimal reads the number that text starts with if it has the usual form, such as -0.125 or 1.25e-01, and
// returns its length, or 0. Its float64 can be an ulp off, which is 2⁻²⁹ of a float32's ulp; in return it is
// several times faster than strconv.
func plainDecimal(text []byte, point byte) (float32, int) {
	if len(text) == 0 {
		return 0, 0
	}
	// Signs are random, so this is written to compile without a branch.
	start := 0
	if text[0] == '-' {
		start = 1
	}
	var mantissa uint64
	i := start
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		mantissa = 10*mantissa + uint64(text[i]-'0')
	}
	digits, places := i-start, 0
	if i < len(text) && text[i] == point {
		if mantissa == 0 && digits == 1 {
			digits = 0
		}
		for i++; i < len(text) && text[i]-'0' <= 9; i++ {
			mantissa = 10*mantissa + uint64(text[i]-'0')
			places++
		}
	}
	if digits += places; digits == 0 || digits >= len(powersOfTen) {
		return 0, 0
	}
	value := float64(mantissa) / powersOfTen[places]
	if i+3 < len(text) && text[i] == 'e' && text[i+2] == '0' && text[i+3]-'0' <= 9 {
		switch power := powersOfTen[text[i+3]-'0']; text[i+1] {
		case '-':
			value, i = value/power, i+4
		case '+':
			value, i = value*power, i+4
		}
	}
	return float32(value * float64(1-2*start)), i
}

// isMissing recognises the ways in which programs write the lack of a number.
func isMissing(cell string) bool {
	return len(cell) <= 4 && slices.Contains([]string{"", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "?", "-"}, strings.ToLower(cell))
}

// listBody returns what is between the brackets of a list as Python, NumPy, PyTorch, JSON or PostgreSQL print it.
// Without brackets, it is the whole cell.
func listBody(cell []byte) (body []byte, bracketed bool) {
	cell = bytes.TrimSpace(cell)
	if len(cell) < 2 {
		return cell, false
	}
	if ends := [2]byte{cell[0], cell[len(cell)-1]}; ends == [2]byte{'[', ']'} || ends == [2]byte{'(', ')'} || ends == [2]byte{'{', '}'} {
		return cell[1 : len(cell)-1], true
	}
	from, to := bytes.Index(cell, []byte("([")), bytes.LastIndexByte(cell, ']')
	if from > 0 && to > from && (bytes.HasSuffix(cell[:from], []byte("array")) || bytes.HasSuffix(cell[:from], []byte("tensor"))) {
		return cell[from+2 : to], true
	}
	return cell, false
}

// parseList reads a whole vector from one cell into dst. It returns the number of values, which may be more
// than fit, or the first item that is not a number.
func parseList(dst []float32, cell []byte) (length int, bad []byte) {
	body, _ := listBody(cell)
	if first := bytes.IndexByte(body, '['); first >= 0 && bytes.LastIndexByte(body, '[') > first {
		return 0, body[first:] // a matrix, such as an embedding for each token
	}
	// "[0,5; 1,5]" has decimal commas. Points rule them out, and come early in a list that has any.
	decimalComma := bytes.IndexByte(body, '.') < 0 && bytes.IndexByte(body, ';') >= 0
	point := byte('.')
	if decimalComma {
		point = ','
	}
	separates := func(b byte) bool {
		return b == ',' && !decimalComma || b <= ' ' || b == ';' || b == '[' || b == ']' || b == '"'
	}
	for i := 0; i < len(body); {
		if separates(body[i]) {
			i++
			continue
		}
		value, size := plainDecimal(body[i:], point)
		if size == 0 || i+size < len(body) && !separates(body[i+size]) {
			if size = slices.IndexFunc(body[i:], separates); size < 0 {
				size = len(body) - i
			}
			item := body[i : i+size]
			if inner := bytes.IndexByte(item, '('); inner > 0 && bytes.HasPrefix(item, []byte("np.")) {
				item = bytes.TrimSuffix(item[inner+1:], []byte(")")) // NumPy 2 prints np.float32(0.5)
			}
			var ok bool
			if value, ok = parseNumber(item, decimalComma); !ok {
				return length, body[i : i+size]
			}
		}
		if length < len(dst) {
			dst[length] = value
		}
		length++
		i += size
	}
	return length, nil
}

// classify tells what a cell holds and, for a list, how long it is.
func classify(cell string, decimalComma bool) (columnKind, int) {
	if isMissing(cell) {
		return columnOther, 0
	}
	if _, ok := parseNumber([]byte(cell), decimalComma); ok {
		return columnNumber, 0
	}
	length, bad := parseList(nil, []byte(cell))
	_, bracketed := listBody([]byte(cell))
	switch {
	case length == 1 && cell[0] == '(': // an accountant's negative number
	case bracketed && length > 0 && (bad == nil || string(bad) == "..." || isMissing(string(bad))),
		bad == nil && length > 2 && strings.Contains(cell, "."):
		return columnList, length
	}
	return columnText, 0
}

// sampledColumn judges a column of text by what most of its first cells hold.
func sampledColumn(cells []string, decimalComma bool) column {
	// Agreement among so many settles it, and spares a wide table most of the work.
	const enough = 25
	var kinds, lengths []int
	for _, cell := range cells {
		kind, length := classify(cell, decimalComma)
		if kind == columnOther {
			continue
		}
		if kinds = append(kinds, int(kind)); kind == columnList {
			lengths = append(lengths, length)
		}
		if len(kinds) == enough && slices.Min(kinds) == slices.Max(kinds) && (lengths == nil || slices.Min(lengths) == slices.Max(lengths)) {
			break
		}
	}
	kind := columnKind(mostCommon(kinds))
	if kind == columnText && 2*len(slices.DeleteFunc(kinds, func(k int) bool { return k == int(columnNumber) })) <= len(kinds) {
		kind = columnNumber // in a tie, a bad cell is reported rather than a column lost
	}
	return column{kind: kind, length: mostCommon(lengths), sample: func() []string { return cells }}
}
