package dataset

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hyperspherediff/hsdiff/internal/atomicfile"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

// WriteOptions adjust Create and Save.
type WriteOptions struct {
	// Force replaces an existing file, or a folder that holds nothing but what a Writer put there.
	Force bool
}

// Writer writes a data set batch by batch. The output appears only when Close succeeds.
type Writer struct {
	output
	sink    sink
	written int
	// extras holds the names and kinds of the first batch's extra columns.
	extras []string
	// err, once set, fails every later call.
	err error
}

// output is what a format needs to know before the first row.
type output struct {
	Layout
	path  string
	rows  int
	force bool
}

// sink is one output format.
type sink interface {
	// write is called at least once.
	write(batch *Dataset) error
	commit() error
	// abort does nothing after commit.
	abort()
}

// Create starts an output of the given number of rows. The ending of path picks the format: .npz, .npy, .csv,
// .tsv, .parquet, .jsonl, .png for a labelled grid, or none for a folder with a sub-folder of PNGs for each class.
// The labels of a .npy file go into a second one, NAME.labels.npz.
func Create(path string, layout Layout, rows int, opts WriteOptions) (*Writer, error) {
	if err := layout.Validate(); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	if rows < 0 || rows > maxRows {
		return nil, badinput.Errorf("cannot write %d rows to %s; the limit is %d", rows, path, maxRows)
	}
	out := output{Layout: layout, path: path, rows: rows, force: opts.Force}
	s, err := out.createSink()
	if err != nil {
		return nil, err
	}
	return &Writer{output: out, sink: s}, nil
}

var fileSinks = map[string]func(output) (sink, error){
	".npz": createNpz, ".npy": createNpy, ".parquet": createParquet, ".png": createGrid,
	".csv": createCSV, ".tsv": createCSV, ".jsonl": createJSON,
}

func (out output) ending() string { return strings.ToLower(filepath.Ext(out.path)) }

func (out output) isFolder() bool {
	// A name such as guidance_1.5 has no ending to speak of.
	info, err := os.Stat(out.path)
	return fileSinks[out.ending()] == nil && out.path != "" && (strings.Trim(out.ending(), ".0123456789") == "" || err == nil && info.IsDir())
}

func (out output) createSink() (sink, error) {
	const forImages, forVectors = ".npz, .npy, .parquet, .png, or / for a folder", ".npz, .npy, .csv, .parquet or .jsonl"
	ending := out.ending()
	create := fileSinks[ending]
	if out.isFolder() {
		create, ending = createFolder, ""
	}
	switch {
	case out.path == "":
		return nil, badinput.Errorf("the output has no name; give one with -o")
	case out.IsImages() && !slices.Contains([]string{".npz", ".npy", ".parquet", ".png", ""}, ending):
		return nil, badinput.Errorf("cannot write images to %s; end its name in %s", out.path, forImages)
	case !out.IsImages() && (create == nil || ending == ".png" || ending == ""):
		return nil, badinput.Errorf("cannot write vectors to %s; end its name in %s", out.path, forVectors)
	}
	return create(out)
}

// Write adds the rows of a batch. Its labels index the classes given to Create, and its extra columns are
// those of every other batch.
func (w *Writer) Write(batch *Dataset) error {
	if w.err != nil {
		return w.err
	}
	err := w.check(batch)
	if err == nil && batch.Len() > 0 {
		rows := *batch
		rows.Layout = w.Layout
		if len(w.Classes) == 0 {
			rows.Labels = nil
		}
		err = w.sink.write(&rows)
		w.written += batch.Len()
	}
	return w.fail(err)
}

