package dataset

import (
	"fmt"
	"slices"
	"strings"
)

// openLabelTable opens a table that is read only for its text. A CSV file of labels may have no numbers to
// tell its header by, so the wanted column and the number of rows, if known, help.
func openLabelTable(in *input, format, wanted string, rows int) (*table, error) {
	switch format {
	case formatParquet, formatJSON:
		return openTable(in, format, nil)
	case formatCSV:
	default:
		return nil, fmt.Errorf("a file of this format (%s) holds no list of labels", format)
	}
	f, err := newTextFile(in)
	if err != nil {
		return nil, err
	}
	s, err := readCSVStart(f, maxRows, maxFileInTree)
	if err != nil {
		return nil, err
	}
	header, body := s.findListHeader(wanted, rows, ending(in.path) != ".txt")
	if body == len(s.cells) {
		return nil, errNoRows
	}
	t := &table{names: positions(s.width), columns: s.columns(s.cells[body:])}
	if header >= 0 {
		t.names = headerNames(s.cells[header], s.width)
	}
	t.read = func(_ *loader, chosen selection) ([][]string, error) {
		texts := make([][]string, len(chosen.texts))
		for row, cells := range s.cells[body:] {
			if len(cells) < s.width || strings.Join(cells[s.width:], "") != "" {
				return nil, fmt.Errorf("line %d has %s where others have %d; mend it", s.records[body+row].line, count(len(cells), "cell"), s.width)
			}
			for i, column := range chosen.texts {
				texts[i] = append(texts[i], cellLabel([]byte(cells[column])))
			}
		}
		return texts, nil
	}
	return t, nil
}

// findListHeader is findHeader for a list of labels.
func (s csvStart) findListHeader(wanted string, rows int, headerIsUsual bool) (header, body int) {
	// A header's cell does not come again in its column, as a label named "class" or "y" would.
	isUnique := func(line, column int) bool {
		return !slices.ContainsFunc(s.cells[line+1:], func(cells []string) bool {
			return column < len(cells) && cells[column] == s.cells[line][column]
		})
	}
	const mostTitles = 10
	for line, cells := range s.cells[:min(mostTitles, len(s.cells))] {
		names := nameList(cells)
		named := names.usual(names.where(func(int) bool { return true }), labelNames)
		if i := names.find(wanted); i >= 0 && !isInteger(wanted) && wanted != "" {
			named = []int{i}
		}
		if len(named) > 0 && s.fillsRow(cells) && isUnique(line, named[0]) && (len(s.cells) != rows || s.width > 1 || headerIsUsual) {
			return line, line + 1
		}
	}
	first := max(0, slices.IndexFunc(s.cells, s.fillsRow))
	cells, later := s.cells[first], s.columns(s.cells[len(s.cells)/2:])
	aboveNumbers := len(cells) == s.width-1
	for i, cell := range cells[:min(len(cells), s.width)] {
		kind, _ := classify(cell, false)
		aboveNumbers = aboveNumbers || later[i].kind == columnNumber && kind != columnNumber
	}
	oneTooMany := len(s.cells)-first == rows+1 && (s.width > 1 || headerIsUsual) && isUnique(first, len(cells)-1)
	namesFiles := isImageName(s.cells[len(s.cells)-1][0]) && !isImageName(cells[0])
	if len(s.cells)-first != rows && (aboveNumbers || oneTooMany || namesFiles) {
		return first, first + 1
	}
	return -1, first
}

// texts reads columns of a table as text.
func (t *table) texts(columns ...int) ([][]string, error) {
	scratch := newLoader("", Options{})
	cells, err := t.read(scratch, selection{texts: columns})
	if err == nil && scratch.fault != "" {
		err = fmt.Errorf("%s %s; mend it", scratch.place(scratch.firstBad), scratch.fault)
	}
	return cells, err
}

// labelColumn finds the wanted column or, if none is named, the one that is plainly the labels. Key is not it.
func (t *table) labelColumn(wanted string, key int) (int, error) {
	chosen := t.names.find(wanted)
	if wanted == "" {
		candidates := t.names.where(func(i int) bool {
			return i != key && (t.columns[i].kind == columnNumber || t.columns[i].kind == columnText || len(t.names) == 1)
		})
		var err error
		chosen, err = t.names.labelsAmong(candidates, func(i int) bool { return repeats(t.columns[i].sample()) })
		if len(candidates) > 1 {
			candidates = slices.DeleteFunc(candidates, func(i int) bool { return isID(t.names[i]) || counts(t.columns[i].sample()) })
		}
		if chosen < 0 && err == nil && len(candidates) == 1 {
			chosen = candidates[0]
		}
	}
	if chosen < 0 || t.columns[chosen].kind >= columnList {
		return -1, errWhichColumn(t.names)
	}
	return chosen, nil
}

// labels reads the wanted column and, unless key is -1, the keys beside it.
func (t *table) labels(wanted string, key int) (found labels, keys []string, err error) {
	chosen, err := t.labelColumn(wanted, key)
	if err != nil {
		return labels{}, nil, err
	}
	columns := []int{chosen}
	if key >= 0 {
		columns = append(columns, key)
	}
	cells, err := t.texts(columns...)
	if err != nil {
		return labels{}, nil, err
	}
	found = t.labelsOf(chosen, cells[0])
	found.table = &labelTable{wanted: wanted, rows: -1, label: chosen, key: key}
	return found, cells[len(cells)-1], nil
}

// labelsByKey maps each key to its label. It fails if a key has two.
func labelsByKey(keys, names []string) (map[string]string, error) {
	byKey := make(map[string]string, len(keys))
	for i, key := range keys {
		if other, seen := byKey[key]; seen && other != names[i] {
			return nil, fmt.Errorf("it gives %s two labels, %s and %s; keep one", quote(key), quote(other), quote(names[i]))
		}
		byKey[key] = names[i]
	}
	return byKey, nil
}
