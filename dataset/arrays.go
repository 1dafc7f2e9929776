package dataset

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// arraySet is the content of a file of arrays. A file of a single array has one empty name.
type arraySet struct {
	names  nameList
	arrays []*array
}

func (s *arraySet) add(name string, a *array) {
	s.names, s.arrays = append(s.names, name), append(s.arrays, a)
}

func (s *arraySet) describe(i int) string {
	if s.names[i] == "" {
		return ""
	}
	return "key " + quote(s.names[i])
}

// within names the array that an error is about, if the file has several.
func (s *arraySet) within(i int, err error) error {
	if err == nil || s.names[i] == "" {
		return err
	}
	return fmt.Errorf("%s: %w", s.describe(i), explain(err))
}

// columns returns the arrays that hold one value for each of so many rows, or for any number if rows is negative.
func (s *arraySet) columns(rows int) []int {
	return s.names.where(func(i int) bool {
		a := s.arrays[i]
		return len(a.shape) > 0 && a.width() == 1 && (rows < 0 || a.shape[0] == rows)
	})
}

// readArrays takes the rows, their labels and the extra columns from a set of arrays.
func (l *loader) readArrays(set *arraySet) error {
	used, err := l.readRowArrays(set)
	if err != nil {
		return err
	}
	l.Source.origin.rows = used
	others, err := l.readColumnArrays(set, used)
	if err != nil {
		return err
	}
	used = append(used, others...)
	unused := set.names.where(func(i int) bool { return !slices.Contains(used, i) })
	if len(unused) > 0 {
		l.leaveOut("%s (not the rows or the labels)", set.names.quote(unused))
	}
	l.Source.origin.others = unused
	return nil
}

// readRowArrays reads the vectors, images or places, and returns the arrays that held them.
func (l *loader) readRowArrays(set *arraySet) ([]int, error) {
	chosen, err := set.names.rowsAmong(set.names.where(func(i int) bool {
		a := set.arrays[i]
		return len(set.names) == 1 || len(a.shape) > 1 && !a.isText() && a.width() > 1 ||
			a.kind == kindPickle && len(set.names.usual([]int{i}, vectorNames)) > 0
	}))
	if l.opts.Vectors != "" && !slices.Equal(set.names, nameList{""}) {
		if chosen, err = set.names.find(l.opts.Vectors), nil; chosen < 0 {
			err = fmt.Errorf("--vectors %s is none of its keys: %s", quote(l.opts.Vectors), quoteAll(set.names))
		}
	}
	globe := set.names.globeAmong(set.columns(-1))
	switch {
	case err != nil:
		return nil, err
	case chosen < 0 && globe != nil:
		return globe, l.readGlobeArrays(set, globe)
	case chosen < 0:
		return nil, fmt.Errorf("it has no array of shape [rows, values] or [rows, height, width] among its keys (%s)", quoteAll(set.names))
	}
	l.Source.Vectors = set.describe(chosen)
	return []int{chosen}, set.within(chosen, l.readRowArray(set.arrays[chosen]))
}

func (l *loader) readGlobeArrays(set *arraySet, globe []int) error {
	var degrees []float32
	for axis, i := range globe {
		values, err := readNumbers[float32](set.arrays[i])
		if err != nil {
			return set.within(i, err)
		}
		if axis == 0 {
			degrees = make([]float32, 2*len(values))
		} else if 2*len(values) != len(degrees) {
			return fmt.Errorf("its keys %s differ in length", set.names.quote(globe))
		}
		for row, value := range values {
			degrees[2*row+axis] = value
		}
	}
	l.expect(len(degrees) / 2)
	l.Source.Vectors = "keys " + set.names.quote(globe)
	return l.placeOnGlobe(degrees)
}

// isOneRow reports whether an array is a row that was saved by itself, as numpy.save("a", x[0]) does.
func (o Options) isOneRow(shape []int) bool {
	isImage := len(shape) > 1 && shape[0] == o.Height && shape[1] == o.Width
	return o.Dim > 0 && product(shape...) == o.Dim && (len(shape) == 1 || isImage)
}

func (l *loader) readRowArray(a *array) (err error) {
	if !a.isNumeric() {
		return a.unreadable()
	}
	if l.opts.isOneRow(a.shape) {
		a.shape = slices.Insert(a.shape, 0, 1)
	}
	if len(a.shape) < 2 || len(a.shape) > 4 {
		return fmt.Errorf("the array has shape %v; save it as [rows, values] or [rows, height, width, channels]", a.shape)
	}
	if a.shape[0] == 0 {
		return errNoRows
	}
	// Pooled features often keep axes of length 1, as in [rows, 512, 1, 1].
	if slices.Max(a.shape[1:]) != a.width() {
		return l.readImageArray(a)
	}
	l.Dim = a.width()
	if err := checkDim(l.Dim); err != nil {
		return err
	}
	if l.Vectors, err = allocate[float32](a.shape[0], l.Dim); err != nil {
		return err
	}
	l.expect(a.shape[0])
	l.vectorsChecked = true
	return readNumbersInto(a, l.Vectors, l.checkVectors)
}

