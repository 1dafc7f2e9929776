package dataset

import (
	"fmt"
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

// readLabelFile takes the labels from the file that Options.Labels names, one for each row.
func (l *loader) readLabelFile(columns nameList) error {
	path, column, err := l.labelFile(columns)
	if err != nil {
		return err
	}
	return l.takeLabelFile(path, column)
}

func (l *loader) takeLabelFile(path, column string) error {
	found, err := labelsInFile(path, column, l.rows)
	if err != nil {
		return inFile(path, err)
	}
	return l.setLabels(found)
}

// labelsInFile reads a list of labels. The number of rows tells whether the first line of a text file is a header.
func labelsInFile(path, column string, rows int) (found labels, err error) {
	in, err := openInput(path)
	if err != nil {
		return labels{}, err
	}
	defer in.file.Close()
	format, err := in.format()
	if err != nil {
		return labels{}, err
	}
	set, err := in.arrays(format)
	switch {
	case err != nil:
	case set != nil:
		found, err = set.labelsNamed(column, rows)
	default:
		found, err = labelsInTable(in, format, column, rows)
	}
	if found.from == "" {
		found.from = path
	} else {
		found.from += " of " + path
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
