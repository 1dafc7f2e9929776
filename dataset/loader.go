package dataset

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/blas/gonum"
)

// loader gathers a data set while a format's reader works, and then checks and finishes it.
type loader struct {
	Dataset
	path   string
	opts   Options
	rows   int
	labels labels
	// place names an input row for a message.
	place func(row int) string

	// vectorsChecked says that checkVectors has seen every row.
	vectorsChecked bool

	mutex sync.Mutex
	bad   []bool
	// firstBad is the lowest rejected row, and fault what is wrong with it.
	firstBad int
	fault    string
}

func newLoader(path string, opts Options) *loader {
	return &loader{path: path, opts: opts, place: func(row int) string {
		return fmt.Sprintf("row %d (counting from 0)", row)
	}}
}

// expect sets the number of input rows.
func (l *loader) expect(rows int) { l.rows, l.bad = rows, make([]bool, rows) }

func (l *loader) leaveOut(format string, args ...any) {
	l.Source.LeftOut = append(l.Source.LeftOut, fmt.Sprintf(format, args...))
}

// reject marks a row as bad. The fault completes a sentence whose subject is the row.
func (l *loader) reject(row int, fault string, args ...any) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.fault == "" || row < l.firstBad {
		l.firstBad, l.fault = row, fmt.Sprintf(fault, args...)
	}
	l.bad[row] = true
}

func (l *loader) finish() (*Dataset, error) {
	if l.rows == 0 {
		return nil, errNoRows
	}
	l.checkAllVectors()
	l.checkLabels()
	if err := l.dropBadRows(); err != nil {
		return nil, err
	}
	if err := l.numberClasses(); err != nil {
		return nil, err
	}
	l.Source.origin.labelTable = l.labels.table
	d := l.Dataset
	return &d, nil
}

func (l *loader) checkAllVectors() {
	if !l.IsImages() && !l.vectorsChecked {
		parallelSpans(l.rows, l.Dim, l.checkVectors)
		l.vectorsChecked = true
	}
}

func (l *loader) checkVectors(from, to int) {
	for row := from; row < to; row++ {
		if l.bad[row] {
			continue
		}
		if fault := vectorFault(l.Vector(row)); fault != "" {
			l.reject(row, "%s", fault)
		}
	}
}

func vectorFault(vector []float32) string {
	// The squared length, from assembly, clears nearly every row.
	if squared := (gonum.Implementation{}).Sdot(len(vector), vector, 1, vector, 1); squared > 0 && squared <= math.MaxFloat32 {
		return ""
	}
	switch low, high := float64(slices.Min(vector)), float64(slices.Max(vector)); {
	case math.IsNaN(low) || math.IsInf(low, 0) || math.IsInf(high, 0):
		return "holds NaN, an infinity or a number too large for float32"
	case low == 0 && high == 0:
		return "is all zeros, so it has no direction"
	}
	return ""
}

// firstFault is the error for bad rows that may not be skipped. It is nil if there are none, or if they may.
func (l *loader) firstFault() error {
	if l.fault == "" || l.opts.SkipBad {
		return nil
	}
	return fmt.Errorf("%s %s; mend it, or drop bad rows with --skip-bad", l.place(l.firstBad), l.fault)
}

func (l *loader) dropBadRows() error {
	var skipped []int
	for row, bad := range l.bad {
		if bad {
			skipped = append(skipped, row)
		}
	}
	switch err := l.firstFault(); {
	case len(skipped) == 0:
		return nil
	case len(skipped) == l.rows:
		return fmt.Errorf("no row is usable: %s %s", l.place(l.firstBad), l.fault)
	case err != nil:
		return fmt.Errorf("%w (%d of %d)", err, len(skipped), l.rows)
	}
	l.leaveOut("%s (the first, %s, %s)", count(len(skipped), "bad row"), l.place(l.firstBad), l.fault)
	l.Source.SkippedRows = skipped
	l.Vectors = compact(l.Vectors, l.Dim, l.bad)
	l.Pixels = compact(l.Pixels, l.Dim, l.bad)
	l.labels.names = compact(l.labels.names, 1, l.bad)
	for i, e := range l.Extras {
		l.Extras[i] = Extra{Name: e.Name, Floats: compact(e.Floats, 1, l.bad), Bools: compact(e.Bools, 1, l.bad)}
	}
	return nil
}

// compact removes the bad rows in place, so that a large table is never held twice.
func compact[T any](table []T, width int, bad []bool) []T {
	if table == nil {
		return nil
	}
	kept := table[:0]
	for row := range bad {
		if !bad[row] {
			kept = append(kept, table[row*width:(row+1)*width]...)
		}
	}
	return kept
}