// readColumnArrays reads the labels and the extra columns, and returns the arrays that it used.
func (l *loader) readColumnArrays(set *arraySet, taken []int) (used []int, err error) {
	for _, i := range set.columns(l.rows) {
		if isExtra(set.names[i]) && set.names[i] != l.opts.Labels {
			cells, err := set.arrays[i].texts()
			if err != nil {
				return nil, set.within(i, err)
			}
			l.addExtra(set.names[i], cells)
			used = append(used, i)
		}
	}
	if globe := set.names.globeAmong(set.columns(l.rows)); globe != nil && l.Dim == 3 && l.agreesWithLatitudes(set.arrays[globe[0]]) {
		l.LatLon, used = true, append(used, globe...)
	}

	chosen := -1
	switch l.opts.Labels {
	case NoLabels:
	case "":
		chosen, err = set.chooseLabels(l.rows, taken)
	default:
		if chosen = set.names.find(l.opts.Labels); chosen < 0 {
			err = l.readLabelFile(set.names, rowIDs{})
		}
	}
	if chosen < 0 {
		return used, err
	}
	found, err := set.labels(chosen)
	if err != nil {
		return nil, err
	}
	return append(used, chosen), l.setLabels(found)
}

// agreesWithLatitudes tells points on the globe from other 3-d vectors that merely come with a place.
func (l *loader) agreesWithLatitudes(a *array) bool {
	latitudes, err := readNumbers[float32](a)
	for row, latitude := range globeColumns(&l.Dataset)[0].Floats {
		if err != nil || math.Abs(float64(latitude-latitudes[row])) > 1e-3 {
			return false
		}
	}
	return true
}

func (s *arraySet) chooseLabels(rows int, taken []int) (int, error) {
	candidates := s.names.where(func(i int) bool { return !slices.Contains(taken, i) && len(s.arrays[i].shape) > 0 })
	// With the rows in x_test or test_images, the labels are in y_test or test_labels.
	if len(taken) > 0 {
		rowsName := plain(s.names[taken[0]])
		if split := slices.IndexFunc(splitNames, func(split string) bool { return strings.Contains(rowsName, split) }); split >= 0 {
			name := splitNames[split]
			if found := s.names.usual(candidates, [][]string{{"y" + name, name + "y", name + "labels", "labels" + name}}); len(found) == 1 {
				return found[0], nil
			}
		}
	}
	// A list of class names may go by a label's name too. One of the wrong length is kept only to be reported.
	fitting := slices.DeleteFunc(slices.Clone(candidates), func(i int) bool { return s.arrays[i].shape[0] != rows })
	if len(s.names.usual(fitting, labelNames)) > 0 {
		candidates = fitting
	}
	return s.names.labelsAmong(candidates, func(i int) bool {
		a := s.arrays[i]
		if !slices.Contains(s.columns(rows), i) || a.kind == kindFloat || a.kind == kindBool {
			return false
		}
		texts, err := a.texts()
		return err == nil && repeats(texts)
	})
}

// labels reads an array of labels, or of one-hot rows.
func (s *arraySet) labels(i int) (found labels, err error) {
	a := s.arrays[i]
	found = labels{text: a.isText(), from: s.describe(i)}
	switch {
	case len(a.shape) > 0 && a.width() == 1:
		found.names, err = a.texts()
		if fraction := slices.IndexFunc(found.names, func(name string) bool { return strings.Contains(name, ".") }); fraction >= 0 && !a.isText() {
			err = fmt.Errorf("the labels include %s, which is no class; choose other --labels, or --labels none", found.names[fraction])
		}
	case len(a.shape) == 2 && a.width() > 1:
		found.names, err = oneHotLabels(a)
	default:
		err = fmt.Errorf("the labels have shape %v, not one value for each row; choose other --labels, or --labels none", a.shape)
	}
	return found, s.within(i, err)
}

func oneHotLabels(a *array) ([]string, error) {
	values, err := readNumbers[float32](a)
	if err != nil {
		return nil, err
	}
	var names []string
	for row := range slices.Chunk(values, a.width()) {
		class := slices.Index(row, 1)
		if class >= 0 {
			row[class] = 0
		}
		if class < 0 || slices.Min(row) != 0 || slices.Max(row) != 0 {
			return nil, fmt.Errorf("the labels have shape %v and are not one-hot; choose other --labels, or --labels none", a.shape)
		}
		names = append(names, strconv.Itoa(class))
	}
	return names, nil
}
