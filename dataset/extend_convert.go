package dataset

import (
	"errors"
	"slices"
	"strconv"
)

// conversion extends a data set into the layout that Create writes.
type conversion struct {
	output
	// original has the input's other columns among its extras.
	original *Dataset
	// claim keeps the output's name until the number of rows is known.
	claim sink
}

// convert takes the input's other columns, with a cell for each of its rows, and adds those of a table of labels.
func (e *Extension) convert(others []Extra) (*conversion, error) {
	original, err := e.withColumns(others)
	if err != nil {
		return nil, err
	}
	claim, err := e.createSink()
	if err != nil {
		return nil, err
	}
	if resize := e.original.Source.Resize; resize != "" {
		e.note("the real images too are written %s", resize)
	}
	if e.ending() == ".npy" {
		e.note("a .npy file holds only the rows, so their labels and other columns go into %s", columnsFile(e.path))
	}
	return &conversion{e.output, original, claim}, nil
}

func (c *conversion) finish(added *Dataset) error {
	c.abort()
	return Save(c.path, Join(c.original, added), WriteOptions{Force: c.force})
}

func (c *conversion) abort() {
	if c.claim != nil {
		c.claim.abort()
		c.claim = nil
	}
}

// withColumns returns a shallow copy of the original, with these columns and those beside its labels as extras.
func (e *Extension) withColumns(others []Extra) (*Dataset, error) {
	kept, total := e.inputRows()
	if table := e.original.Source.origin.labelTable; table != nil && isFile(table.path) {
		beside, err := table.otherColumns(e.original.Source.origin.images)
		if err != nil {
			return nil, inFile(table.path, err)
		}
		others = append(others, beside...)
	}
	wider := *e.original
	wider.Extras = slices.Clone(wider.Extras)
	for _, column := range others {
		if len(column.Texts) != total {
			return nil, errChanged
		}
		if err := checkUnmarked([]string{column.Name}); err != nil {
			return nil, err
		}
		column.Name = e.freeName(column.Name, func(name string) bool {
			return isReserved(name) || slices.ContainsFunc(wider.Extras, func(other Extra) bool { return other.Name == name })
		})
		wider.Extras = append(wider.Extras, column.selected(kept))
	}
	return &wider, nil
}

// freeName changes a column's name if the output needs that for something else.
func (e *Extension) freeName(name string, taken func(string) bool) string {
	free := name
	for taken(free) {
		free = "input_" + free
	}
	if free != name {
		e.note("the column %s is written as %s", quote(name), quote(free))
	}
	return free
}

// labelTable says how a second table gave the labels.
type labelTable struct {
	path string
	// wanted and rows are as openLabelTable took them.
	wanted     string
	rows       int
	label, key int
	// ids holds the key of each row of the data, if the table is in another order.
	ids []string
}

// otherColumns returns the columns that are neither the labels nor the key, in the order of the data or its images.
func (lt *labelTable) otherColumns(images []string) ([]Extra, error) {
	folder, name := singleFile(lt.path)
	in, format, err := folder.open(name)
	if err != nil {
		return nil, err
	}
	t, err := openLabelTable(in, format, lt.wanted, lt.rows)
	if err != nil {
		return nil, err
	}
	others, _, err := t.asTexts(t.names.where(func(i int) bool { return i != lt.label && i != lt.key }))
	if err != nil || others == nil || images == nil && lt.ids == nil {
		return others, err
	}
	keys, err := t.texts(lt.key)
	if err != nil {
		return nil, err
	}
	// Of a key that is listed twice, the first line counts.
	lines, first := make([]string, len(keys[0])), map[string]string{}
	for line, key := range keys[0] {
		if first[key] == "" {
			first[key] = strconv.Itoa(line + 1)
		}
		lines[line] = first[key]
	}
	if images == nil {
		lines = mapped(lt.ids, func(id string) string { return first[id] })
	} else if lines, err = matchImages(images, keys[0], lines); err != nil {
		return nil, err
	}
	for i, column := range others {
		cells := append([]string{""}, column.Texts...)
		others[i].Texts = mapped(lines, func(line string) string { return cells[integer(line)] })
	}
	return others, nil
}

// asTexts reads those of the columns that hold numbers or text, and returns the names of the rest.
func (t *table) asTexts(columns []int) (extras []Extra, rest []string, err error) {
	var readable []int
	for _, i := range columns {
		if kind := t.columns[i].kind; t.text != nil || kind == columnNumber || kind == columnText {
			readable = append(readable, i)
		} else {
			rest = append(rest, t.names[i])
		}
	}
	if readable == nil {
		return nil, rest, nil
	}
	cells, err := t.read(newLoader("", Options{}), selection{texts: readable}) // Load has dealt with the bad rows
	if err != nil {
		return nil, nil, err
	}
	for j, i := range readable {
		extras = append(extras, Extra{Name: t.names[i], Texts: cells[j]})
	}
	return extras, rest, nil
}

func (e *Extension) noteLeftOut(names []string) {
	if names != nil {
		e.note("the output cannot hold %s; one in the input's format would", quoteAll(names))
	}
}

// extendTable copies a table into its own format if it holds its labels, and otherwise converts it.
func (e *Extension) extendTable() (extender, error) {
	from := e.original.Source.origin
	files, err := openInputs(from.files)
	defer files.close()
	if err != nil {
		return nil, err
	}
	var t *table
	if from.format == formatParquet {
		t, err = openParquet(files...)
	} else {
		t, err = openTable(files[0], from.format, newLoader("", Options{}))
	}
	if err != nil {
		return nil, err
	}
	if len(t.names) <= slices.Max(slices.Concat(from.rows, from.others, []int{from.label})) {
		return nil, errChanged
	}
	if err := checkUnmarked(t.names); err != nil {
		return nil, err
	}
	if from.label >= 0 {
		if from.format == formatParquet && e.ending() == ".parquet" {
			if copied, err := e.extendParquet(files); !errors.Is(err, errNotFloats) {
				return copied, err
			}
		} else if style := e.textStyle(t, files[0]); style != nil {
			return e.extendText(t, style)
		}
	}
	others, rest, err := t.asTexts(from.others)
	if err != nil {
		return nil, err
	}
	e.noteLeftOut(rest)
	return e.convert(others)
}
