package dataset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/maruel/natural"
)

// labels holds one label for each row, as read. A missing label is empty.
type labels struct {
	names []string
	// text says that the file stores them as text, so that "1" is not an integer.
	text bool
	// from says where they were found.
	from string
	// table is set if that is a second table, whose other columns belong to the rows too.
	table *labelTable
}

// setLabels takes labels that were listed apart from the rows.
func (l *loader) setLabels(found labels) error {
	if len(found.names) != l.rows {
		return fmt.Errorf("it has %s, but there are %s in %s; give --labels one label for each row, or --labels none",
			count(l.rows, "row"), count(len(found.names), "label"), found.from)
	}
	l.labels = found
	return nil
}

func (l *loader) checkLabels() {
	for row, name := range l.labels.names {
		switch {
		case l.bad[row]:
		case name == "":
			l.reject(row, "has no label in %s (--labels none reads no labels)", l.labels.from)
		case !utf8.ValidString(name):
			l.reject(row, "has the label %s, which is not UTF-8 (save %s as UTF-8)", quote(name), l.labels.from)
		}
	}
}

// numberClasses puts the distinct labels in natural order and gives each row its index.
func (l *loader) numberClasses() error {
	if l.labels.names == nil {
		return nil
	}
	index := map[string]int32{}
	for _, name := range l.labels.names {
		if index[name] = 0; len(index) > maxClasses {
			return fmt.Errorf("there are more than %d classes in %s, which is the limit; choose other --labels, or --labels none",
				maxClasses, l.labels.from)
		}
	}
	l.Classes = slices.Sorted(maps.Keys(index))
	if allIntegers(l.Classes) {
		l.IntegerLabels = !l.labels.text
		slices.SortFunc(l.Classes, func(a, b string) int { return cmp.Compare(integer(a), integer(b)) })
	} else {
		slices.SortStableFunc(l.Classes, natural.Compare)
	}
	for i, name := range l.Classes {
		index[name] = int32(i)
	}
	l.Labels = make([]int32, len(l.labels.names))
	for row, name := range l.labels.names {
		l.Labels[row] = index[name]
	}
	l.Source.Labels = l.labels.from
	return nil
}

// integer returns the value of a decimal integer, and 0 for any other text.
func integer(text string) int64 {
	value, _ := strconv.ParseInt(text, 10, 64)
	return value
}

// isInteger reports whether text would be spelled the same after a trip through an integer: 7 but not 007.
func isInteger(text string) bool { return strconv.FormatInt(integer(text), 10) == text }

func allIntegers(texts []string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !isInteger(text) })
}

// numberText spells a number that serves as a label: 3.0 as 3, and NaN as a missing label.
func numberText(value float64, bits int) string {
	if value != value {
		return ""
	}
	return strconv.FormatFloat(value+0, 'f', -1, bits) // adding 0 turns -0 into 0
}

// wholeLabels respells, in place, labels that are all whole numbers that were saved as floats: 1.0 by pandas, or
// 1.000000000000000000e+00 by numpy.savetxt. If any is not, all keep their spelling.
func wholeLabels(cells []string) []string {
	whole := func(cell string) (string, bool) {
		value, _ := strconv.ParseFloat(cell, 64)
		text := numberText(value, 64)
		return text, cell == "" || isInteger(text) && (cell == text+".0" || cell == strconv.FormatFloat(value, 'e', 18, 64))
	}
	for _, cell := range cells {
		if _, ok := whole(cell); !ok {
			return cells
		}
	}
	for i, cell := range cells {
		if cell != "" {
			cells[i], _ = whole(cell)
		}
	}
	return cells
}

// repeats reports whether texts recur as class labels do, unlike names, ids and sentences.
func repeats(texts []string) bool {
	distinct := map[string]bool{}
	present := 0
	for _, text := range texts {
		if text != "" {
			distinct[text] = true
			present++
		}
	}
	return 2*present > len(texts) && 4*len(distinct) <= 3*present
}

// addExtra takes the column Difficulty or Synthetic from its cells. Another kind of column of that name is left out.
func (l *loader) addExtra(name string, cells []string) {
	extra := Extra{Name: name}
	for row, cell := range cells {
		var err error
		if name == Synthetic {
			var value bool
			value, err = strconv.ParseBool(cell)
			extra.Bools = append(extra.Bools, value)
		} else {
			var value float64
			value, err = strconv.ParseFloat(cell, 32)
			extra.Floats = append(extra.Floats, float32(value))
		}
		if err != nil && !l.bad[row] {
			l.leaveOut("%s (it holds %s)", quote(name), quote(cell))
			return
		}
	}
	l.Extras = append(l.Extras, extra)
}
