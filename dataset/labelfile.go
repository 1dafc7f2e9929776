package dataset

import (
	"fmt"
	"slices"
	"strings"
)

// labelFile splits Options.Labels into a file and, perhaps, a column. It fails if there is no such file, and
// then lists the columns that the option could have named.
func (l *loader) labelFile(columns nameList) (path, column string, err error) {
	spec := l.opts.Labels
	if isFile(spec) {
		return spec, "", nil
	}
	if colon := strings.LastIndexByte(spec, ':'); colon > 0 && isFile(spec[:colon]) {
		return spec[:colon], spec[colon+1:], nil
	}
	if strings.Join(columns, "") == "" {
		return "", "", fmt.Errorf("--labels %s: there is no such file", spec)
	}
	return "", "", fmt.Errorf("--labels %s is neither a file nor one of %s", spec, quoteAll(columns))
}

// rowIDs is a column of ids in the data. Labels are matched to rows by it if their file has the same column.
type rowIDs struct {
	name   string
	values []string
}

// readLabelFile takes the labels from the file that Options.Labels names.
func (l *loader) readLabelFile(columns nameList, ids rowIDs) error {
	path, column, err := l.labelFile(columns)
	if err != nil {
		return err
	}
	return l.takeLabelFile(path, column, ids)
}

func (l *loader) takeLabelFile(path, column string, ids rowIDs) error {
	found, err := labelsInFile(path, column, l.rows, ids)
	if err != nil {
		return inFile(path, err)
	}
	return l.setLabels(found.in(path))
}

// in adds the name of the file to where the labels were found.
func (found labels) in(path string) labels {
	if found.table != nil {
		found.table.path = path
	}
	if found.from != "" {
		path = found.from + " of " + path
	}
	found.from = path
	return found
}

func labelsInFile(path, column string, rows int, ids rowIDs) (labels, error) {
	in, err := openInput(path)
	if err != nil {
		return labels{}, err
	}
	defer in.close()
	format, err := in.format()
	if err != nil {
		return labels{}, err
	}
	set, err := in.arrays(format)
	if err != nil {
		return labels{}, err
	}
	if set != nil {
		return set.labelsNamed(column, rows)
	}
	t, err := openLabelTable(in, format, column, rows)
	if err != nil {
		return labels{}, err
	}
	key := -1
	if ids.name != "" && !strings.EqualFold(ids.name, column) {
		key = t.names.find(ids.name)
	}
	found, keys, err := t.labels(column, key)
	if err != nil {
		return found, err
	}
	if found.table.rows = rows; key < 0 || slices.Equal(keys, ids.values) {
		return found, nil
	}
	found.table.ids = ids.values
	byKey, err := labelsByKey(keys, found.names)
	found.names = make([]string, rows)
	for row, id := range ids.values {
		found.names[row] = byKey[id]
	}
	return found, err
}

func (s *arraySet) labelsNamed(key string, rows int) (labels, error) {
	chosen := s.names.find(key)
	switch {
	case key == "" && len(s.names) == 1:
		chosen = 0
	case key == "":
		chosen, _ = s.chooseLabels(rows, nil) // doubt is reported below, with the remedy that fits a second file
	}
	if chosen < 0 {
		return labels{}, errWhichColumn(s.names)
	}
	return s.labels(chosen)
}

func errWhichColumn(names []string) error {
	return fmt.Errorf("which of %s holds the labels? Give it as --labels FILE:NAME", quoteAll(names))
}
