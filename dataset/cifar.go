package dataset

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A CIFAR record is one label (two in CIFAR-100: coarse, then fine), and three planes of 32 × 32 bytes.
var cifarShape = imageShape{32, 32, 3}

// cifarLabelBytes returns the number of labels in each record of a file of that size, or 0 if it is not CIFAR's.
func cifarLabelBytes(size int) int {
	for labels := 1; labels <= 2; labels++ {
		if size > 0 && size%(labels+cifarShape.bytes()) == 0 {
			return labels
		}
	}
	return 0
}

func isCIFARName(name string) bool {
	name = path.Base(name)
	return strings.HasPrefix(name, "data_batch_") && ending(name) == ".bin" || slices.Contains([]string{"test_batch.bin", "train.bin", "test.bin"}, name)
}

func (l *loader) readCIFAR(t *tree, batches []string) error {
	l.Source.Format = formatCIFAR
	if len(batches) > 1 {
		l.Source.Vectors = quoteAll(batches)
	}
	files, rows, labelBytes := make([][]byte, len(batches)), 0, 0
	err := t.each(batches, func(i int, data []byte, err error) error {
		files[i] = slices.Clone(data)
		return err
	})
	if err != nil {
		return err
	}
	for i, file := range files {
		if i == 0 {
			labelBytes = cifarLabelBytes(len(file))
		}
		if labelBytes == 0 || cifarLabelBytes(len(file)) != labelBytes {
			return fmt.Errorf("%s is not a whole number of CIFAR records, so %w", batches[i], errTruncated)
		}
		rows += len(file) / (labelBytes + cifarShape.bytes())
	}

	labelAt, classes, namesFile := labelBytes-1, 10, "batches.meta.txt"
	isColumn := labelBytes == 2 && (l.opts.Labels == "coarse" || l.opts.Labels == "fine")
	if labelBytes == 2 {
		if classes, namesFile = 100, "fine_label_names.txt"; l.opts.Labels == "coarse" {
			labelAt, classes, namesFile = 0, 20, "coarse_label_names.txt"
		}
	}
	names, from := cifarClassNames(t, path.Join(path.Dir(batches[0]), namesFile), classes)
	found, pixels := labels{from: from}, make([]uint8, 0, rows*cifarShape.bytes())
	for _, file := range files {
		for record := range slices.Chunk(file, labelBytes+cifarShape.bytes()) {
			if int(record[labelAt]) >= classes {
				return errors.New("it has the size of a CIFAR batch, but not its labels; for raw numbers, use numpy.save")
			}
			found.names, pixels = append(found.names, names[record[labelAt]]), append(pixels, record[labelBytes:]...)
		}
	}
	l.expect(rows)
	interleave(pixels, cifarShape)
	switch {
	case l.opts.Labels == "" || isColumn:
		l.labels = found
	case l.opts.Labels != NoLabels:
		if err := l.readLabelFile(nil, rowIDs{}); err != nil {
			return err
		}
	}
	return l.storeUniformImages(pixels, cifarShape)
}

// cifarClassNames returns the names in the list beside the batches or, without it, the classes' numbers.
func cifarClassNames(t *tree, list string, classes int) (names []string, from string) {
	if t.isFolder || slices.Contains(t.names, list) {
		if data, err := t.read(list); err == nil && len(strings.Fields(string(data))) == classes {
			return strings.Fields(string(data)), "the records, named by " + t.path(list)
		}
	}
	for class := range classes {
		names = append(names, strconv.Itoa(class))
	}
	return names, "the records"
}
