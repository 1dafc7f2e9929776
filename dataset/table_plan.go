package dataset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/maruel/natural"
)

// plan says what each column of a table is for. An absent column is -1.
type plan struct {
	rows  []int
	globe bool
	// doubtful holds the places in rows of the columns that only a guess made coordinates.
	doubtful []int
	// inSeries says that their names vouch for them too, so it takes more to doubt them.
	inSeries bool
	extras   []int
	label    int
	// labelFile says that the labels are in a second file, and key is the id column by which to match them.
	labelFile bool
	key       int
}

func (l *loader) planTable(t *table) (p plan, err error) {
	p = plan{label: -1, key: -1}
	if l.opts.Labels != "" && l.opts.Labels != NoLabels {
		if p.label = t.names.find(l.opts.Labels); p.label < 0 {
			if _, _, err := l.labelFile(t.names); err != nil {
				return p, err
			}
			p.labelFile = true
			p.key = slices.IndexFunc(t.names, isNamedID)
		} else if kind := t.columns[p.label].kind; kind == columnList || kind == columnImage {
			return p, fmt.Errorf("--labels %s holds lists or images, not one label for each row", quote(l.opts.Labels))
		}
	}
	if l.opts.Vectors != "" {
		err = p.takeNamedRows(t, l.opts.Vectors)
	} else {
		err = p.guessRows(t)
	}
	if err != nil {
		return p, err
	}

	inRows := setOf(p.rows)
	others := t.names.where(func(i int) bool {
		return !inRows[i] && i != p.label && t.columns[i].kind < columnList
	})
	p.extras = slices.DeleteFunc(slices.Clone(others), func(i int) bool { return !isExtra(t.names[i]) })
	if l.opts.Labels == "" {
		others = slices.DeleteFunc(others, func(i int) bool { return t.isCoordinateY(i) || t.isMeasurement(i) })
		p.label, err = t.names.labelsAmong(others, func(i int) bool {
			if t.columns[i].kind != columnText {
				return false
			}
			cells := t.columns[i].sample()
			return repeats(cells) && !strings.EqualFold(cells[0], "true") && !strings.EqualFold(cells[0], "false") // a mere flag
		})
	}
	return p, err
}

// isNamedID tells an id that two files may share from a mere row number.
func isNamedID(name string) bool {
	p := plain(name)
	return strings.HasSuffix(p, "id") && isID(name) && nameList{name}.usual([]int{0}, labelNames) == nil
}

// takeNamedRows follows Options.Vectors: names, ranges and patterns, between commas.
func (p *plan) takeNamedRows(t *table, spec string) error {
	parts := strings.Split(spec, ",")
	if t.names.find(spec) >= 0 {
		parts = []string{spec}
	}
	for _, part := range parts {
		first, last, _ := strings.Cut(part, ":")
		from, to := t.names.find(first), t.names.find(last)
		prefix, isPattern := strings.CutSuffix(strings.ToLower(strings.TrimSpace(part)), "*")
		var found []int
		switch i := t.names.find(part); {
		case i >= 0:
			found = []int{i}
		case isPattern:
			found = t.names.where(func(i int) bool { return i != p.label && strings.HasPrefix(strings.ToLower(t.names[i]), prefix) })
		case from >= 0 && last != "":
			found = t.names.where(func(i int) bool { return i != p.label && from <= i && i <= to })
		}
		if len(found) == 0 {
			return fmt.Errorf("--vectors %s matches none of its columns: %s", quote(part), quoteAll(t.names))
		}
		p.rows = append(p.rows, found...)
	}
	if whole := slices.IndexFunc(p.rows, func(i int) bool { return t.columns[i].kind >= columnList }); whole >= 0 && len(p.rows) > 1 {
		return fmt.Errorf("column %s holds whole rows, so give it to --vectors alone", quote(t.names[p.rows[whole]]))
	}
	if globe := t.names.globeAmong(p.rows); globe != nil && len(p.rows) == 2 {
		p.rows, p.globe = globe, true
	}
	return nil
}

