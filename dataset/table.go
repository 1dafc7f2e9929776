package dataset

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// sampleRows is the number of rows from which the kinds of a table's columns are judged.
const sampleRows = 1000

type columnKind int

const (
	columnOther columnKind = iota // empty, or of a type that is of no use here
	columnNumber
	columnText
	columnList
	columnImage
)

type column struct {
	kind columnKind
	// length is that of most of a list column's lists.
	length int
	// storedAsText says that the file itself types the values as text.
	storedAsText bool
	// sample returns the first values.
	sample func() []string
}

// table is a CSV, JSON Lines or Parquet file whose columns are known, but whose rows are yet to be read.
type table struct {
	// names holds the header or, if there is none, the columns' numbers from 1.
	names   nameList
	columns []column
	// read fills the loader with the rows and returns the cells of the text columns.
	read func(l *loader, s selection) ([][]string, error)
	// text is the file behind a table of CSV or JSON Lines.
	text *textFile
}

// selection names the columns to read: rows is one list or image column, several number columns, or none.
type selection struct{ rows, texts []int }

func openTable(in *input, format string, l *loader) (*table, error) {
	switch format {
	case formatParquet:
		return openParquet(in)
	case formatJSON:
		return openJSON(in)
	}
	return openCSV(in, l)
}

func (t *table) ofKind(kind columnKind) []int {
	return t.names.where(func(i int) bool { return t.columns[i].kind == kind })
}

func (t *table) describe(columns []int) string {
	switch {
	case len(columns) == 1:
		return "column " + t.names.quote(columns)
	case len(columns) > 6 && columns[len(columns)-1]-columns[0] == len(columns)-1:
		return fmt.Sprintf("%d columns, %s to %s", len(columns), t.names.quote(columns[:1]), t.names.quote(columns[len(columns)-1:]))
	}
	return "columns " + t.names.quote(columns)
}

// labelsOf takes the cells of a column as labels.
func (t *table) labelsOf(column int, cells []string) labels {
	found := labels{names: cells, text: t.columns[column].storedAsText}
	if !found.text {
		found.names = wholeLabels(cells)
	}
	if len(t.names) > 1 {
		found.from = t.describe([]int{column})
	}
	return found
}

// readTable chooses the columns of a table and reads them.
func (l *loader) readTable(t *table) error {
	p, err := l.planTable(t)
	if err != nil {
		return err
	}
	s := selection{rows: p.rows, texts: p.extras}
	for _, i := range []int{p.label, p.key} {
		if i >= 0 {
			s.texts = append(s.texts, i)
		}
	}
	if first := t.columns[p.rows[0]]; first.kind != columnImage {
		if l.Dim = len(p.rows); first.kind == columnList {
			l.Dim = first.length
		}
		if err := checkDim(l.Dim); err != nil {
			return err
		}
	}
	cells, err := t.read(l, s)
	if err != nil {
		return err
	}

	l.Source.Vectors = t.describe(p.rows)
	chosen := setOf(slices.Concat(p.rows, s.texts))
	unused := t.names.where(func(i int) bool { return !chosen[i] })
	if len(unused) > 0 {
		l.leaveOut("%s (not the rows or the labels)", t.describe(unused))
	}
	l.Source.origin.rows, l.Source.origin.label, l.Source.origin.others = p.rows, p.label, unused
	if p.key >= 0 {
		l.Source.origin.others = append(l.Source.origin.others, p.key)
	}
	for i, extra := range p.extras {
		l.addExtra(t.names[extra], cells[i])
	}
	switch {
	case p.label >= 0:
		l.labels = t.labelsOf(p.label, cells[len(p.extras)])
	case p.key >= 0:
		err = l.readLabelFile(t.names, rowIDs{t.names[p.key], cells[len(p.extras)]})
	case p.labelFile:
		err = l.readLabelFile(t.names, rowIDs{})
	}
	switch {
	case err != nil:
		return err
	case p.globe:
		return l.placeOnGlobe(l.Vectors)
	}
	return l.checkWholeColumns(t, p)
}

// checkWholeColumns refuses to take for a coordinate what may be an id or a label: a column of whole numbers
// among fractions, or one without signs at either end of whole numbers with signs.
func (l *loader) checkWholeColumns(t *table, p plan) error {
	every := func(axis int, test func(float32) bool) bool {
		for row := range l.rows {
			if !l.bad[row] && !test(l.Vectors[row*l.Dim+axis]) {
				return false
			}
		}
		return true
	}
	whole := func(value float32) bool { return value == float32(math.Trunc(float64(value))) || value != value }
	unsigned := func(value float32) bool { return whole(value) && !(value < 0) }
	l.checkAllVectors() // a bad row says nothing of its columns
	firstGood := slices.Index(l.bad, false)
	if len(p.doubtful) == 0 || firstGood < 0 {
		return nil
	}
	quantised := !slices.ContainsFunc(l.Vectors, func(value float32) bool { return !whole(value) })
	for _, axis := range p.doubtful {
		first := l.Vectors[firstGood*l.Dim+axis]
		atEnd := axis == 0 || axis == l.Dim-1
		const tooFewToTell = 8
		switch {
		case !every(axis, whole), quantised && (!atEnd || !every(axis, unsigned)):
		case p.inSeries && (quantised || l.rows < tooFewToTell):
		case (p.inSeries || !atEnd) && every(axis, func(value float32) bool { return value == first }): // a dead feature
		default:
			name := t.names[p.rows[axis]]
			all := t.names[p.rows[0]] + ":" + t.names[p.rows[l.Dim-1]]
			return fmt.Errorf("column %s holds only whole numbers, so it may be a label or an id; give --labels %s if it is the label, or name the coordinates with --vectors (%s is all of them)",
				quote(name), quote(name), quote(all))
		}
	}
	return nil
}

func setOf[T comparable](members []T) map[T]bool {
	set := make(map[T]bool, len(members))
	for _, member := range members {
		set[member] = true
	}
	return set
}

// mostCommon returns the value that occurs most often, the largest if several do, and 0 if there are none.
func mostCommon(values []int) int {
	counts, best := map[int]int{}, 0
	for _, value := range values {
		counts[value]++
		if counts[value] > counts[best] || counts[value] == counts[best] && value > best {
			best = value
		}
	}
	return best
}

// counts reports whether cells count up in ones, as an index does.
func counts(cells []string) bool {
	for i, cell := range cells {
		if !isInteger(cell) || integer(cell) != integer(cells[0])+int64(i) {
			return false
		}
	}
	return len(cells) > 1
}

// positions names the columns of a table that has no header.
func positions(width int) nameList {
	names := make(nameList, width)
	for i := range names {
		names[i] = strconv.Itoa(i + 1)
	}
	return names
}

// numberedPrefix returns "emb_" for "emb_12", and false for a name that does not end in a number.
func numberedPrefix(name string) (string, bool) {
	name = strings.TrimRight(strings.ToLower(name), "])")
	prefix := strings.TrimRight(name, "0123456789")
	return prefix, prefix != name
}

var errNoRows = errors.New("it holds no rows")
