package dataset

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

// origin says where Load found the rows, so that Extend can go back for what Load did not keep.
type origin struct {
	// files holds one file, the shards of a table, or the folder or archive of the images.
	files  []string
	format string
	// rows, label and others index the columns or the arrays. Label is -1 if a table does not hold the labels.
	rows, others []int
	label        int
	// images names the file of each row.
	images     []string
	labelTable *labelTable
}

// Extension is an output that holds a data set's rows and then synthetic ones, each marked in the column Synthetic.
type Extension struct {
	extender
	original *Dataset
	output
	// Notes say where the output cannot be like the input.
	Notes []string
}

// extender is one way to write an Extension.
type extender interface {
	finish(added *Dataset) error
	// abort does nothing after finish.
	abort()
}

var errChanged = errors.New("it has changed since it was read; try again")

// Extend starts an Extension of a data set that is as Load returned it, or that a program built. It reads the input
// again for what Load leaves out: other columns, digits beyond float32, and images at their own size. If path names
// the input's format, the output has the input's columns; otherwise it is as Create describes, with the other columns
// as text.
func Extend(path string, original *Dataset, opts WriteOptions) (*Extension, error) {
	if err := original.Validate(); err != nil {
		return nil, err
	}
	e := &Extension{original: original, output: output{Layout: original.Layout, path: path, rows: original.Len(), force: opts.Force}}
	if e.ending() == ".png" && e.IsImages() {
		return nil, badinput.Errorf("%s would be a grid that shows only some of the rows; give a folder, or a name that ends in .npz", path)
	}
	var err error
	switch from := original.Source.origin; from.format {
	case formatCSV, formatJSON, formatParquet:
		e.extender, err = e.extendTable()
	case formatNpz, formatNpy, formatSafetensors:
		e.extender, err = e.extendArrays()
	case formatImage:
		e.extender, err = e.extendImages()
	default:
		e.extender, err = e.convert(nil)
	}
	if err != nil {
		return nil, e.aboutInput(err)
	}
	return e, nil
}

// aboutInput names the input in an error that does not yet name a file.
func (e *Extension) aboutInput(err error) error {
	if files := e.original.Source.origin.files; len(files) > 0 && !errors.Is(err, badinput.Err) {
		return badinput.Errorf("copying %s to %s: %w", files[0], e.path, explain(err))
	}
	return err
}

// Finish appends the rows, which have the original's layout, and puts the output in place.
func (e *Extension) Finish(added *Dataset) error {
	defer e.abort()
	if err := added.Validate(); err != nil {
		return err
	}
	if added.Dim != e.Dim || added.Channels != e.Channels || !slices.Equal(added.Classes, e.Classes) {
		return badinput.Errorf("the rows to add to %s have another shape or other classes than its own", e.path)
	}
	if err := e.finish(added); err != nil {
		return fmt.Errorf("writing %s: %w", e.path, explain(err))
	}
	return nil
}

// Abort discards the output and leaves any earlier one as it was. After Finish it does nothing.
func (e *Extension) Abort() { e.abort() }

func (e *Extension) note(format string, args ...any) {
	e.Notes = append(e.Notes, fmt.Sprintf(format, args...))
}

// inputRows returns the place in the input of each of the original's rows, and the number of rows there.
func (e *Extension) inputRows() (kept []int, total int) {
	skipped := setOf(e.original.Source.SkippedRows)
	total = e.original.Len() + len(skipped)
	for row := range total {
		if !skipped[row] {
			kept = append(kept, row)
		}
	}
	return kept, total
}

// checkUnmarked refuses an input in which the name of the mark is taken.
func checkUnmarked(names []string) error {
	if slices.Contains(names, Synthetic) {
		return fmt.Errorf("it has a column %q already; give the data that it was made from, or rename the column", Synthetic)
	}
	return nil
}

// Join returns a copy of the original's rows followed by the added ones, which have its layout. A further extra
// column, Synthetic, tells them apart. In the original's extra columns, added rows have NaN, false or no text.
func Join(original, added *Dataset) *Dataset {
	joined := &Dataset{
		Layout:  original.Layout,
		Vectors: slices.Concat(original.Vectors, added.Vectors),
		Pixels:  slices.Concat(original.Pixels, added.Pixels),
		Labels:  slices.Concat(original.Labels, added.Labels),
	}
	for _, e := range original.Extras {
		if e.Name != Synthetic {
			joined.Extras = append(joined.Extras, e.padded(added.Len()))
		}
	}
	marks := Extra{Name: Synthetic, Bools: slices.Repeat([]bool{true}, joined.Len())}
	clear(marks.Bools[:original.Len()])
	for _, e := range original.Extras {
		if e.Name == Synthetic {
			copy(marks.Bools, e.Bools)
		}
	}
	joined.Extras = append(joined.Extras, marks)
	return joined
}

func (e Extra) padded(rows int) Extra {
	return Extra{e.Name, padded(e.Floats, float32(math.NaN()), rows), padded(e.Bools, false, rows), padded(e.Texts, "", rows)}
}

func padded[T any](values []T, blank T, rows int) []T {
	if values == nil {
		return nil
	}
	return slices.Concat(values, slices.Repeat([]T{blank}, rows))
}