// guessRows takes a column of lists or images; or else latitude and longitude; or else columns of numbers.
func (p *plan) guessRows(t *table) error {
	whole := slices.DeleteFunc(slices.Concat(t.ofKind(columnImage), t.ofKind(columnList)), func(i int) bool {
		return t.names.usual([]int{i}, labelNames) != nil || t.columns[i].kind == columnList && t.columns[i].length < 2
	})
	if chosen, err := t.names.rowsAmong(whole); chosen >= 0 || err != nil {
		p.rows = []int{chosen}
		return err
	}

	free := t.names.where(func(i int) bool {
		name := t.names[i]
		isLabel := t.names.usual([]int{i}, labelNames) != nil && !t.isCoordinateY(i)
		return i != p.label && !isLabel && (!isID(name) || name == "" && i > 0) && !isExtra(name)
	})
	numbers := slices.DeleteFunc(slices.Clone(free), func(i int) bool { return t.columns[i].kind != columnNumber })
	series := t.numberedSeries(free)
	// longSeries is the length from which a series is surely a vector and not, say, the lines of an address.
	const longSeries = 8
	globe := t.names.globeAmong(free)
	ours := slices.IndexFunc(series, func(members []int) bool {
		return members[0] == 0 && t.names[0] == coordinatePrefix+"0"
	})
	switch {
	case ours >= 0 && globe == nil: // as Create writes it, before any other columns
		p.rows = series[ours]
	case globe != nil && (len(series) == 0 || len(series[0]) < longSeries):
		p.rows, p.globe = globe, true
	case len(series) > 1 && len(series[1]) >= min(longSeries, len(series[0])):
		return fmt.Errorf("the rows could be %s or %s; choose with --vectors FIRST:LAST", t.describe(series[0]), t.describe(series[1]))
	case len(series) > 0 && 2*len(series[0]) > len(numbers):
		// R and spreadsheets name the columns of a file without a header so: V1, V2, …, label and all.
		p.rows, p.doubtful, p.inSeries = series[0], []int{0, len(series[0]) - 1}, true
	default:
		p.rows = numbers
		p.doubt(t)
	}
	if len(p.rows) == 0 {
		return fmt.Errorf("none of its columns (%s) holds numbers, lists of numbers or images; name the right ones with --vectors", quoteAll(t.names))
	}
	return nil
}

// doubt drops a leading index from columns that were picked only for holding numbers, and marks the rest to be checked.
func (p *plan) doubt(t *table) {
	if len(p.rows) > 2 {
		// Three rows of 0, 1, 2 could as well be labels.
		if first := t.columns[p.rows[0]].sample(); len(first) > 3 && counts(first) {
			p.rows = p.rows[1:]
		}
	}
	isAxis := func(name string) bool { return slices.Contains([]string{"x", "y", "z"}, plain(name)) }
	isNumber := func(name string) bool {
		_, ok := parseNumber([]byte(name), false)
		return ok || hasDecimalComma(name)
	}
	// Beside pandas' 0, 1, 2, … or beside x, y and z, other names are notes such as a score or a weight.
	names := gather(t.names, 1, p.rows)
	isQuaternion := len(names) == 4 && nameList(names).find("w") >= 0
	for _, named := range []func(string) bool{isNumber, isAxis} {
		if n := len(filter(names, named)); n > 2 && !isQuaternion || n == len(names) {
			p.rows = slices.DeleteFunc(p.rows, func(i int) bool { return !named(t.names[i]) })
			t.sortByName(p.rows)
			break
		}
	}
	for axis, i := range p.rows {
		if !isAxis(t.names[i]) {
			p.doubtful = append(p.doubtful, axis)
		}
	}
}

// isCoordinateY reports whether a column is the y of x, y and z, and so not the y of X and y.
func (t *table) isCoordinateY(i int) bool {
	if plain(t.names[i]) != "y" || t.columns[i].kind != columnNumber {
		return false
	}
	x := t.names.find("x")
	return x >= 0 && t.columns[x].kind == columnNumber
}

// isMeasurement reports whether a column named y or target holds what a regression predicts, and not classes.
func (t *table) isMeasurement(i int) bool {
	if name := plain(t.names[i]); name != "y" && name != "target" || t.columns[i].kind != columnNumber {
		return false
	}
	cells := wholeLabels(slices.Clone(t.columns[i].sample()))
	return !repeats(cells) && slices.ContainsFunc(cells, func(cell string) bool { return strings.ContainsAny(cell, ".,") })
}

// numberedSeries groups the columns named like emb_0, emb_1, …, longest series first. A member that does not
// look numeric stays in, so that its cells are reported as bad. Names that are bare numbers say nothing.
func (t *table) numberedSeries(candidates []int) [][]int {
	byPrefix := map[string][]int{}
	for _, i := range candidates {
		if prefix, numbered := numberedPrefix(t.names[i]); numbered && prefix != "" {
			byPrefix[prefix] = append(byPrefix[prefix], i)
		}
	}
	series := slices.DeleteFunc(slices.Collect(maps.Values(byPrefix)), func(members []int) bool {
		return len(members) < 2 || !slices.ContainsFunc(members, func(i int) bool { return t.columns[i].kind == columnNumber })
	})
	slices.SortFunc(series, func(a, b []int) int { return cmp.Or(len(b)-len(a), a[0]-b[0]) })
	for _, members := range series {
		t.sortByName(members)
	}
	return series
}

// sortByName puts coordinates in the order that their names say, so that a file whose columns were shuffled,
// or sorted as text (e1, e10, e2), gives the same vectors.
func (t *table) sortByName(columns []int) {
	slices.SortStableFunc(columns, func(a, b int) int { return natural.Compare(strings.ToLower(t.names[a]), strings.ToLower(t.names[b])) })
}