func (w *Writer) check(batch *Dataset) error {
	rows := batch.Len()
	if rows == 0 {
		return nil
	}
	values := len(batch.Vectors)
	if w.IsImages() {
		values = len(batch.Pixels)
	}
	var extras []string
	for _, e := range batch.Extras {
		if len(e.Floats)+len(e.Bools)+len(e.Texts) != rows || isReserved(e.Name) {
			return fmt.Errorf("the extra column %q has a reserved name or the wrong length", e.Name)
		}
		extras = append(extras, fmt.Sprint(e.Name, e.Bools != nil, e.Texts != nil))
	}
	if w.written == 0 {
		w.extras = extras
	}
	unknownClass := func(class int32) bool { return class < 0 || int(class) >= len(w.Classes) }
	switch {
	case values != rows*w.Dim:
		return errors.New("a batch has another layout than the output")
	case w.written+rows > w.rows:
		return fmt.Errorf("more than the promised %d rows came", w.rows)
	case len(w.Classes) > 0 && (len(batch.Labels) != rows || slices.ContainsFunc(batch.Labels, unknownClass)):
		return errors.New("a batch lacks a known class for every row")
	case !slices.Equal(extras, w.extras):
		return errors.New("the batches differ in their extra columns")
	}
	return nil
}

// isReserved reports whether Load would take a column of this name for the rows or their labels.
func isReserved(name string) bool {
	prefix, numbered := numberedPrefix(name)
	return name == "" || numbered && prefix == coordinatePrefix ||
		nameList{name}.usual([]int{0}, slices.Concat(vectorNames, labelNames, latitudeNames, longitudeNames)) != nil
}

func (w *Writer) fail(err error) error {
	if err != nil {
		w.sink.abort()
		w.err = fmt.Errorf("writing %s: %w", w.path, explain(err))
	}
	return w.err
}

// Close puts the output in place, provided that all the rows promised to Create have come.
func (w *Writer) Close() error {
	if w.err != nil {
		return w.err
	}
	var err error
	switch {
	case w.written != w.rows:
		err = fmt.Errorf("only %d of the promised %d rows came", w.written, w.rows)
	case w.rows == 0:
		err = w.sink.write(&Dataset{Layout: w.Layout})
	}
	if err == nil {
		err = w.sink.commit()
	}
	if err != nil {
		return w.fail(err)
	}
	w.err = os.ErrClosed
	return nil
}

// Abort discards the output and leaves any earlier one as it was. After Close it does nothing.
func (w *Writer) Abort() {
	if w.err == nil {
		w.sink.abort()
		w.err = os.ErrClosed
	}
}

// Shown returns the number of rows in the output so far. Only a .png grid holds fewer than were written.
func (w *Writer) Shown() int {
	if grid, ok := w.sink.(*gridSink); ok {
		return grid.shown()
	}
	return w.written
}

// Note returns what a user should be told about the finished output, or "".
func (w *Writer) Note() string {
	if npy, ok := w.sink.(*npySink); ok && npy.hasColumns {
		return fmt.Sprintf("a .npy file holds only the rows, so their labels and other columns are in %s", columnsFile(w.path))
	}
	if w.Shown() < w.written {
		return fmt.Sprintf("the grid shows %d of %d images; a .npz file or a folder holds them all", w.Shown(), w.written)
	}
	return ""
}

// Save writes a whole data set, as Create describes.
func Save(path string, d *Dataset, opts WriteOptions) error {
	w, err := Create(path, d.Layout, d.Len(), opts)
	if err != nil {
		return err
	}
	defer w.Abort()
	if err := w.Write(d); err != nil {
		return err
	}
	return w.Close()
}

// plainColumns returns the columns of single values that are written beside the labels.
func (d *Dataset) plainColumns() []Extra {
	if d.LatLon {
		return append(globeColumns(d), d.Extras...)
	}
	return d.Extras
}

// outputFile is a buffered file that appears on commit.
type outputFile struct {
	*bufio.Writer
	file *atomicfile.File
}

func createOutputFile(path string, force bool) (outputFile, error) {
	file, err := atomicfile.CreateNew(path, force)
	return outputFile{bufio.NewWriterSize(file, 1<<16), file}, err
}

func (f outputFile) commit() error {
	if err := f.Flush(); err != nil {
		return err
	}
	return f.file.Commit()
}

func (f outputFile) abort() { f.file.Abort() }
