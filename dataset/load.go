package dataset

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

// NoLabels is the value of Options.Labels that reads the rows without any labels.
const NoLabels = "none"

// Options settle what a file leaves open. The zero value reads most files.
type Options struct {
	// Labels names a column or key, a second file, a column of one as FILE:COLUMN, or NoLabels.
	Labels string
	// Vectors names the key or column that holds the rows, or several columns: "a,b,c", "first:last" or "emb_*".
	Vectors string
	// SkipBad drops the rows that would otherwise be an error, and lists them in Source.
	SkipBad bool
	// Size resizes and centre-crops images to Size × Size. With zero, images of one size keep it if both sides
	// are within 8 to 128, and all others become 32 × 32. Vectors are refused with a Size.
	Size int
	// DefaultSize, if set, takes the place of that 32.
	DefaultSize int
	// Height and Width, given together, take the place of Size. Channels is 1 or 3, or 0 for the images' own.
	// Vectors ignore all three.
	Height, Width, Channels int
	// Dim, if set, lets an array of shape [Dim], or one image of Height × Width with Dim values, be read as a single row.
	Dim int
}

// Load reads vectors, places on the globe or images from a file, an archive or a folder.
// docs/data.md lists the formats. An error names the file, the place in it, and the option that helps.
func Load(path string, opts Options) (*Dataset, error) {
	if opts.Height == 0 && opts.Width == 0 {
		opts.Height, opts.Width = opts.Size, opts.Size
	}
	if (opts.Height != 0 || opts.Width != 0) && (min(opts.Height, opts.Width) < 1 || max(opts.Height, opts.Width) > maxSide) {
		return nil, badinput.Errorf("--size must be from 1 to %d pixels, not %d×%d", maxSide, opts.Width, opts.Height)
	}
	if opts.DefaultSize < 0 || opts.DefaultSize > maxSide {
		return nil, badinput.Errorf("the default size must be from 1 to %d pixels, not %d", maxSide, opts.DefaultSize)
	}
	if opts.Channels != 0 && opts.Channels != 1 && opts.Channels != 3 {
		return nil, badinput.Errorf("images have 1 or 3 channels, not %d", opts.Channels)
	}
	l := newLoader(path, opts)
	var d *Dataset
	err := l.read()
	if err == nil {
		d, err = l.finish()
	}
	if err == nil && opts.Size != 0 && !d.IsImages() {
		err = errors.New("it holds vectors, and --size is for images; leave it out")
	}
	if err != nil {
		return nil, badinput.Errorf("%s: %w", path, explain(err))
	}
	return d, nil
}

var errNotFound = errors.New("no such file or folder")

func (l *loader) read() error {
	// A path may go on into an archive, as in photos.zip/train, or end in the name of an official split.
	outer, inner := l.path, ""
	info, err := os.Stat(outer)
	for err != nil && !errors.Is(err, os.ErrPermission) {
		clean := filepath.Clean(outer)
		if l.path == "" || filepath.Dir(clean) == clean {
			return errNotFound
		}
		outer, inner = filepath.Dir(clean), filepath.Join(filepath.Base(clean), inner)
		info, err = os.Stat(outer)
	}
	switch {
	case err != nil:
		return err
	case !info.IsDir():
		return l.readFile(outer, filepath.ToSlash(inner))
	case inner != "" && (!isSplit(inner) || outer == "."):
		return errNotFound
	}
	folder, err := listFolder(outer)
	if err != nil {
		return err
	}
	l.Source.Format = "folder"
	return l.readTree(folder, inner)
}

func (l *loader) readFile(path, inner string) error {
	in, err := openInput(path)
	if err != nil {
		return err
	}
	defer in.close()
	return l.readInput(in, inner)
}

func (l *loader) readInput(in *input, inner string) error {
	format, err := in.format()
	if err != nil {
		return err
	}
	l.Source.Format = format
	if list := map[string]func(*input) (*tree, error){formatZip: listZip, formatTar: listTar}[format]; list != nil {
		archive, err := list(in)
		if err != nil {
			return err
		}
		return l.readTree(archive, inner)
	}
	if inner != "" {
		return errNotFound
	}
	l.Source.origin.files, l.Source.origin.format = []string{in.path}, format
	switch file, name := singleFile(in.path); format {
	case formatImage:
		return l.readImageFiles(file, []string{name}, labels{})
	case formatCIFAR:
		return l.readCIFAR(file, []string{name})
	case formatCSV, formatJSON, formatParquet:
		var t *table
		if t, err = openTable(in, format, l); err == nil {
			err = l.readTable(t)
		}
	default:
		var set *arraySet
		if set, err = in.arrays(format); err == nil {
			err = l.readArrays(set)
		}
	}
	if err != nil {
		return err
	}
	return l.readCompanion(in.path, format)
}

// inFile names a second file in an error about it.
func inFile(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", path, explain(err))
}
